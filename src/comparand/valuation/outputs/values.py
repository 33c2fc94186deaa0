"""The result of valuing homes."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.results import Block, Result, Table, figure, plain
from comparand.text import count
from comparand.writing import write_table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Values(Result):
    title = "Values"

    table: pl.DataFrame
    """One row per home, in order: `row`, `id`, `value`, `low`, `high`, `fsd`, `confidence`, `note`,
    `as_of`, and then any carried columns."""
    level: float
    as_of: str
    """The date of the values, in words."""
    notices: tuple[str, ...]
    inputs: tuple[Path, ...]
    positions: pl.DataFrame

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> pl.Series:
        return self.table[column]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.csv`, `.xlsx` or `.parquet` file."""
        write_table(self.table, path, self.inputs)

    def facts(self) -> dict[str, Any]:
        """Everything in `to_dict` but the rows."""
        return {
            "rows": len(self),
            "valued": self.table["value"].count(),
            "median_value": self.table["value"].median(),
            "as_of": self.as_of,
            "level": self.level,
            "notices": list(self.notices),
        }

    def to_dict(self) -> dict[str, Any]:
        return {**self.facts(), "values": plain(self.table)}

    def sentences(self) -> list[str]:
        facts = self.facts()
        line = f"Valued {facts['valued']:,} of {count(len(self), 'home')} as of {self.as_of}."
        if facts["valued"]:
            below, above = self.table.select(
                (pl.col("low", "high") / pl.col("value")).median()
            ).row(0)
            line += (
                f" The median value is {figure(facts['median_value'])}, and the typical {100 * self.level:g}% "
                f"range runs from {1 - below:.0%} below the value to {above - 1:.0%} above."
            )
        lines = [line, *self.notices]
        if noted := self.table["note"].count():
            commonest = self.table["note"].drop_nulls().mode().sort()[0]
            lines.append(f"Notes on {count(noted, 'row')}; the commonest is: {commonest}.")
        return lines

    def summary(self) -> list[Block]:
        title = "The first homes" if len(self) > 5 else "Values"
        formats = {"row": "{}", "FSD": "{:.1f}%", "confidence": "{:.0f}%"}
        shown = self.table.head(5).drop("as_of").rename({"fsd": "FSD"})
        shown = shown if shown["note"].count() else shown.drop("note")
        return [*self.sentences(), Table(title, shown, formats)]

    def figures(self) -> dict[str, "Figure"]:
        from comparand.charts import maps, plots

        placed = self.positions.with_columns(self.table["value"]).drop_nulls()
        if len(placed):
            return {"map": maps.measure_map(placed, "value", "Value of each home")}
        values = self.table["value"].drop_nulls().to_numpy()
        return {"spread": plots.histogram(values, "Values", "Value")} if len(values) else {}


def with_carried(values: pl.DataFrame, carried: pl.DataFrame) -> pl.DataFrame:
    """Text becomes numbers only where nothing, such as a leading zero, is lost by it."""
    for column in carried:
        if column.dtype == pl.String:
            typed = (column.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
            is_short = (column.str.len_chars() < 16).all()
            column = next(
                (c for c in typed if is_short and c.cast(pl.String).equals(column)), column
            )
        name = f"{column.name} (carried)" if column.name in values else column.name
        values = values.with_columns(column.alias(name))
    return values


def rounded(money: Floats) -> Floats:
    """To whole units, or to six significant digits where that is finer."""
    unit = 10.0 ** np.maximum(5 - np.floor(np.log10(money)), 0)
    return np.asarray(np.round(money * unit) / unit)
