"""Least squares from cross-products: the rows are visited once, whatever is fitted after."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from comparand.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class CrossProducts:
    """The weighted sums X'X, X'y and y'y."""

    xx: Floats
    xy: Floats
    yy: float

    @classmethod
    def of(cls, design: Any, response: Floats, weights: Floats) -> "CrossProducts":
        """`design` is a dense array or a scipy sparse array."""
        weighted = design * weights[:, None]
        xx = design.T @ weighted
        dense = xx if isinstance(xx, np.ndarray) else xx.toarray()
        return cls(dense, weighted.T @ response, float(weights @ response**2))

    def __sub__(self, other: "CrossProducts") -> "CrossProducts":
        return CrossProducts(self.xx - other.xx, self.xy - other.xy, self.yy - other.yy)

    def scaled(self, factor: float) -> "CrossProducts":
        return CrossProducts(self.xx * factor, self.xy * factor, self.yy * factor)

    def inverse_root(self) -> Floats:
        """The triangular R for which R R' is the inverse of X'X."""
        factor = linalg.cholesky(self.xx, check_finite=False)
        return np.asarray(linalg.lapack.dtrtri(factor)[0])

    def solve(self, penalty: Floats) -> Floats:
        """The coefficients b that minimise the squared residuals plus b' penalty b."""
        return np.asarray(linalg.cho_solve(linalg.cho_factor(self.xx + penalty), self.xy))

    def profile(self, keep: Ints, penalty: Floats) -> "CrossProducts":
        """The cross-products of the `keep` columns, with the others fitted and taken out."""
        rest = np.setdiff1d(np.arange(len(self.xy)), keep)
        factor = linalg.cho_factor((self.xx + penalty)[np.ix_(rest, rest)])
        mixed = self.xx[np.ix_(rest, keep)]
        fitted = linalg.cho_solve(factor, self.xy[rest])
        return CrossProducts(
            self.xx[np.ix_(keep, keep)] - mixed.T @ linalg.cho_solve(factor, mixed),
            self.xy[keep] - mixed.T @ fitted,
            self.yy - float(self.xy[rest] @ fitted),
        )


def independent_columns(products: Floats, sizes: Floats | None = None) -> Flags:
    """The columns that those before them do not determine. `sizes` are their sums of squares."""
    scales = np.sqrt(np.maximum(np.diag(products) if sizes is None else sizes, 1e-300))
    left, kept, start = products / np.outer(scales, scales), np.ones(len(products), bool), 0
    while len(left):
        factor, failed = linalg.lapack.dpotrf(left, lower=True)
        small = np.flatnonzero(np.diag(factor)[: failed - 1 if failed else None] ** 2 < 1e-11)
        if not failed and not len(small):
            break
        first = int(small[0]) if len(small) else failed - 1
        kept[start + first] = False
        rest = left[first + 1 :, first + 1 :]
        if first:
            side = linalg.solve_triangular(
                factor[:first, :first], left[:first, first + 1 :], lower=True
            )
            rest = rest - side.T @ side
        left, start = rest, start + first + 1
    return kept


def robust_weights(residuals: Floats) -> tuple[Floats, float]:
    """Cauchy weights, and the residuals' standard deviation by their median size."""
    noise = max(1.4826 * float(np.median(np.abs(residuals))), 0.01)
    return 1 / (1 + (residuals / (3 * noise)) ** 2), noise
