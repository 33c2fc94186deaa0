"""K-means. Many starts are tried on a sample, and only the best are finished on every row."""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import compiled

STAGES = ((3000, 24), (25_000, 4))
"""A sample's size, and how many candidates are run on it."""
SILHOUETTE_SAMPLE = 3000


@dataclass(frozen=True)
class Clusters:
    centres: Floats
    labels: Ints
    inertia: float


def kmeans(points: Floats, k: int, seed: int = 0, starts: int = STAGES[0][1]) -> Clusters:
    random = np.random.default_rng(seed)
    order = random.permutation(len(points))
    first = points[order[: max(STAGES[0][0], 20 * k)]]
    candidates = [_spread_out(first, k, random) for _ in range(starts if k > 1 else 1)]
    for size, count in STAGES:
        columns = np.ascontiguousarray(points[order[: max(size, 20 * k)]].T, float)
        runs = sorted(
            (_finish(columns, centres) for centres in candidates[:count]),
            key=lambda run: run.inertia,
        )
        # Starts that met at one optimum would waste the next stage.
        candidates = list(
            {round(np.log(run.inertia + 1e-12), 3): run.centres for run in runs}.values()
        )
    return _finish(np.ascontiguousarray(points.T, float), candidates[0])


def _spread_out(points: Floats, k: int, random: np.random.Generator) -> Floats:
    """The k-means++ start."""
    chosen, nearest = [int(random.integers(len(points)))], np.full(len(points), np.inf)
    while len(chosen) < k:
        gaps = points - points[chosen[-1]]
        nearest = np.minimum(nearest, np.einsum("ij,ij->i", gaps, gaps))
        totals = np.cumsum(nearest + 1e-300)
        chosen.append(int(np.searchsorted(totals, random.random() * totals[-1])))
    return points[chosen].astype(float)


def _finish(columns: Floats, start: Floats) -> Clusters:
    centres, labels = start.copy(), np.zeros(columns.shape[1], np.int64)
    return Clusters(centres, labels, _lloyd(columns, centres, labels))


@compiled
def _lloyd(columns: Floats, centres: Floats, labels: Ints) -> float:
    axes, count = columns.shape
    block, inertia = 512, 1e300
    squares, best = np.empty(block), np.empty(block)
    for step in range(300):
        sums, sizes, total = np.zeros(centres.shape), np.zeros(len(centres)), 0.0
        for start in range(0, count, block):
            size, own = min(block, count - start), labels[start:]
            best[:] = 1e300
            for centre in range(len(centres)):
                squares[:] = 0
                for axis in range(axes):
                    values, middle = columns[axis, start:], centres[centre, axis]
                    for i in range(size):
                        squares[i] += (values[i] - middle) ** 2
                for i in range(size):
                    own[i] = centre if squares[i] < best[i] else own[i]
                    best[i] = min(squares[i], best[i])
            for i in range(size):
                total += best[i]
                sizes[own[i]] += 1
                for axis in range(axes):
                    sums[own[i], axis] += columns[axis, start + i]
        if total >= inertia * (1 - 2e-6) or step == 299:
            break
        inertia = total
        for centre in range(len(centres)):
            for axis in range(axes if sizes[centre] else 0):
                centres[centre, axis] = sums[centre, axis] / sizes[centre]
    return total


def elbow(inertias: Floats) -> int:
    """The k, counted from 1, after which more clusters stop paying.

    A sharp break in the curve settles it. Otherwise it is the point furthest below the chord.
    """
    if len(inertias) < 3:
        return len(inertias)
    drops = -np.diff(np.log(inertias + 1e-9 * inertias[0]))
    later = np.maximum.accumulate(drops[::-1])[::-1]
    breaks = drops[:-1] / np.maximum(later[1:], 0.01)
    if breaks.max() > 3:
        return int(np.flatnonzero(breaks > 3)[-1]) + 2
    return int(np.argmax(np.linspace(inertias[0], inertias[-1], len(inertias)) - inertias)) + 1


def silhouette(points: Floats, labels: Ints, seed: int = 0) -> float | None:
    """On a sample of a large market. None for a single cluster."""
    from scipy.spatial.distance import cdist

    sample = np.random.default_rng(seed).permutation(len(points))[:SILHOUETTE_SAMPLE]
    _, own, sizes = np.unique(labels[sample], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    totals, rows = (
        cdist(points[sample], points[sample]) @ np.eye(len(sizes))[own],
        np.arange(len(own)),
    )
    within = totals[rows, own] / np.maximum(sizes[own] - 1, 1)
    totals[rows, own] = np.inf
    between = (totals / sizes).min(axis=1)
    return float(
        np.mean(
            (sizes[own] > 1) * (between - within) / np.maximum(np.maximum(within, between), 1e-300)
        )
    )
