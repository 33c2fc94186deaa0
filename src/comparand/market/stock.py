"""The market as an investor sees it: homes in buildings in landmarks, at today's prices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from comparand import geo
from comparand.arrays import Floats
from comparand.errors import ComparandError
from comparand.hedonics.variables import Variables
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.headers import require, words
from comparand.reading.parsing.labels import as_text
from comparand.reading.places import centre_of
from comparand.sales import Sales
from comparand.stats.design import Block, Design
from comparand.stats.kmeans import kmeans
from comparand.stats.ols import within_products
from comparand.text import listing
from comparand.valuation.additive.fitting import fit_level
from comparand.valuation.inputs.encoding import years_of

PLACE = ["landmark", "building"]
GROWTH_YEARS = 5
SALES_PER_CLUSTER = 40


@dataclass(frozen=True)
class Stock:
    variables: Variables
    homes: pl.DataFrame
    """Per sale: its place, its price `today`, `years_ago`, its position and its `gross_yield`."""
    growth: pl.DataFrame
    """Per landmark: `growth` and `growth_error`, in percent a year."""
    numbers: pl.DataFrame
    """The numeric attributes."""
    notices: tuple[str, ...]

    @classmethod
    def of(cls, sales: Sales, levels: Sequence[str], seed: int = 0) -> "Stock":
        places = _named(sales, levels) if levels else _clustered(sales, seed)
        placed = places.select(pl.all_horizontal(pl.all().is_not_null())).to_series().to_numpy()
        if placed.sum() < 20:
            raise ComparandError(
                f"Too few sales of {sales.source} have a place: {placed.sum()}, where 20 are needed."
            )
        notices = [f"{(~placed).sum():,} sales with no place were left out."] * (not placed.all())
        sales, places = sales.take(placed), places.filter(placed)
        years, logs = years_of(sales), np.log(sales.numbers("price"))
        homes = places.with_columns(
            sales.facts.select("latitude", "longitude"),
            years_ago=years.max() - years,
        )
        growth = (
            places.select("landmark")
            .unique()
            .with_columns(pl.lit(None, pl.Float64).alias(n) for n in ("growth", "growth_error"))
        )
        if np.ptp(years) > 0.25:
            logs, growth = _to_today(homes, sales, logs)
            notices.append(
                f"Prices are moved to {sales.facts['date'].max()!s} by the market's index and each landmark's trend."
            )
        rent = vocabulary.RENT.first(c.name for c in sales.table if c.dtype.is_numeric())
        yearly = (
            pl.lit(None, pl.Float64)
            if rent is None
            else sales.table[rent] * _payments(rent) / sales.facts["price"]
        )
        homes = homes.with_columns(today=np.exp(logs), gross_yield=100 * yearly)
        numbers = pl.DataFrame([column for column in sales.attributes if column.dtype.is_numeric()])
        return cls(Variables(sales, centre_of(sales, None)), homes, growth, numbers, tuple(notices))


def _payments(header: str) -> int:
    text = words(header)
    return (
        1
        if any(word in text for word in ("annual", "year", "年"))
        else 52
        if "week" in text
        else 12
    )


def _named(sales: Sales, levels: Sequence[str]) -> pl.DataFrame:
    if len(levels) > 2:
        raise ComparandError(
            f"{option('levels')} takes one or two columns: the area, then the building."
        )
    columns = [
        as_text(sales.table[require(name, sales.table.columns, sales.source)]) for name in levels
    ]
    return pl.DataFrame({"landmark": columns[0], "building": columns[-1]})


def _clustered(sales: Sales, seed: int) -> pl.DataFrame:
    if not sales.has("latitude"):
        labels = sorted(
            (c for c in sales.attributes if c.dtype == pl.String), key=lambda c: -c.n_unique()
        )
        raise ComparandError(
            f"{sales.source} has no coordinates. Name its area and building columns "
            f"with {option('levels')}. "
            f"Its text columns are {listing([repr(c.name) for c in labels]) or 'none'}."
        )
    latitude, longitude = sales.numbers("latitude"), sales.numbers("longitude")
    known = np.flatnonzero(~np.isnan(latitude))
    points = geo.plane_km(latitude[known], longitude[known], geo.middle(latitude, longitude))
    areas = kmeans(points, int(np.clip(np.sqrt(len(known)) / 5, 1, 60)), seed, starts=3).labels
    numbers = np.full((len(sales), 2), np.nan)
    for area in np.unique(areas):
        members = areas == area
        size = int(np.clip(members.sum() // SALES_PER_CLUSTER, 1, 100))
        numbers[known[members]] = (
            np.column_stack([areas[members], kmeans(points[members], size, seed, starts=1).labels])
            + 1
        )
    frame = pl.DataFrame(numbers, ["area", "block"], orient="row", nan_to_null=True).cast(pl.Int32)
    near = (pl.median(axis).over("area", "block").round(4) for axis in ("latitude", "longitude"))
    frame = frame.with_columns(sales.facts.select("latitude", "longitude"))
    return frame.select(
        landmark=pl.format("area {}", "area"), building=pl.format("around {}, {}", *near)
    )


def _to_today(homes: pl.DataFrame, sales: Sales, logs: Floats) -> tuple[Floats, pl.DataFrame]:
    level, encoded = fit_level(sales)
    now = float(encoded.years.max())
    times, places = np.unique(encoded.years, return_inverse=True)
    logs = logs - level.since(now, times)[0][places]
    span = min(float(np.ptp(times)), GROWTH_YEARS)
    change, variance = level.since(now - span, np.array([now]))

    # A landmark's own trend is what is left within its buildings, once size and the like are out.
    buildings = (
        homes.select(pl.struct(PLACE).rank("dense") - 1).to_series().to_numpy().astype(np.intp)
    )
    columns = [*encoded.numbers.T.astype(float), np.zeros(len(logs))]
    design = Design(tuple(map(Block, columns)), logs - logs.mean(), groups=buildings)
    left = logs - design.times(within_products(design).solve(np.eye(len(columns))))
    x, y = (pl.col(name) - pl.col(name).mean().over(PLACE) for name in ("years_ago", "left"))
    recent = (
        homes.with_columns(left=left)
        .filter(pl.col("years_ago") <= span)
        .select("landmark", x=-x, y=y)
    )
    xx, xy = (pl.col("x") ** 2).sum() + 1e-9, (pl.col("x") * pl.col("y")).sum()
    slopes = recent.group_by("landmark").agg(
        slope=xy / xx, weight=xx / (float(recent["y"].to_numpy().var()) + 1e-6)
    )
    slope, weight = pl.col("slope"), pl.col("weight")
    # Empirical Bayes: a slope is believed as far as landmarks really differ.
    spread = ((weight * slope**2 - 1).sum() / weight.sum()).clip(lower_bound=0.003**2)
    slopes = slopes.select(
        "landmark", slope=slope * weight / (weight + 1 / spread), unsure=1 / (weight + 1 / spread)
    )
    own = homes.join(slopes, "landmark", "left", maintain_order="left")
    logs = logs + own["slope"].fill_null(0).to_numpy() * np.minimum(now - encoded.years, span)
    growth = 100 * ((slope + change[0] / span).exp() - 1)
    return logs, slopes.select(
        "landmark",
        growth=growth,
        growth_error=100 * (pl.col("unsure") + variance[0] / span**2).sqrt(),
    )
