"""Price indices."""

import datetime
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from comparand.errors import ComparandError
from comparand.evidence.levels import FEWEST_PAIRS, repeat_sales_level, resales
from comparand.messages import option
from comparand.options import Date, choose
from comparand.reading import Source, read_sales
from comparand.reading.headers import require
from comparand.reading.parsing import dates
from comparand.reading.parsing.labels import as_text
from comparand.results import Block, Result, Table, plain
from comparand.sales import DAYS_PER_YEAR, Sales
from comparand.stats.trend import Level
from comparand.text import count, listing
from comparand.valuation.additive.fitting import fit_level
from comparand.valuation.inputs.encoding import years_of
from comparand.valuation.inputs.parcels import parcels_of

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Method = Literal["hedonic", "repeat-sales"]
Frequency = Literal["month", "quarter"]
FEWEST_SALES = 30
MOST_AREAS = 60
MONTHLY_FROM = 30
"""Observations a month."""


@dataclass(frozen=True, repr=False, eq=False)
class PriceIndex(Result):
    title = "Price index"

    periods: pl.DataFrame
    """`period`, `index`, the 90% band from `low` to `high`, and the number of `sales`."""
    areas: pl.DataFrame | None
    """The same with an `area` column."""
    method: str
    anchor: str
    notices: tuple[str, ...]
    inputs: tuple[Path, ...]

    def to_dict(self) -> dict[str, Any]:
        areas = None if self.areas is None else self.areas.drop("date")
        found = {"method": self.method, "anchor": self.anchor, "periods": self.periods.drop("date")}
        return dict(plain({**found, "areas": areas, "notices": self.notices}))

    def headline(self) -> str:
        first, last = self.periods.row(0, named=True), self.periods.row(-1, named=True)
        change, span = last["index"] / first["index"] - 1, f"{first['period']} to {last['period']}"
        line = f"Prices of like homes changed by {change:+.1%} from {span}"
        before = self.periods.filter(pl.col("date") <= last["date"] - datetime.timedelta(360))
        return line + (
            f", and by {last['index'] / before['index'][-1] - 1:+.1%} in the last year."
            if len(before)
            else "."
        )

    def summary(self) -> list[Block]:
        formats = dict.fromkeys(("index", "low", "high"), "{:.1f}")
        title = f"The {self.method} index, with {self.anchor} as 100, and its 90% band"
        blocks: list[Block] = [
            self.headline(),
            *self.notices,
            Table(title, self.periods.drop("date"), formats),
        ]
        if self.areas is not None:
            latest = self.areas.group_by("area", maintain_order=True).agg(
                pl.exclude("date", "sales").last(), pl.sum("sales")
            )
            blocks.append(Table("The latest index of each area", latest, formats))
        return blocks

    def figures(self) -> dict[str, "Figure"]:
        from comparand.charts import plots

        days, unit = self.periods["date"].to_list(), f"Index ({self.anchor} = 100)"
        curves = (self.periods[name].to_numpy() for name in ("index", "low", "high"))
        index, low, high = curves
        charts = {
            "index": plots.band(
                days, index, low, high, f"The {self.method} index and its 90% band", None, unit
            )
        }
        if self.areas is not None:
            largest = sorted(
                self.areas.partition_by("area"), key=lambda area: -area["sales"].sum()
            )[:8]
            series = {area["area"][0]: area["index"] for area in largest}
            charts["areas"] = plots.lines(days, series, "The busiest areas", None, unit)
        return charts


def price_index(
    sales: Source | Sales,
    *,
    method: Method = "hedonic",
    frequency: Frequency | None = None,
    anchor: Date | None = None,
    by: str | None = None,
    **options: Any,
) -> PriceIndex:
    """A quality-adjusted index, which is 100 at `anchor`: by default, the first period."""
    choose("method", method, Method)
    choose("frequency", frequency or "month", Frequency)
    sales = read_sales(sales, **options)
    sales = sales.take(sales.facts["date"].is_not_null().to_numpy())
    if sales.facts["date"].dt.truncate("1mo").n_unique() < 2:
        raise ComparandError(
            f"An index needs sales in several months, and {sales.source} has no such dates."
        )
    level, observations = _level(sales, method)
    span = np.ptp(sales.numbers("date"))
    is_monthly = (
        frequency == "month" if frequency else observations >= 12 * MONTHLY_FROM * span or span < 1
    )
    step, middle, pattern = ("1mo", "14d", "%Y-%m") if is_monthly else ("1q", "45d", "%Y-Q%q")
    starts = sales.facts["date"].dt.truncate(step)
    calendar = pl.select(start=pl.date_range(pl.lit(starts).min(), pl.lit(starts).max(), step))
    calendar = calendar.with_columns(
        period=pl.col("start").dt.strftime(pattern), date=pl.col("start").dt.offset_by(middle)
    )
    base = 0
    if anchor is not None:
        named = pl.Series([dates.stated(anchor, option("anchor"))]).dt.strftime(pattern)[0]
        if (found := calendar["period"].index_of(named)) is None:
            raise ComparandError(
                f"{option('anchor')} must be from {calendar['period'][0]} to {calendar['period'][-1]}."
            )
        base = found

    def table(part: Sales, level: Level) -> pl.DataFrame:
        years = part.numbers("date")
        times = np.clip(
            calendar["date"].to_physical().to_numpy() / DAYS_PER_YEAR, years.min(), years.max()
        )
        change, variance = level.since(times[base], times)
        reach = 1.645 * np.sqrt(variance)
        counts = part.facts.group_by(start=pl.col("date").dt.truncate(step)).len("sales")
        figures = {
            name: 100 * np.exp(change + side * reach)
            for name, side in (("index", 0), ("low", -1), ("high", 1))
        }
        joined = calendar.with_columns(**figures).join(
            counts, "start", "left", maintain_order="left"
        )
        return joined.drop("start").with_columns(pl.col("sales").fill_null(0))

    areas, thin = [], []
    if by is not None:
        labels = as_text(sales.table[require(by, sales.table.columns, sales.source)])
        for place, name in enumerate(labels.drop_nulls().value_counts(sort=True).to_series()):
            part = sales.take((labels == name).fill_null(False).to_numpy())
            try:
                own = _level(part, method)[0] if place < MOST_AREAS else None
            except ComparandError:
                own = None
            if own is None:
                thin.append(name)
            else:
                areas.append(table(part, own).select(pl.lit(name).alias("area"), pl.all()))
    notices = (f"Too few sales for an index of their own: {listing(thin)}.",) if thin else ()
    by_area = pl.concat(areas).sort("area", "date") if areas else None
    return PriceIndex(
        table(sales, level), by_area, method, calendar["period"][base], notices, sales.paths
    )


def _level(sales: Sales, method: Method) -> tuple[Level, int]:
    if len(sales) < FEWEST_SALES:
        raise ComparandError(
            f"An index needs {FEWEST_SALES} dated sales, and {sales.source} has {len(sales)}."
        )
    if method == "hedonic":
        return fit_level(sales)[0], len(sales)
    pairs = resales(parcels_of(sales), years_of(sales), sales.numbers("price"))
    if len(pairs) < FEWEST_PAIRS:
        raise ComparandError(
            f"{sales.source} has {count(len(pairs), 'resale')}, and a repeat-sales index needs {FEWEST_PAIRS}. "
            f"Name the parcel column with {option('id')}, or use {option('method', 'hedonic')}."
        )
    return repeat_sales_level(pairs)[0], len(pairs)
