"""Least squares from cross-products: the rows are visited once, whatever is fitted after."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from comparand.arrays import Floats, Ints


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

    def __add__(self, other: "CrossProducts") -> "CrossProducts":
        return CrossProducts(self.xx + other.xx, self.xy + other.xy, self.yy + other.yy)

    def __sub__(self, other: "CrossProducts") -> "CrossProducts":
        return CrossProducts(self.xx - other.xx, self.xy - other.xy, self.yy - other.yy)

    def scaled(self, factor: float) -> "CrossProducts":
        return CrossProducts(self.xx * factor, self.xy * factor, self.yy * factor)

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
