"""Stepwise selection by sweeping the cross-product matrix, so that nothing is refitted."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import special

from comparand.arrays import Flags, Floats
from comparand.stats.least_squares import CrossProducts

ENTRY, REMOVAL = 0.10, 0.15


def select(
    products: CrossProducts,
    spans: Sequence[slice],
    contains: Flags,
    forced: Flags,
    count: int,
    absorbed: int,
    rule: Literal["aic", "p"],
) -> tuple[Flags, list[tuple[int, bool, float]]]:
    """The terms kept, and each step: its term, whether that entered, and the AIC or p-value.

    `contains[i, j]` says that term i is an interaction that needs term j. AIC starts from every
    term, as R's `step` does; F-tests start from the forced ones.
    """
    scales = np.sqrt(np.r_[np.diag(products.xx), products.yy])
    matrix = np.block([[products.xx, products.xy[:, None]], [products.xy, products.yy]])
    matrix /= np.outer(scales, scales)
    widths, starts = (
        np.array(x) for x in zip(*((s.stop - s.start, s.start) for s in spans), strict=True)
    )
    inside = np.ones(len(spans), bool) if rule == "aic" else forced.copy()
    _sweep(matrix, np.flatnonzero(np.repeat(inside, widths)))
    steps: list[tuple[int, bool, float]] = []
    seen = {inside.tobytes()}
    while True:
        # After a term's sweep its pivot is negative, so one formula gives both gains and losses.
        gains = matrix[starts, -1] ** 2 / matrix[starts, starts]
        for wide in np.flatnonzero(widths > 1).tolist():
            side = matrix[:, -1][spans[wide]]
            gains[wide] = side @ np.linalg.solve(matrix[spans[wide], spans[wide]], side)
        rss, used = max(matrix[-1, -1], 1e-15), absorbed + widths[inside].sum()
        after = np.maximum(rss - gains, 1e-15)
        movable = np.where(inside, ~contains[inside].any(axis=0), ~contains[:, ~inside].any(axis=1))
        movable &= ~forced
        if rule == "aic":
            changes = count * np.log(after / rss) + 2 * np.where(inside, -widths, widths)
            term = int(np.argmin(np.where(movable, changes, np.inf)))
            moves = movable[term] and changes[term] < -1e-7
            score = count * np.log(rss * products.yy / count) + 2 * used + changes[term]
        else:
            freedom = count - used - np.where(inside, 0, widths)
            statistics = np.abs(gains) / widths / (np.minimum(rss, after) / freedom)
            chances = special.fdtrc(widths, freedom, statistics)
            term = int(np.argmax(np.where(movable & inside, chances, -1)))
            moves = movable[term] and inside[term] and chances[term] > REMOVAL
            if not moves:
                term = int(np.lexsort((-statistics, np.where(movable & ~inside, chances, 2)))[0])
                moves = movable[term] and not inside[term] and chances[term] < ENTRY
            score = chances[term]
        following = inside.copy()
        following[term] = not inside[term]
        if not moves or following.tobytes() in seen:
            return inside, steps
        _sweep(matrix, np.arange(spans[term].start, spans[term].stop), undo=bool(inside[term]))
        inside = following
        seen.add(inside.tobytes())
        steps.append((term, bool(inside[term]), float(score)))


def _sweep(matrix: Floats, columns: np.ndarray, undo: bool = False) -> None:
    pivot = np.ix_(columns, columns)
    inverse = np.linalg.inv(matrix[pivot])
    side = matrix[:, columns] @ inverse
    matrix -= side @ matrix[columns]
    matrix[:, columns] = -side if undo else side
    matrix[columns] = matrix[:, columns].T.copy()
    matrix[pivot] = -inverse
