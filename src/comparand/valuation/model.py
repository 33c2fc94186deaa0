"""The fitted valuation model: valuing homes, explaining a value and saving."""

import datetime
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import polars as pl

from comparand import geo, progress
from comparand.arrays import Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.errors import ComparandError
from comparand.layout import Layout
from comparand.reading import Source
from comparand.results import Block, Result, Table, figure, plain
from comparand.sales import DAYS_PER_YEAR, Homes
from comparand.schema import Stored
from comparand.stats.accuracy import Accuracy
from comparand.text import count
from comparand.valuation.comparables.weights import Match
from comparand.valuation.engine import Engine
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.encoding import Encoded, Encoder
from comparand.valuation.inputs.parcels import ParcelIndex
from comparand.valuation.inputs.request import Request, make_request
from comparand.valuation.inputs.training_set import TrainingSet
from comparand.valuation.outputs.equity import Equity
from comparand.valuation.outputs.grid import CORRECTION, DATE, EQUITY, Grid
from comparand.valuation.outputs.intervals import Intervals
from comparand.valuation.outputs.notes import LEANED_ON, Limits, remark
from comparand.valuation.outputs.values import Values
from comparand.valuation.storage import archive
from comparand.writing import PathLike, whole_file

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

CHUNK = 4096
RETROSPECTIVE = "retrospective: uses later sales too"


@dataclass(frozen=True)
class _Valued:
    table: pl.DataFrame
    encoded: Encoded
    match: Match
    shifts: Floats
    """What equity added to each log value."""


