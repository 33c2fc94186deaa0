"""Ranking every place by what it will offer the investor."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from comparand.arrays import Flags
from comparand.errors import ComparandError
from comparand.market.stock import PLACE, Stock
from comparand.messages import option

MEMORY_YEARS = 1.0
PRICE_SLACK = 0.03
"""How far a like home's price may differ next time, which softens the edge of the budget."""
CRITERIA = {
    "supply": pl.col("supply"),
    "growth": pl.col("growth"),
    "price": -pl.col("median_price"),
    "trade": pl.col("trades_per_year"),
    "yield": pl.col("gross_yield"),
}


def rank_places(
    stock: Stock, suits: Flags, budget: float | None, weights: Mapping[str, float], used: Flags
) -> pl.DataFrame:
    """The places with a home that `suits` within budget, best first, from the `used` sales."""
    today, ago = pl.col("today"), pl.col("years_ago")
    span = float(stock.homes["years_ago"].to_numpy().max())
    # Recent sales count most, and the counts become yearly rates.
    rate = (-ago / MEMORY_YEARS).exp() / (
        MEMORY_YEARS * -np.expm1(-span / MEMORY_YEARS) if span > 0.25 else 1
    )
    affordable = 1 / (1 + (today / budget).pow(1 / PRICE_SLACK)) if budget else pl.lit(1.0)
    homes = stock.homes.with_columns(suits=suits, rate=rate).filter(used)
    homes = homes.with_columns(
        match=pl.col("suits") & (today <= (budget or np.inf)),
        offer=pl.col("rate") * pl.col("suits") * affordable,
    )
    places = homes.group_by(PLACE).agg(
        pl.median("latitude", "longitude", "gross_yield"),
        matches=pl.sum("match"),
        median_price=today.filter("match").median(),
        supply=pl.sum("offer"),
        trades_per_year=pl.sum("rate"),
    )
    places = places.filter(pl.col("matches") > 0).join(stock.growth, "landmark", "left")
    for name, weight in weights.items():
        if weight and len(places) and not places.select(CRITERIA[name].count()).item():
            raise ComparandError(
                f"{option('weight', name)} needs {'a rent column' if name == 'yield' else 'dates'}."
            )
    parts = []
    for name, weight in weights.items():
        # Rates are judged as a share of the best; the others by their rank.
        value = CRITERIA[name]
        share = value / value.max() if name in ("supply", "trade") else value.rank() / value.count()
        parts.append(weight * share.fill_null(0))
    places = places.with_columns(score=100 * pl.sum_horizontal(parts) / sum(weights.values()))
    if span <= 0.25:
        places = places.with_columns(trades_per_year=pl.lit(None, pl.Float64))
    return places.sort(
        pl.col("score").round(9), "matches", *PLACE, descending=[True, True, False, False]
    )
