"""The compiled covariance, solve and gradient against plain dense numpy."""

import numpy as np
import pytest

from comparand.valuation.comparables.kriging import NEIGHBOURS, SIZE, krige

DEGREES_OF_FREEDOM = 4.0
CHANNELS, TERMS = 8, 4


def dense(points, noise, caps, rates, amplitudes, slopes):
    """Ordinary kriging of the last point from the others."""
    gaps = np.abs(points[:, None] - points[None])
    places = np.hstack([points[:, :2], np.diag(points[:, 2])])
    apart = np.linalg.norm(places[:, None] - places[None], axis=2)
    distances = np.dstack([apart, np.minimum(gaps[..., 3:], caps[1:])])
    decays = np.exp(-distances @ rates.T)
    products = (points[:, 3:] * slopes[1:]) @ points[:, 3:].T
    covariance = decays[..., :-1] @ amplitudes + decays[..., -1] * products + np.diag(noise)
    system = covariance.copy()
    system[-1], system[:, -1], system[-1, -1] = 1, 1, 0
    weights = np.linalg.solve(system, np.r_[covariance[:-1, -1], 1])[:-1]
    contrast = np.r_[weights, -1]
    return weights, contrast @ covariance @ contrast


def loss(points, residuals, *parameters):
    weights, variance = dense(points, *parameters)
    miss = residuals[-1] - weights @ residuals[:-1]
    return np.log(variance) / 2 + (DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(
        miss**2 / (DEGREES_OF_FREEDOM * variance)
    )


def case(count, seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(count + 1, CHANNELS + 2))
    points[:, -1] = random.integers(0, 3, count + 1)
    caps = np.r_[np.full(CHANNELS - 1, 1e9), 1]
    rates, amplitudes = (
        random.uniform(0.02, 0.4, (TERMS, CHANNELS)),
        random.uniform(0.2, 1, TERMS - 1),
    )
    slopes, noise = (
        np.r_[0, random.uniform(0, 0.1, CHANNELS - 1)],
        random.uniform(0.1, 0.4, count + 1),
    )
    return points, random.normal(size=count + 1), [noise, caps, rates, amplitudes, slopes]


def compiled(points, residuals, parameters):
    points, residuals, noise, *kernel = (np.float32(a) for a in (points, residuals, *parameters))
    neighbours = np.full((1, NEIGHBOURS), -1, np.int32)
    neighbours[0, : len(points) - 1] = np.arange(len(points) - 1)
    weights, variance = np.empty((1, NEIGHBOURS), np.float32), np.empty(1, np.float32)
    gradient, by_noise = np.zeros((TERMS + 2, CHANNELS)), np.empty((1, SIZE), np.float32)
    home = points[-1:], noise[-1:], neighbours
    outputs = weights, variance, residuals[-1:], DEGREES_OF_FREEDOM, gradient, by_noise
    krige(points, noise, residuals, *home, *kernel, *outputs)
    return weights[0], variance[0], gradient, by_noise[0]


@pytest.mark.parametrize("count", [1, 12, NEIGHBOURS])
@pytest.mark.parametrize("seed", range(3))
def test_weights_and_variance(count, seed):
    points, residuals, parameters = case(count, seed)
    weights, variance, _, _ = compiled(points, residuals, parameters)
    expected_weights, expected_variance = dense(points, *parameters)
    np.testing.assert_allclose(weights[:count], expected_weights, atol=1e-4)
    assert not weights[count:].any()
    assert variance == pytest.approx(expected_variance, rel=1e-4)


@pytest.mark.parametrize("count", [12, NEIGHBOURS])
def test_gradient_matches_finite_differences(count):
    points, residuals, parameters = case(count, 5)
    _, _, gradient, by_noise = compiled(points, residuals, parameters)
    found = {
        0: np.r_[by_noise[:count], by_noise[-1]],
        2: gradient[:TERMS],
        3: gradient[TERMS, : TERMS - 1],
        4: gradient[TERMS + 1],
    }
    start = loss(points, residuals, *parameters)
    for which, derivatives in found.items():
        for place in np.ndindex(derivatives.shape):
            moved = [array.copy() for array in parameters]
            moved[which][place] += 1e-7
            expected = (loss(points, residuals, *moved) - start) / 1e-7
            assert derivatives[place] == pytest.approx(expected, rel=5e-3, abs=2e-4)
