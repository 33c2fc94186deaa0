"""The fitted valuation model: valuing homes, explaining a value and saving."""

import datetime
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from comparand import progress
from comparand.arrays import Floats
from comparand.compute import blocks, in_parallel
from comparand.errors import ComparandError
from comparand.layout import Layout
from comparand.messages import option
from comparand.reading import Source
from comparand.results import Block, Result, Table, plain
from comparand.sales import Homes
from comparand.stats.accuracy import Accuracy
from comparand.text import count, listing
from comparand.valuation.comparables.column_checks import check_columns
from comparand.valuation.explaining import grid_of
from comparand.valuation.fitted import Fitted
from comparand.valuation.inputs.request import Request, make_request
from comparand.valuation.outputs.grid import Grid
from comparand.valuation.outputs.values import Values, with_carried
from comparand.valuation.storage import archive
from comparand.valuation.valuing import value_part
from comparand.writing import PathLike, whole_file

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

CHUNK = 4096


@dataclass(frozen=True, repr=False, eq=False)
class Model(Result):
    title = "The model"

    fitted: Fitted
    inputs: tuple[Path, ...] = ()
    notices: tuple[str, ...] = ()
    """What every user of this model should be told."""

    def value(self, homes: Source | Homes, **options: Any) -> Values:
        """A value and a range for every row. `options` are those of `Terms` and `HomesReading`."""
        request = self._request(homes, options)

        def value(part: slice) -> tuple[pl.DataFrame, int, int]:
            valued = value_part(self.fitted, request, part)
            return (
                valued.table,
                int((valued.parcels >= 0).sum()),
                int(valued.has_seen_its_price.sum()),
            )

        parts, found = blocks(len(request.homes), CHUNK), []
        # The first part runs alone, since it lays out the search for the others.
        for batch in [slice(0, 1), *blocks(len(parts), 32, start=1)]:
            progress.report("Valuing the homes", batch.start / len(parts))
            found += in_parallel(value, parts[batch])
        tables, matched, seen = zip(*found, strict=True)
        notices = (*request.notices, *request.notices_on_sold(sum(matched), sum(seen)))
        inputs = (*request.paths, *self.inputs)
        positions = request.homes.facts.select("latitude", "longitude")
        dates = request.dates.fill_null(self.last_date) if self.last_date else pl.lit(None, pl.Date)
        table = with_carried(pl.concat(tables).with_columns(as_of=dates), request.homes.carried)
        return Values(table, request.terms.level, request.as_of, notices, inputs, positions)

    def explain(self, homes: Source | Homes, row: int = 1, **options: Any) -> Grid:
        """The comparables grid of one home. Rows count from 1; `options` are those of `value`."""
        if options.get("carry"):
            raise ComparandError(f"{option('carry')} has no effect on a grid, only on values.")
        request = self._request(homes, options)
        rows, source = request.homes.facts["row"], request.homes.source
        place = rows.index_of(row)
        if place is None:
            raise ComparandError(f"{source} has no row {row}: its rows run from 1 to {rows[-1]:,}.")
        valued = value_part(self.fitted, request, slice(place, place + 1))
        if valued.table["value"][0] is None:
            raise ComparandError(f"Row {row} of {source} has no value: {valued.table['note'][0]}.")
        return grid_of(self.fitted, request, place, valued)

    def save(self, path: PathLike) -> None:
        """Write the model file. It holds the sales, which are the comparables."""
        with whole_file(path, self.inputs) as scratch:
            archive.save(self.fitted, scratch)

    @property
    def layout(self) -> Layout:
        return self.fitted.training_set.layout

    @property
    def recipe(self) -> str:
        """How the sales were read, as TOML. Empty for a model from before there were recipes."""
        return self.layout.recipe

    @property
    def accuracy(self) -> Accuracy:
        """On the sales, each valued by the fold that never saw it."""
        return self.fitted.accuracy

    @property
    def last_date(self) -> datetime.date | None:
        return self.fitted.last_date

    @cached_property
    def facts(self) -> pl.DataFrame:
        """The sales in the file's order, with `held_out_value` and whether each is `unusual`."""
        held_out = self.fitted.held_out.select("unusual", held_out_value="value")
        years = pl.Series("year", self.fitted.history.years)
        return (
            self.fitted.training_set.facts.drop("id_key", "words")
            .with_columns(years, *held_out)
            .sort("row")
        )

    @property
    def unusual(self) -> pl.DataFrame:
        """The sales whose prices are far from the model's expectation, and so count for little."""
        sales = self.facts.filter("unusual")
        return sales.select("row", "id", "date", "price", expected="held_out_value")

    @property
    def unused(self) -> list[str]:
        """The sales' attributes that were found to say nothing of the price."""
        names = filter(None, (*self.layout.features, self.layout.roles.description))
        return [name for name in names if name not in self.fitted.leans_on]

    def equity_shifts(self, values: Floats, years: Floats) -> Floats:
        """What `equity=1` adds to the log of each value. Years count from 1970."""
        return self.fitted.equity_shifts(np.log(values), years)

    def drivers(self) -> pl.DataFrame:
        """How much each attribute typically moves the price between neighbouring homes."""
        kriging = self.fitted.engine.kriging
        logs = np.r_[kriging.additive.importance, [text.variance**0.5 for text in kriging.texts]]
        names = pl.Series(
            [*self.fitted.encoder.names, *self.fitted.engine.text_names], dtype=pl.String
        )
        table = pl.DataFrame({"attribute": names, "typical effect": np.expm1(logs)})
        return table.sort("typical effect", descending=True, maintain_order=True)

    def to_dict(self) -> dict[str, Any]:
        return {
            "sales": len(self.facts),
            "last_date": plain(self.last_date),
            "features": [
                n for n in self.fitted.encoder.names if n not in self.fitted.encoder.sources
            ],
            "derived": [*self.fitted.encoder.sources, *self.fitted.engine.text_names],
            "unused": self.unused,
            "effort": self.fitted.training_set.effort,
            "seed": self.fitted.training_set.seed,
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
        if self.unused:
            lines.append(f"Left out what says nothing of the price: {listing(self.unused)}.")
        return [*lines, *self.notices]

    def summary(self) -> list[Block]:
        title, formats = "What sets a home apart from its neighbours", {"typical effect": "±{:.1%}"}
        drivers = (
            [Table(title, self.drivers().head(6), formats)] if self.fitted.encoder.names else []
        )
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
        fitted = self.fitted
        request = make_request(
            homes,
            options,
            self.layout,
            self.last_date,
            fitted.leans_on,
            fitted.levels,
            fitted.deriver.implied,
        )
        if not request.as_is:
            check_columns(
                request.homes,
                fitted.deriver,
                fitted.encoder,
                fitted.engine.kriging,
                fitted.training_set.attributes,
                fitted.parcel_index,
            )
        return replace(request, notices=(*self.notices, *request.notices))
