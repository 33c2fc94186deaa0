"""Thin plate regression splines in one or two dimensions (Wood, 2003)."""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Floats, Ints

BINS = {1: 1000, 2: 110}
"""Per axis. A variable with fewer distinct values than this is not rounded at all."""
KNOTS = {1: 80, 2: 200}
USUAL_SIZE = {1: 10, 2: 30}


def discretise(points: Floats) -> tuple[Ints, Floats]:
    """Each point's bin, and the bins' mean points."""
    cells = np.zeros(len(points), np.intp)
    for values in points.T:
        sample = np.unique(values[:: 1 + len(values) // 20_000])
        bins = BINS[points.shape[1]] if len(values) > 5000 else len(sample)
        # A fine even grid is looked up in one step; its cells are then merged to follow the data.
        low, grid = values.min(), 1 << 16
        step = (values.max() - low) / (grid - 1) or 1.0
        if len(sample) > bins:
            even = np.linspace(low, values.max(), bins // 2)
            sample = np.union1d(
                sample[np.linspace(0, len(sample) - 1, bins // 2).astype(int)], even
            )
        starts = np.zeros(grid, np.intp)
        starts[(((sample[1:] + sample[:-1]) / 2 - low) / step).round().astype(int)] = 1
        cells = (
            cells * (len(sample) + 1)
            + starts.cumsum()[((values - low) / step).round().astype(np.intp)]
        )
    if cells.max() > 1 << 22:
        cells = np.unique(cells, return_inverse=True)[1]
    counts = np.bincount(cells)
    index = (np.cumsum(counts > 0) - 1)[cells]
    sums = np.column_stack([np.bincount(index, values) for values in points.T])
    return index, sums / counts[counts > 0, None]


@dataclass(frozen=True)
class Spline:
    """A basis whose penalty is the identity on all but its last, linear columns."""

    origin: Floats
    size: float
    knots: Floats
    mixing: Floats
    means: Floats

    @classmethod
    def fit(cls, points: Floats, counts: Floats, size: int | None) -> tuple["Spline", Floats]:
        """From distinct points and their weights. Also returns the basis at those points."""
        axes = points.shape[1]
        size = size or USUAL_SIZE[axes]
        origin = points.mean(axis=0)
        scale = float(np.abs(points - origin).max())
        most = max(KNOTS[axes], 3 * size)
        spread = np.linspace(0, len(points) - 1, min(most, len(points))).round().astype(int)
        knots = (points[spread] - origin) / scale
        roots, vectors = np.linalg.eigh(_radial(knots, knots))
        top = np.argsort(-np.abs(roots))[:size]
        roots, vectors = roots[top], vectors[:, top]
        # The radial weights must be orthogonal to the plane, which the penalty cannot see.
        plane = np.column_stack([np.ones(len(knots)), knots])
        free = np.linalg.qr(vectors.T @ plane, "complete")[0][:, axes + 1 :]
        stiffness, shapes = np.linalg.eigh(free.T * roots @ free)
        usable = stiffness > 1e-12 * stiffness.max(initial=0)
        mixing = vectors @ free @ shapes[:, usable] / np.sqrt(stiffness[usable])
        basis = cls(origin, scale, knots, mixing, np.zeros(1)).basis(points)
        means = counts @ basis / counts.sum()
        return cls(origin, scale, knots, mixing, means), basis - means

    @property
    def penalised(self) -> int:
        return int(self.mixing.shape[1])

    def basis(self, points: Floats) -> Floats:
        scaled = (points - self.origin) / self.size
        return np.asarray(
            np.hstack([_radial(scaled, self.knots) @ self.mixing, scaled]) - self.means
        )


def _radial(points: Floats, knots: Floats) -> Floats:
    if points.shape[1] == 1:
        gaps = np.abs(points - knots.T)
        return np.asarray(gaps * gaps * gaps)
    squares = (points**2).sum(axis=1)[:, None] + (knots**2).sum(axis=1) - 2 * points @ knots.T
    np.maximum(squares, 1e-30, out=squares)
    return np.asarray(squares * np.log(squares))
