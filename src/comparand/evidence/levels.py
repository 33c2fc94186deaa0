"""The price level from repeat sales, or from prices set against anyone's values."""

import numpy as np
import polars as pl

from comparand.arrays import Floats, Ints
from comparand.stats.least_squares import CrossProducts, robust_weights
from comparand.stats.linear_spline import basis
from comparand.stats.trend import Level, months_of

SHORTEST_HOLD = 0.5
"""Years. A quicker resale is usually a renovation or no market sale."""
FEWEST_PAIRS = 20


def resales(parcels: Ints | pl.Series, years: Floats, prices: Floats) -> pl.DataFrame:
    """Each pair of a parcel's successive sales: `bought`, `sold` and the log `change`."""
    sales = pl.DataFrame(
        {"parcel": parcels, "sold": years, "price": np.log(prices)}, nan_to_null=True
    )
    sales = sales.drop_nulls().sort("parcel", "sold", "price")
    pairs = sales.with_columns(bought=pl.col("sold").shift(), change=pl.col("price").diff())
    is_held = pl.col("sold") - pl.col("bought") >= SHORTEST_HOLD
    return pairs.filter((pl.col("parcel") == pl.col("parcel").shift()) & is_held)


def repeat_sales_level(pairs: pl.DataFrame) -> tuple[Level, float]:
    """Case and Shiller's weighted index, and the noise in one price."""
    bought, sold, change = (pairs[name].to_numpy() for name in ("bought", "sold", "change"))
    times = months_of(np.r_[bought, sold])
    design, weights = basis(times, sold) - basis(times, bought), np.ones(len(change)) / 0.15**2
    for _ in range(2):
        residuals = change - design @ CrossProducts.of(design, change, weights).solve(
            np.eye(len(times)) * 25
        )
        robust, noise = robust_weights(residuals)
        holding = np.column_stack([np.ones(len(sold)), sold - bought])
        base, growth = CrossProducts.of(holding, residuals**2, robust).solve(1e-9 * np.eye(2))
        if growth < 0 or base < noise**2 / 4:
            base, growth = np.average(residuals**2, weights=robust), 0
        weights = robust / (1.2 * max(base, 1e-4) + 1.2 * growth * (sold - bought))
    return Level.fit(times, CrossProducts.of(design, change, weights)), float(np.sqrt(base / 2))


def level_against_values(years: Floats, values: Floats, prices: Floats) -> Level:
    """Values of one date stand for each home's quality."""
    times, gaps = months_of(years), np.log(prices / values)
    gaps -= np.median(gaps)
    weights, noise = robust_weights(gaps)
    return Level.fit(times, CrossProducts.of(basis(times, years), gaps, weights / noise**2))
