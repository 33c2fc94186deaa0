"""Each price beside the usual one of its period, which is how a token price or a rent is told."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats

USUAL = 0.8
"""The quantile that stays a real price even where most transfers are gifts."""
SAMPLE_SIZE = 10_000
SALES_PER_PERIOD = 40
MOST_PERIODS = 30
INFLATION = 3.0
"""Prices must rise this many times, and steadily, for their periods to be told apart."""


@dataclass(frozen=True)
class UsualPrices:
    price: float
    unit_price: float
    """NaN where no area is known."""
    days: Floats
    levels: Floats
    """(period) the log price level at those days, 0 at the last. Empty where prices stay level."""

    @classmethod
    def of(cls, sample: pl.DataFrame) -> "UsualPrices":
        timed = cls(1, 1, *_levels(sample))
        prices = sample["price"].to_numpy() / timed._level(sample)
        rates = prices / sample["area"].to_numpy()
        rates = rates[np.isfinite(rates)]
        usual = np.quantile(prices, USUAL), np.quantile(rates, USUAL) if len(rates) else np.nan
        return replace(timed, price=float(usual[0]), unit_price=float(usual[1]))

    def shares(self, facts: pl.DataFrame) -> Floats:
        """The greater of a row's price and its price per area, each over the usual one.

        A mistyped area lowers only the second, and a tiny home only the first.
        """
        prices = facts["price"].to_numpy() / self._level(facts)
        return np.asarray(
            np.fmax(prices / self.price, prices / facts["area"].to_numpy() / self.unit_price)
        )

    def at_most(self, share: float, facts: pl.DataFrame) -> Flags:
        is_low = (facts["price"] <= share * self.price).fill_null(False).to_numpy(writable=True)
        is_low[is_low] = self.shares(facts[np.flatnonzero(is_low)]) <= share
        return is_low

    def _level(self, facts: pl.DataFrame) -> Floats | float:
        if not len(self.days):
            return 1.0
        when = facts["date"].to_physical().fill_null(int(self.days[0])).to_numpy()
        return np.asarray(np.exp(np.interp(when, self.days, self.levels)))


def _levels(sample: pl.DataFrame) -> tuple[Floats, Floats]:
    dated = (
        sample.select(pl.col("date").to_physical(), "price")
        .drop_nulls()
        .sort("date", maintain_order=True)
    )
    periods = min(len(dated) // SALES_PER_PERIOD, MOST_PERIODS)
    if periods < 3:
        return np.empty(0), np.empty(0)
    days, prices = (
        c.to_numpy()[: len(dated) // periods * periods].reshape(periods, -1) for c in dated
    )
    levels = np.log(np.quantile(prices, USUAL, axis=1))
    rise = np.median(levels[-3:]) - np.median(levels[:3]) if periods > 5 else levels[-1] - levels[0]
    if rise < np.log(INFLATION) or np.mean(np.diff(levels) > -0.3) < 0.9:
        return np.empty(0), np.empty(0)
    levels = np.maximum.accumulate(levels)
    return np.median(days, axis=1), levels - levels[-1]
