"""Fuzzy comprehensive evaluation, and the ways of weighting its ratios."""

import numpy as np

from comparand.arrays import Floats
from comparand.errors import ComparandError

GRADES = ("very weak", "weak", "fair", "strong", "very strong")
POINTS = np.linspace(0, 100, len(GRADES))
ANCHORS: dict[str, tuple[float, ...]] = {
    "current": (0.8, 1.1, 1.4, 1.7, 2.0),
    "quick": (0.2, 0.4, 0.6, 0.8, 1.0),
    "cash_ratio": (0.05, 0.1, 0.2, 0.35, 0.5),
    "cash_flow": (-0.1, 0.0, 0.1, 0.2, 0.4),
    "liabilities_to_assets": (0.9, 0.8, 0.7, 0.6, 0.5),
    "net_gearing": (2.0, 1.5, 1.0, 0.6, 0.3),
    "interest_cover": (0.5, 1.5, 2.5, 4.0, 6.0),
}
"""The value that is wholly of each grade, from the worst to the best."""
# Saaty's mean inconsistency of random matrices, by their size.
RANDOM_INDEX = (0, 0, 0, 0.58, 0.90, 1.12, 1.24, 1.32)


def points_of(values: Floats, anchors: tuple[float, ...]) -> Floats:
    """From 0 at the worst anchor to 100 at the best. NaN stays NaN."""
    sign = np.sign(anchors[-1] - anchors[0])
    return np.asarray(np.interp(sign * values, sign * np.array(anchors), POINTS))


def memberships(points: Floats, weights: Floats) -> Floats:
    """Per row, the weighted share in each grade. A missing ratio's weight goes to the others."""
    own = np.maximum(1 - np.abs(points[..., None] - POINTS) / POINTS[1], 0)
    shares = weights * ~np.isnan(points)
    total = shares.sum(axis=1, keepdims=True)
    return np.asarray(
        np.einsum("ij,ijk->ik", shares, np.nan_to_num(own)) / np.where(total > 0, total, np.nan)
    )


def entropy_weights(points: Floats) -> Floats | None:
    """More weight where the statements differ more. None if they do not differ."""
    spreads = np.zeros(points.shape[1])
    for place, column in enumerate(points.T):
        known = column[~np.isnan(column)]
        if len(known) > 1 and np.ptp(known) > 0:
            shares = (known - known.min())[known > known.min()] / (known - known.min()).sum()
            spreads[place] = 1 + shares @ np.log(shares) / np.log(len(known))
    return spreads / spreads.sum() if spreads.any() else None


def ahp_weights(matrix: Floats, names: list[str]) -> tuple[Floats, float]:
    """The principal eigenvector of a pairwise comparison matrix, and its consistency ratio."""
    size = len(names)
    if matrix.shape != (size, size) or not (matrix > 0).all():
        raise ComparandError("The AHP matrix must be square, with a positive number in every cell.")
    if len(wrong := np.argwhere(np.abs(matrix * matrix.T - 1) > 0.05)):
        first, second = (names[k] for k in wrong[0])
        raise ComparandError(
            f"In the AHP matrix, {first} against {second} must be one over {second} against {first}."
        )
    roots, vectors = np.linalg.eig(matrix)
    weights = np.abs(vectors[:, roots.real.argmax()].real)
    ratio = float((roots.real.max() - size) / (size - 1) / RANDOM_INDEX[size]) if size > 2 else 0.0
    if ratio >= 0.1:
        first, second = (
            names[k] for k in divmod(int((matrix * weights / weights[:, None]).argmax()), size)
        )
        raise ComparandError(
            f"The AHP matrix is inconsistent: its consistency ratio is {ratio:.2f}, and must be under 0.1. "
            f"Look first at {first} against {second}."
        )
    return weights / weights.sum(), ratio
