import numpy as np

from comparand.stats.trend import Trend

MONTHS = np.arange(60) / 12


def test_a_steady_rise_carries_on_damped_and_ever_less_sure():
    carry, variance = Trend.usual().project(MONTHS, MONTHS[-1] + np.array([1.0, 2, 3]))
    growth = np.diff(np.r_[0.1 * MONTHS[-1], carry @ (0.1 * MONTHS)])
    assert 0.1 > growth[0] > growth[1] > growth[2] > 0
    assert 0 < variance[0] < variance[1] < variance[2]


def test_projection_variance_matches_simulated_paths():
    trend, times = Trend.usual(), np.r_[MONTHS, MONTHS[-1] + 1]
    root = np.linalg.cholesky(trend.covariance(times, times))
    paths = root @ np.random.default_rng(0).normal(size=(61, 20_000))
    carry, variance = trend.project(MONTHS, times[-1:])
    np.testing.assert_allclose(np.var(paths[-1] - carry @ paths[:-1]), variance, rtol=0.04)
