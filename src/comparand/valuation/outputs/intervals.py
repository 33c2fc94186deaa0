"""Conformal intervals: errors on held-out sales, in units of each home's own scale.

With n sorted scores |error| / scale, the interval at coverage p reaches scores[ceil(p (n + 1))] scales.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats
from comparand.schema import Stored

MOST_SCORES = 2000
"""Quantiles this fine are as good as every score, and keep the file small."""


@dataclass(frozen=True)
class Intervals:
    scores: Annotated[Floats, Stored("scores", "score")]
    """Sorted absolute errors over their scales."""
    ahead: Annotated[float, Stored("ahead")]
    """How much larger they were for later sales valued from earlier ones alone."""

    @classmethod
    def calibrate(cls, scores: Floats, later_scores: Floats) -> "Intervals":
        scores = np.sort(np.abs(scores))
        if len(scores) > MOST_SCORES:
            scores = np.quantile(scores, np.arange(1, MOST_SCORES + 1) / (MOST_SCORES + 1))
        scores = np.maximum(scores, 1e-3)
        if not len(later_scores):
            return cls(scores, 1.0)
        shares = [0.7, 0.8, 0.9]
        ratios = np.quantile(np.abs(later_scores), shares) / np.quantile(scores, shares)
        return cls(scores, max(float(ratios.mean()), 1.0))

    @property
    def _shares(self) -> Floats:
        return np.arange(1, len(self.scores) + 1) / (len(self.scores) + 1)

    def multiple(self, coverage: float) -> float:
        """The number of scales that holds a share `coverage` of prices."""
        rank = int(np.ceil(coverage * (len(self.scores) + 1) - 1e-9))
        if rank <= len(self.scores):
            return float(self.scores[max(rank, 1) - 1])
        # Past the largest score, follow the tail of a t distribution with four degrees of freedom.
        return float(self.scores[-1] * ((1 - self._shares[-1]) / (1 - coverage)) ** 0.25)

    def deviation(self, scales: Floats) -> Floats:
        """The standard deviation of the log error. A few mistyped prices are not let inflate it."""
        trimmed = np.minimum(self.scores, self.multiple(0.99))
        return np.asarray(scales * np.sqrt(np.mean(trimmed**2)))

    def chance_within(self, share: float, scales: Floats) -> Floats:
        """That the price is within `share` of the value."""
        sides = (np.log1p(share) / scales, -np.log1p(-share) / scales)
        below, above = (np.interp(s, np.r_[0, self.scores], np.r_[0, self._shares]) for s in sides)
        return np.asarray((below + above) / 2)
