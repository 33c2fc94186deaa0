"""A prior for the path of a log price level: a random walk, a fading slope, seasons and shocks.

The same prior smooths the level where there are sales and projects it where there are none.
Times are in years.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from comparand.arrays import Floats
from comparand.stats.least_squares import CrossProducts

MONTH = 1 / 12
MOST_TIMES = 240
DRIFT = 0.02
"""The spread of long-run growth rates between markets, per year."""
SHOCK_YEARS = 0.25
"""Over which a shock fades. By trial, on rolling origins."""
# Each market's parameters are drawn towards these, which matters when its history is short.
USUAL = np.log([0.015, 0.05, 2.2, 0.011, 0.01])
LOG_SPREAD = np.array([0.7, 0.5, 0.5, 0.8, 1.0])


@dataclass(frozen=True)
class Trend:
    walk: float
    """The standard deviation of a year's random steps."""
    slope: float
    """The standard deviation of the passing growth rate."""
    memory: float
    """The years over which that rate fades."""
    season: float
    shock: float
    """The standard deviation of what passes within months, such as an odd mix of homes."""

    @classmethod
    def usual(cls) -> "Trend":
        return cls(*np.exp(USUAL))

    @classmethod
    def fit(cls, times: Floats, evidence: CrossProducts) -> "Trend":
        """The likeliest prior, given the level's cross-products in units of the noise variance."""

        def loss(logs: Floats) -> float:
            root = np.linalg.cholesky(cls(*np.exp(logs)).covariance(times, times))
            factor = np.linalg.cholesky(np.eye(len(times)) + root.T @ evidence.xx @ root)
            fit = linalg.solve_triangular(factor, root.T @ evidence.xy, lower=True)
            surprise = (((logs - USUAL) / LOG_SPREAD) ** 2).sum()
            return float(np.log(np.diag(factor)).sum() + (surprise - fit @ fit) / 2)

        bounds = list(zip(USUAL - 4 * LOG_SPREAD, USUAL + 4 * LOG_SPREAD, strict=True))
        options = {"eps": 1e-4, "maxiter": 25}
        return cls(*np.exp(optimize.minimize(loss, USUAL, bounds=bounds, options=options).x))

    def covariance(self, times: Floats, known: Floats) -> Floats:
        """Between the levels at `times` and at `known`; the path starts a year before `known`."""
        s, t = times[:, None] - known[0] + 1, known[None, :] - known[0] + 1
        return np.asarray(
            (self._change(np.abs(s)) + self._change(t) - self._change(np.abs(s - t))) / 2
        )

    def _change(self, span: Floats) -> Floats:
        """The variance of the change in the level over a span of time."""
        fading = span / self.memory
        cycle = np.exp(-2 * np.sin(np.pi * span) ** 2 - span / 30)
        return np.asarray(
            self.walk**2 * span
            + 2 * (self.slope * self.memory) ** 2 * (fading + np.expm1(-fading))
            - 2 * self.shock**2 * np.expm1(-span / SHOCK_YEARS)
            + (DRIFT * span) ** 2
            + 2 * self.season**2 * (1 - cycle)
        )

    def project(self, known: Floats, times: Floats) -> tuple[Floats, Floats]:
        """A matrix that carries the levels at `known` to `times`, and the variance that it leaves."""
        mixed = self.covariance(times, known)
        carry = linalg.solve(self.covariance(known, known), mixed.T, assume_a="pos").T
        variance = self._change(np.abs(times - known[0] + 1)) - (carry * mixed).sum(axis=1)
        return carry, np.maximum(variance, 0)


def months_of(years: Floats) -> Floats:
    """Month steps back from the last date, but only those with a date beside them."""
    distinct, step = np.unique(years), MONTH
    while True:
        back = (distinct[-1] - distinct) / step
        steps = np.unique(np.r_[0, 1, np.floor(back), np.ceil(back)])
        if len(steps) <= MOST_TIMES:
            return np.asarray(distinct[-1] - step * steps[::-1])
        step += MONTH


@dataclass(frozen=True)
class Level:
    """What is known of the log price level at `times`."""

    times: Floats
    trend: Trend
    mean: Floats
    covariance: Floats

    @classmethod
    def fit(cls, times: Floats, evidence: CrossProducts) -> "Level":
        trend = Trend.fit(times, evidence)
        covariance = linalg.inv(evidence.xx + linalg.inv(trend.covariance(times, times)))
        return cls(times, trend, covariance @ evidence.xy, covariance)

    def since(self, start: float, times: Floats) -> tuple[Floats, Floats]:
        """The change from `start` to each of `times`, and its variance."""
        carry, unknown = self.trend.project(self.times, np.r_[start, times])
        change = carry[1:] - carry[0]
        variance = np.sum(change @ self.covariance * change, axis=1) + unknown[1:] + unknown[0]
        return change @ self.mean, np.where(times == start, 0, variance)
