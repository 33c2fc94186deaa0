"""Reading named columns from a file that is not a sales file, such as an assessment roll."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import polars as pl

from comparand.layout import Column
from comparand.options import TableReading
from comparand.reading.formats.files import Source
from comparand.reading.headers import Synonyms, lookup, require
from comparand.reading.inference.roles import best_header
from comparand.reading.opening import open_table
from comparand.reading.parsing.columns import Profile
from comparand.reading.recipe import Recipe
from comparand.reading.screening.typed import Typed
from comparand.reading.vocabulary import Meaning

Kind = Literal["amount", "number", "date", "id", "text", "any"]


@dataclass(frozen=True)
class Sheet:
    profile: Profile
    recipe: Recipe
    wanted: pl.Series

    @classmethod
    def open(cls, source: Source, reading: TableReading) -> "Sheet":
        opened = open_table(source, reading)
        return cls(
            opened.profile, opened.recipe.within(opened.profile.raw.cells.columns), opened.wanted()
        )

    @property
    def source(self) -> str:
        return self.profile.raw.source

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.profile.raw.paths

    @property
    def headers(self) -> list[str]:
        return self.profile.raw.cells.columns

    def find(self, given: str | None, meaning: Meaning | Synonyms | str) -> str | None:
        """The header that the user gave, or else the one with that meaning or that sales role."""
        if given is not None:
            return require(given, self.headers, self.source)
        if not isinstance(meaning, str):
            return meaning.first(self.headers)
        if (stated := self.recipe.roles.get(meaning)) is not None:
            return lookup(stated, self.headers) if stated else None
        return best_header(self.profile, meaning, self.headers)

    def read(self, wanted: dict[str, tuple[str | None, Kind]]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The columns under their new names, all gaps where there is no header; and the bad cells."""
        columns = [
            replace(self._column(header, kind), name=name)
            for name, (header, kind) in wanted.items()
        ]
        typed = Typed.of(self.profile.raw, columns)
        repairs = typed.repairs()
        return typed.table.filter(self.wanted), repairs.filter(
            self.wanted.gather(repairs["row"] - 1)
        )

    def _column(self, header: str | None, kind: Kind) -> Column:
        if header is None or kind in ("id", "text"):
            return Column("", "number" if kind in ("amount", "any") else kind, header or "")
        if kind == "any":
            inferred = self.profile.infer(header)[0]
            return Column("", "text", header) if inferred.part else inferred
        return {
            "amount": self.profile.amount,
            "number": self.profile.number,
            "date": self.profile.date,
        }[kind](header)
