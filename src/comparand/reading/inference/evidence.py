"""A typed table whose roles are known, as evidence about its rows and its other columns."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from comparand.arrays import Flags, Ints
from comparand.layout import Column, Roles
from comparand.reading import vocabulary
from comparand.reading.parsing.columns import Profile
from comparand.reading.parsing.labels import as_text

SAMPLE_SIZE = 2000


@dataclass(frozen=True)
class Evidence:
    profile: Profile
    roles: Roles
    columns: list[Column]
    table: pl.DataFrame
    facts: pl.DataFrame
    wanted: Flags
    """The rows that the user has not ruled out."""

    @cached_property
    def spare(self) -> list[Column]:
        """The columns that play no role."""
        playing = set(asdict(self.roles).values())
        spare = (column for column in self.columns if column.name not in playing)
        return [replace(column, kind="number") if column.scores else column for column in spare]

    @cached_property
    def _sampled(self) -> Ints:
        rows = np.flatnonzero(self.wanted)
        return rows[:: 1 + len(rows) // SAMPLE_SIZE]

    @cached_property
    def sample(self) -> pl.DataFrame:
        return self.table[self._sampled]

    @cached_property
    def sample_rates(self) -> pl.Series:
        """The sample's prices per area, where a missing area is the usual one."""
        area = pl.col("area").fill_null(pl.median("area")).fill_null(1)
        return (
            self.facts.select("price", "area")[self._sampled]
            .select(pl.col("price") / area)
            .to_series()
        )

    @cached_property
    def _levels(self) -> dict[str, int]:
        return self.sample.select(pl.all().n_unique()).row(0, named=True)

    def levels(self, column: Column) -> int:
        """How many distinct values the sample has."""
        return self._levels[column.name]

    def labels(self, column: Column) -> pl.Series:
        """Its cells as text, in one spelling each."""
        if column.kind == "text":
            return self.table[column.name]
        return as_text(self.profile.raw.cells[column.header]).str.strip_chars().replace("", None)

    def any_positive(self, meaning: vocabulary.Meaning) -> pl.Series | None:
        """Whether each row has a positive number under such a header. None if there is no such column."""
        names = [c.name for c in self.spare if c.kind == "number" and meaning.matches(c.name)]
        if not names:
            return None
        return self.table.select(pl.any_horizontal(pl.col(names) > 0).fill_null(False)).to_series()
