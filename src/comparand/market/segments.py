"""Market segments by k-means."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from comparand.arrays import Floats, Ints
from comparand.compute import in_parallel
from comparand.errors import ComparandError
from comparand.hedonics.formula import Factor
from comparand.hedonics.variables import DISTANCE, Variables
from comparand.messages import option
from comparand.options import HomesReading, names, only
from comparand.reading import Source, as_homes, read_sales, vocabulary
from comparand.reading.places import centre_of
from comparand.results import Block, Result, Table, plain
from comparand.sales import Homes, Sales
from comparand.stats.kmeans import elbow, kmeans, silhouette
from comparand.text import count, listing

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

SWEEP, MOST_SEGMENTS = 10, 50
TIERS = ("economical", "comfortable", "high-end")
NOTABLE = 0.4
"""Standard deviations from the market's mean, beyond which a trait names a segment."""


@dataclass(frozen=True)
class Scale:
    """Z-scores, with strays such as wrongly geocoded homes held at the edge of the rest."""

    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats

    @classmethod
    def fit(cls, values: Floats) -> "Scale":
        low, high = np.quantile(values[:: 1 + len(values) // 50_000], [0.02, 0.98], axis=0)
        reach = np.where(high > low, 4 * (high - low), np.inf)
        usual = np.where((values < low - reach) | (values > high + reach), np.nan, values)
        low, high = np.nanmin(usual, axis=0), np.nanmax(usual, axis=0)
        held = np.clip(values, low, high)
        # A rare flag would otherwise score so high that its few homes made a segment.
        least = np.where(np.isinf(reach), (high - low) / 3, 0)
        return cls(low, high, held.mean(axis=0), np.maximum(held.std(axis=0), least))

    def __call__(self, values: Floats) -> Floats:
        return np.asarray((np.clip(values, self.low, self.high) - self.mean) / self.deviation)


@dataclass(frozen=True, repr=False, eq=False)
class Segments(Result):
    title = "Market segments"

    sales: Sales
    variables: Variables
    columns: tuple[str, ...]
    scale: Scale
    centres: Floats
    """In z-scores, from the cheapest segment to the dearest."""
    names: tuple[str, ...]
    inertia: float
    silhouette: float | None
    elbow: pl.DataFrame
    notices: tuple[str, ...]

    @property
    def k(self) -> int:
        return len(self.names)

    @cached_property
    def homes(self) -> pl.DataFrame:
        """Each sale's `segment`."""
        return self.assign(self.sales)

    def assign(self, homes: Source | Homes, **options: Any) -> pl.DataFrame:
        """The nearest segment on the columns that each home has."""
        needed = [header for name in self.columns if (header := self.variables.header(name))]
        homes = as_homes(homes, self.sales.layout_with(needed), only(HomesReading, options))
        labels = _nearest(
            self.scale(_values(Variables(homes, self.variables.centre, self.sales), self.columns)),
            self.centres,
        )
        segment = pl.Series("segment", [*self.names, None], pl.String)[labels]
        return homes.facts.select("row", *["id"] * homes.has("id"), segment)

    @cached_property
    def profiles(self) -> pl.DataFrame:
        table = pl.DataFrame(
            _values(self.variables, self.columns),
            list(self.columns),
            orient="row",
            nan_to_null=True,
        )
        frame = pl.DataFrame(
            {
                "name": self.homes["segment"],
                "means": table.to_struct(),
                "price": self.sales.facts["price"],
            }
        )
        means = pl.struct(pl.col("means").struct.unnest().mean()).alias("means")
        found = frame.group_by("name").agg(
            size=pl.len(), share=pl.len() / len(frame), median_price=pl.median("price"), means=means
        )
        return pl.DataFrame({"name": self.names}).join(found, "name", maintain_order="left")

    def to_dict(self) -> dict[str, Any]:
        found = {
            name: getattr(self, name)
            for name in ("k", "inertia", "silhouette", "elbow", "columns", "notices")
        }
        return dict(plain({**found, "segments": self.profiles}))

    def headline(self) -> str:
        largest = self.profiles.sort("size", descending=True).row(0, named=True)
        return (
            f"The market falls into {count(self.k, 'segment')}. "
            + f"The largest, with {largest['share']:.0%} of sales, is: {largest['name']}."
        )

    def summary(self) -> list[Block]:
        quality = f"They were found on {listing(self.columns, 12)}."
        if self.silhouette is not None:
            verdict = "well apart" if self.silhouette > 0.5 else "bands of one continuous market"
            quality += f" The silhouette is {self.silhouette:.2f}, so they are {verdict}."
        means = self.profiles["means"].struct.unnest().select(pl.all().name.prefix("mean "))
        table = self.profiles.drop("means").rename(
            {"name": "segment", "median_price": "median price"}
        )
        return [
            self.headline(),
            quality,
            *self.notices,
            Table("", table.hstack(means[:, :5]), {"share": "{:.0%}"}),
        ]

    def figures(self) -> dict[str, "Figure"]:
        from comparand.charts import maps, plots

        curve = plots.lines(
            self.elbow["k"], {"": self.elbow["inertia"]}, "The elbow curve", "Segments", "Inertia"
        )
        curve.add_vline(self.k, line={"dash": "dash", "width": 1, "color": "grey"})
        placed = self.sales.facts.select(
            "latitude", "longitude", self.homes["segment"]
        ).drop_nulls()
        chart = (
            {"map": maps.category_map(placed, "segment", self.names, "Where the segments are")}
            if len(placed)
            else {}
        )
        return {"elbow": curve, **chart}


def segment(
    sales: Source | Sales,
    *,
    on: Sequence[str] = (),
    k: int | None = None,
    centre: str | None = None,
    seed: int = 0,
    **options: Any,
) -> Segments:
    """Cluster the sales, by default on area, distance to the centre and unit price."""
    sales = read_sales(sales, **options)
    variables = Variables(sales, centre_of(sales, centre))
    usual = [
        *["area"] * sales.has("area"),
        *[DISTANCE] * sales.has("latitude"),
        "unit_price" if sales.has("area") else "price",
    ]
    columns = tuple(dict.fromkeys(names(on, sales.table.columns) or usual))
    if texts := [name for name in columns if variables.is_text(Factor.of(name))]:
        raise ComparandError(
            f"Segments need numbers, and {listing(texts)} holds text. Score it with {option('scores')}."
        )
    values = _values(variables, columns)
    complete = ~np.isnan(values).any(axis=1)
    distinct = len(np.unique(values[complete][:5000], axis=0))
    if distinct < 2 or not 1 <= (1 if k is None else k) <= min(distinct, MOST_SEGMENTS):
        raise ComparandError(
            f"{sales.source} has {count(distinct, 'distinct complete row')} on {listing(columns)}. "
            f"Segments need at least 2, and {option('k')} must be "
            f"from 1 to {min(distinct, MOST_SEGMENTS)}."
        )
    scale = Scale.fit(values[complete])
    if flat := [
        name for name, spread in zip(columns, scale.deviation, strict=True) if spread < 1e-12
    ]:
        raise ComparandError(f"{listing(flat)} does not vary, so it cannot tell segments apart.")
    points = scale(values[complete])
    sweep = sorted({*range(1, min(SWEEP, max(distinct // 3, 2)) + 1), k or 1})
    runs = dict(
        zip(sweep, in_parallel(lambda size: kmeans(points, size, seed), sweep), strict=True)
    )
    inertias = np.array([run.inertia for run in runs.values()])
    best = runs[k or elbow(inertias)]

    prices = sales.numbers("price")[complete]
    used = np.unique(best.labels)
    centres = best.centres[
        used[np.argsort([np.median(prices[best.labels == label]) for label in used])]
    ]
    notices = []
    if partial := int((~complete).sum()):
        notices.append(
            f"{count(partial, 'sale')} with gaps went to the nearest segment on what is known."
        )
    if strays := int(((values < scale.low) | (values > scale.high)).any(axis=1).sum()):
        notices.append(
            f"{count(strays, 'sale')} far from all others counted as if at the edge of the market."
        )
    curve, width = (
        pl.DataFrame({"k": sweep, "inertia": inertias}),
        silhouette(points, best.labels, seed),
    )
    return Segments(
        sales,
        variables,
        columns,
        scale,
        centres,
        _names(centres, columns),
        best.inertia,
        width,
        curve,
        tuple(notices),
    )


def _values(variables: Variables, columns: Sequence[str]) -> Floats:
    return np.column_stack([variables.numbers(Factor.of(name)) for name in columns])


def _nearest(points: Floats, centres: Floats) -> Ints:
    """One past the last centre for a row with nothing known."""
    known = ~np.isnan(points)
    labels = (known @ (centres**2).T - 2 * np.nan_to_num(points) @ centres.T).argmin(axis=1)
    return np.where(known.any(axis=1), labels, len(centres))


def _words(name: str) -> tuple[str, str]:
    if vocabulary.ROLES["price"].matches(name) or vocabulary.ROLES["unit_price"].matches(name):
        return "cheap", "dear"
    if vocabulary.ROLES["area"].matches(name):
        return "small", "large"
    return (
        ("central", "outlying")
        if name.lower() in ("distance", DISTANCE)
        else (f"low {name}", f"high {name}")
    )


def _names(centres: Floats, columns: Sequence[str]) -> tuple[str, ...]:
    words = [_words(name) for name in columns]
    is_tiered = len(centres) == len(TIERS) and any(
        map(vocabulary.ROLES["price"].matches, set(columns) - {"unit_price"})
    )
    found: list[str] = []
    for place, centre in enumerate(centres):
        notable = [k for k in np.argsort(-np.abs(centre)) if abs(centre[k]) > NOTABLE]
        traits = list(
            dict.fromkeys(
                "very " * int(abs(centre[k]) > 2) + words[k][int(centre[k] > 0)] for k in notable
            )
        )
        name = ", ".join(traits[:3]) or "typical"
        name = f"{TIERS[place]} ({name})" if is_tiered else name
        found.append(f"{name} ({place + 1})" if name in found else name)
    return tuple(found)
