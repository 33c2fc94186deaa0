"""Trading accuracy for vertical equity.

The most accurate values lean towards the middle, because a home that is cheap for a reason that
the file lacks cannot be told from its neighbours. Spreading the values undoes that on average.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats
from comparand.schema import Stored

MOST_STRETCH = 0.5
"""A guard for tiny markets, by judgement."""


@dataclass(frozen=True)
class Equity:
    pivot: Annotated[float, Stored("pivot")]
    """The middle log value, less the price level."""
    stretch: Annotated[float, Stored("stretch")]
    """What brings the held-out PRB up to zero; nothing if it is not below."""

    @classmethod
    def fit(cls, values: Floats, prices: Floats) -> "Equity":
        """Held-out log values and log prices, both less the price level."""
        from comparand.stats import ratios

        pivot, kept = float(np.median(values)), ratios.untrimmed(np.exp(values - prices))
        offsets, paid = values[kept] - pivot, np.exp(prices[kept] - pivot)
        stretch = 0.0
        for _ in range(4):
            bias = ratios.price_related_bias(np.exp(offsets * (1 + stretch)), paid)
            # The PRB is per doubling, so it rises by about log 2 with each unit of stretch.
            stretch = float(
                np.clip(stretch - (bias.value if bias else 0) / np.log(2), 0, MOST_STRETCH)
            )
        return cls(pivot, stretch)

    def shifts(self, values: Floats) -> Floats:
        """What full equity adds to each log value, given less the price level."""
        return self.stretch * (values - self.pivot)