@dataclass(frozen=True, repr=False, eq=False)
class Model(Result):
    title = "The model"

    training_set: Annotated[TrainingSet, Stored("training_set")]
    encoder: Annotated[Encoder, Stored("encoder")]
    parcel_index: Annotated[ParcelIndex, Stored("parcel_index")]
    parcel_folds: Annotated[Ints, Stored("parcel_folds", "parcel")]
    engine: Annotated[Engine, Stored("engine")]
    centre: Annotated[float, Stored("centre")]
    """The sales' median log price."""
    intervals: Annotated[Intervals, Stored("intervals")]
    equity: Annotated[Equity, Stored("equity")]
    limits: Annotated[Limits, Stored("limits")]
    held_out: Annotated[pl.DataFrame, Stored("held_out")]
    """Each sale's `year`, its `held_out_value` and whether its price is `unusual`."""
    accuracy: Annotated[Accuracy, Stored("accuracy")]
    """Of those values."""
    inputs: tuple[Path, ...] = ()

    @property
    def layout(self) -> Layout:
        return self.training_set.layout

    @property
    def attributes(self) -> pl.DataFrame:
        return self.training_set.attributes

    @cached_property
    def facts(self) -> pl.DataFrame:
        return self.training_set.facts.drop("id_key").hstack(self.held_out)

    def value(self, homes: Source | Homes, **options: Any) -> Values:
        """A value and a range for every row. `options` are those of `Terms` and `Reading`."""
        request = self._request(homes, options)
        parts, tables = blocks(len(request.homes), CHUNK), []
        # The first part runs alone, since it lays out the search for the others.
        for batch in [slice(0, 1), *blocks(len(parts), 32, start=1)]:
            progress.report("Valuing the homes", batch.start / len(parts))
            tables += in_parallel(lambda part: self._value_part(request, part).table, parts[batch])
        inputs = (*request.homes.paths, *self.inputs)
        positions = request.homes.facts.select("latitude", "longitude")
        table = pl.concat(tables)
        return Values(table, request.terms.level, request.as_of, request.notices, inputs, positions)

    def explain(self, homes: Source | Homes, row: int = 1, **options: Any) -> Grid:
        """The comparables grid of one home. Rows count from 1; `options` are those of `value`."""
        request = self._request(homes, options)
        rows, source = request.homes.facts["row"], request.homes.source
        place = rows.index_of(row)
        if place is None:
            raise ComparandError(f"{source} has no row {row}: its rows run from 1 to {rows[-1]:,}.")
        valued = self._value_part(request, slice(place, place + 1))
        home = valued.table.row(0, named=True)
        if home["value"] is None:
            raise ComparandError(f"Row {row} of {source} has no value: {home['note']}.")
        home |= request.homes.facts.select("area", "latitude", "longitude").row(place, named=True)
        home["attributes"] = {name: request.homes.table[name][place] for name in self.encoder.names}
        date = self.last_date and (request.dates[place] or self.last_date)
        weights, neighbours = valued.match.weights[0].astype(float), valued.match.neighbours[0]
        weights, neighbours = weights[neighbours >= 0], neighbours[neighbours >= 0]
        sales = self.facts[neighbours].select(
            "row", "id", "price", "date", "area", "latitude", "longitude",
            own=self.parcel_index.parcels[neighbours] == valued.encoded.parcels[0],
        )  # fmt: skip
        origin = (home["latitude"] or np.nan, home["longitude"] or np.nan)
        distances = geo.distance_km(
            sales["latitude"].to_numpy(), sales["longitude"].to_numpy(), origin
        )
        sales = sales.with_columns(distance_km=pl.Series(distances).fill_nan(None))
        adjustments, notices = self._adjustments(valued, neighbours), request.notices
        if (column := self.encoder.area) is not None and home["area"] is None:
            guess = self.encoder.numbers[column].value_of(valued.encoded.numbers[0, column])
            notices += (f"Its area is not known, and is estimated at {figure(guess)}.",)
        return Grid.build(
            home,
            request.terms.level,
            date,
            sales,
            weights,
            adjustments,
            valued.shifts[0],
            notices,
        )

    def save(self, path: PathLike) -> None:
        """Write the model file. It holds the sales, which are the comparables."""
        with whole_file(path, self.inputs) as scratch:
            archive.save(self, scratch)

    @property
    def last_date(self) -> datetime.date | None:
        return _as_date(self.limits.last_year) if self.limits.has_dates else None

    @property
    def unusual(self) -> pl.DataFrame:
        """The sales whose prices are far from the model's expectation, and so count for little."""
        sales = self.facts.filter("unusual")
        return sales.select("row", "id", "date", "price", expected="held_out_value")

    def equity_shifts(self, values: Floats, years: Floats) -> Floats:
        """What `equity=1` adds to the log of each value. Years count from 1970."""
        when, folds = (
            np.nan_to_num(years, nan=self.limits.last_year),
            np.full(len(years), ALL_FOLDS),
        )
        return self.equity.shifts(
            np.log(values) - self.engine.kriging.additive.index.at(when, folds)
        )

    def drivers(self) -> pl.DataFrame:
        """How much each attribute typically moves the price between neighbouring homes."""
        effects = np.expm1(self.engine.kriging.additive.importance)
        table = pl.DataFrame({"attribute": self.encoder.names, "typical effect": effects})
        return table.sort("typical effect", descending=True, maintain_order=True)

    def to_dict(self) -> dict[str, Any]:
        return {
            "sales": len(self.facts),
            "last_date": plain(self.last_date),
            "features": self.encoder.names,
            "accuracy": asdict(self.accuracy),
            "unusual": len(self.unusual),
        }

    def sentences(self) -> list[str]:
        lines = [
            f"Fitted on {count(len(self.facts), 'sale')}. When each is valued without its own price, "
            + self.accuracy.sentence()
        ]
        if len(self.unusual):
            lines.append(f"Gave little weight to {count(len(self.unusual), 'unusual price')}.")
        return lines

    def summary(self) -> list[Block]:
        title, formats = "What sets a home apart from its neighbours", {"typical effect": "±{:.1%}"}
        drivers = [Table(title, self.drivers().head(6), formats)] if self.encoder.names else []
        return [*self.sentences(), *drivers]

    def figures(self) -> dict[str, "Figure"]:
        from comparand.charts import maps, plots

        values, prices = (self.facts[name].to_numpy() for name in ("held_out_value", "price"))
        figures = {"accuracy": plots.against_prices(values, prices, "Each sale, valued without it")}
        errors = self.facts.select("latitude", "longitude", error=100 * (values / prices - 1))
        if len(placed := errors.drop_nulls()):
            title = "Value above or below price"
            figures["errors"] = maps.measure_map(placed, "error", title, signed=True)
        return figures

    def _request(self, homes: Source | Homes, options: dict[str, Any]) -> Request:
        importance = self.engine.kriging.additive.importance
        major = [
            n for n, size in zip(self.encoder.names, importance, strict=True) if size > LEANED_ON
        ]
        return make_request(homes, options, self.layout, self.last_date, major)

    def _value_part(self, request: Request, part: slice) -> _Valued:
        homes, limits, kriging = request.homes.take(part), self.limits, self.engine.kriging
        given = request.dates[part].to_physical().to_numpy() / DAYS_PER_YEAR
        years = np.where(np.isnan(given) | (not limits.has_dates), limits.last_year, given)
        encoded = self.encoder.encode(homes, years)
        parcels = self.parcel_index.find(homes, self.encoder, encoded.codes)
        folds = np.where(parcels < 0, ALL_FOLDS, self.parcel_folds[np.maximum(parcels, 0)])
        encoded = self.engine.complete(replace(encoded, parcels=parcels, folds=folds))
        own = self._own_sales(homes, parcels) if request.terms.own_sales else None
        estimate = self.engine.estimate(encoded, own)

        additive = kriging.additive
        remarks = remark(
            homes, encoded, estimate.distances, self.encoder, additive.covariance, limits
        )
        if limits.has_dates:
            remarks.note((years < limits.last_year) & (not request.terms.own_dates), RETROSPECTIVE)
            if request.dates.count():
                remarks.note(np.isnan(given), f"no date, so valued as of {self.last_date}")
        ahead = np.where(years >= limits.last_year, self.intervals.ahead, 1)
        unsure = additive.index_variance.at(years, np.zeros(len(years), int))
        logs = self.centre + estimate.log_values
        shifts = request.terms.equity * self.equity_shifts(np.exp(logs), years)
        scales = np.sqrt((ahead * estimate.scales) ** 2 + unsure + remarks.variance + shifts**2)
        logs, reach = logs + shifts, self.intervals.multiple(request.terms.level) * scales
        figures = {
            "value": rounded(np.exp(logs)),
            "low": rounded(np.exp(logs - reach)),
            "high": rounded(np.exp(logs + reach)),
            "fsd": np.round(100 * self.intervals.deviation(scales), 1),
            "confidence": np.round(100 * self.intervals.chance_within(0.1, scales), 1),
        }
        table = remarks.table(homes, figures, request.homes.has("id"))
        return _Valued(table, encoded, estimate.match, shifts)

    def _own_sales(self, homes: Homes, parcels: Ints) -> Ints | None:
        """The parcel's sales, less the one that the row itself records."""
        if parcels.max() < 0:
            return None
        own = self.engine.kriging.comparables.search.own_sales(parcels)
        sales = self.facts[np.maximum(own, 0).ravel()]
        prices, days = (
            sales[f].to_physical().to_numpy().reshape(own.shape) for f in ("price", "date")
        )
        day = homes.facts["date"].to_physical().to_numpy()[:, None]
        is_same = np.isclose(prices, homes.numbers("price")[:, None]) & ~(np.abs(days - day) > 0)
        return np.where(is_same, -1, own)

    def _adjustments(self, valued: _Valued, neighbours: Ints) -> dict[str, Floats]:
        additive = self.engine.kriging.additive
        sales = self.training_set.homes
        sales = replace(
            sales,
            facts=sales.facts[neighbours],
            table=sales.table[neighbours] if sales.table.width else sales.table,
        )
        encoded = self.encoder.encode(sales, self.facts["year"][neighbours].to_numpy())
        encoded = self.engine.complete(
            replace(encoded, parcels=self.parcel_index.parcels[neighbours])
        )
        encoded = encoded.in_fold(valued.encoded.folds[0])
        change = additive.effects(valued.encoded) - additive.effects(encoded)
        now = additive.price_level(valued.encoded)
        names = [
            f"{name} (attribute)" if name in (DATE, CORRECTION, EQUITY) else name
            for name in self.encoder.names
        ]
        by_attribute = dict(zip(names, change.T.astype(float), strict=True))
        return {DATE: now - additive.price_level(encoded), **by_attribute}


def rounded(money: Floats) -> Floats:
    """To whole units, or to six significant digits where that is finer."""
    unit = 10.0 ** np.maximum(5 - np.floor(np.log10(money)), 0)
    return np.asarray(np.round(money * unit) / unit)


def _as_date(year: float) -> datetime.date:
    return datetime.date(1970, 1, 1) + datetime.timedelta(round(year * DAYS_PER_YEAR))
