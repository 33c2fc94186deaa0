"""Regression diagnostics, defined as in R's car."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from comparand.arrays import Floats

MORAN_NEIGHBOURS = 8
MORAN_SAMPLE = 20_000


def variance_test(fitted: Floats, residuals: Floats) -> float:
    """The p-value of the score test that the variance does not change with the fitted value."""
    squares, centred = residuals**2 / np.mean(residuals**2), fitted - fitted.mean()
    return float(special.chdtrc(1, (centred @ squares) ** 2 / (centred @ centred) / 2))


def studentised(residuals: Floats, leverage: Floats, freedom: float) -> Floats:
    """Each residual over its standard error from the fit without that row; NaN if fitted exactly."""
    room = np.where(leverage < 1 - 1e-8, 1 - leverage, np.nan)
    variances = (residuals @ residuals - residuals**2 / room) / max(freedom - 1, 1)
    return np.asarray(residuals / np.sqrt(np.maximum(variances, 1e-300) * room))


def spread_power(fitted: Floats, residuals: Floats) -> float:
    """The power of the response that would even out the spread: one less a Huber slope in logs."""
    usable = (fitted > 0) & (np.abs(residuals) > 0)
    if usable.sum() < 3 or np.ptp(fitted[usable]) == 0:
        return np.nan
    x, y = np.log(fitted[usable]), np.log(np.abs(residuals[usable]))
    weights, misses, slope = np.ones(len(x)), y, 0.0
    for _ in range(21):
        centred = x - np.average(x, weights=weights)
        slope = (weights * centred) @ y / ((weights * centred) @ centred)
        before, misses = misses, y - np.average(y, weights=weights) - slope * centred
        if np.linalg.norm(misses - before) < 1e-4 * np.linalg.norm(before):
            break
        limit = max(1.345 * np.median(np.abs(misses)) / 0.6745, 1e-300)
        weights = limit / np.maximum(np.abs(misses), limit)
    return float(1 - slope)


def morans_i(points: Floats, values: Floats) -> float:
    """The correlation of each value with the mean of its nearest neighbours'."""
    from comparand.stats.neighbours import NeighbourTree

    rows = np.arange(len(points))
    sample = np.random.default_rng(0).permutation(rows)[:MORAN_SAMPLE]
    none = np.empty((len(sample), 0), np.int32)
    neighbours = NeighbourTree.build(points).extend(
        none, points[sample], MORAN_NEIGHBOURS, rows, sample
    )
    centred = values - values.mean()
    return float(
        centred[sample] @ centred[neighbours].mean(axis=1) / (centred[sample] @ centred[sample])
    )


def relative_weights(correlations: Floats) -> Floats:
    """Johnson's shares of R², from the correlation matrix with the response last."""
    roots, axes = np.linalg.eigh(correlations[:-1, :-1])
    roots = np.sqrt(np.maximum(roots, 1e-12))
    betas = axes @ (axes.T @ correlations[:-1, -1] / roots)
    return np.asarray(((axes * roots) @ axes.T) ** 2 @ betas**2)


def variance_inflation(correlations: Floats, spans: Sequence[slice]) -> list[float]:
    """Fox and Monette's generalised factor for each span of columns."""
    inverse = np.linalg.pinv(correlations, hermitian=True)
    logs = (
        np.linalg.slogdet(correlations[s, s])[1] + np.linalg.slogdet(inverse[s, s])[1]
        for s in spans
    )
    return [float(np.exp(log)) for log in logs]
