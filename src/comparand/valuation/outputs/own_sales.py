"""A home's own sale as evidence of what its columns do not show.

A held-out value misses a price by a part that stays with the home and by noise. So, as in a Kalman
filter, the best estimate lies between the held-out value and the price paid, brought up to date:

    value = held out + weight * (adjusted price - held out),   weight = 1 - noise variance / scale²

Nothing else is learned from resales. Those within months are mostly flips, whose gains other
owners do not share.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.schema import Stored

FLIP_YEARS = 1.0
"""Resales sooner than this gained far more than the market, in King County and Seattle."""
FADING_YEARS = 25.0
"""Over which the part that stays fades to 1 / e, by judgement."""
USUAL_SHARE, USUAL_PAIRS = 0.5, 50
"""The prior of the share that stays, and how many resales it counts as. Seattle's is 0.4."""
SUSPECT = 4.0
"""Scales from its held-out value, at which a price's noise is taken to be double."""


@dataclass(frozen=True)
class Persistence:
    share: Annotated[float, Stored("share")]
    """Of the variance of a held-out error, that which stays with the home."""

    @classmethod
    def fit(cls, parcels: Ints, years: Floats, scores: Floats) -> "Persistence":
        """`scores` are the sales' held-out errors over their scales."""
        order = np.lexsort((years, parcels))
        waits, scores = np.diff(years[order]), np.clip(scores[order], -2, 2)
        is_pair = (np.diff(parcels[order]) == 0) & (waits >= FLIP_YEARS)
        if is_pair.sum() < 2:
            return cls(USUAL_SHARE)
        first, second = scores[:-1][is_pair], scores[1:][is_pair]
        first = (first - first.mean()) * np.exp(-waits[is_pair] / FADING_YEARS)
        share = (first @ second + USUAL_SHARE * USUAL_PAIRS) / (first @ first + USUAL_PAIRS)
        return cls(float(np.clip(share, 0.2, 0.9)))

    def weigh(
        self, scales: Floats, sale_scales: Floats, sale_scores: Floats, ages: Floats
    ) -> tuple[Floats, Floats]:
        """Each own sale's weight, and the scale of the error that then remains."""
        noise = (1 - self.share * np.exp(-ages / FADING_YEARS)) * np.minimum(
            sale_scales, scales
        ) ** 2
        lasting = scales**2 - noise
        weights = lasting / (lasting + noise * (1 + (sale_scores / SUSPECT) ** 4))
        return weights, np.sqrt(scales**2 - weights * lasting)
