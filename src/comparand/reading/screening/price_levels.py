"""Each price beside the usual one of its period, which is how a token price or a rent is told."""

import numpy as np
import polars as pl

from comparand.arrays import Floats

USUAL = 0.8
"""The quantile that stays a real price even where most transfers are gifts."""
SAMPLE_SIZE = 20_000
SALES_PER_PERIOD = 40
MOST_PERIODS = 30
INFLATION = 3.0
"""Prices must rise this many times, and steadily, for their periods to be told apart."""


def relative_prices(facts: pl.DataFrame, sample: pl.DataFrame) -> Floats:
    """The greater of a row's price and its price per area, each over the usual one in `sample`.

    A mistyped area lowers only the second, and a tiny home only the first.
    """
    level = _level(facts, sample)
    shares = []
    for price in (pl.col("price"), pl.col("price") / pl.col("area")):
        known = sample.select(price).to_series().to_numpy() / _level(sample, sample)
        if np.isfinite(known).any():
            usual = np.quantile(known[np.isfinite(known)], USUAL)
            shares.append(facts.select(price).to_series().to_numpy() / (usual * level))
    return np.asarray(np.fmax(shares[0], shares[-1]))


def _level(facts: pl.DataFrame, sample: pl.DataFrame) -> Floats | float:
    dated = sample.select(pl.col("date").to_physical(), "price").drop_nulls().sort("date", "price")
    periods = min(len(dated) // SALES_PER_PERIOD, MOST_PERIODS)
    if periods < 3:
        return 1.0
    days, prices = (
        c.to_numpy()[: len(dated) // periods * periods].reshape(periods, -1) for c in dated
    )
    levels = np.log(np.quantile(prices, USUAL, axis=1))
    rise = np.median(levels[-3:]) - np.median(levels[:3]) if periods > 5 else levels[-1] - levels[0]
    if rise < np.log(INFLATION) or np.mean(np.diff(levels) > -0.3) < 0.9:
        return 1.0
    when = facts["date"].to_physical().fill_null(days[0, 0]).to_numpy()
    rising = np.maximum.accumulate(levels) - levels[-1]
    return np.asarray(np.exp(np.interp(when, np.median(days, axis=1), rising)))
