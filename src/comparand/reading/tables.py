"""Reading named columns from a file that is not a sales file, such as an assessment roll."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import polars as pl

from comparand.layout import Column
from comparand.options import Reading
from comparand.reading import vocabulary
from comparand.reading.formats.files import Source, read_raw
from comparand.reading.headers import Synonyms, require
from comparand.reading.inference.roles import best_header
from comparand.reading.parsing.columns import Profile
from comparand.reading.screening.assembly import Typed

Kind = Literal["amount", "number", "date", "id", "text", "any"]


@dataclass(frozen=True)
class Sheet:
    profile: Profile

    @classmethod
    def open(cls, source: Source, reading: Reading) -> "Sheet":
        return cls(Profile(read_raw(source, reading), reading))

    @property
    def source(self) -> str:
        return self.profile.raw.source

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.profile.raw.paths

    @property
    def headers(self) -> list[str]:
        return self.profile.raw.cells.columns

    def find(self, given: str | None, meaning: Synonyms | str) -> str | None:
        """The header that the user gave, or else the one with that meaning or that sales role."""
        if given is not None:
            return require(given, self.headers, self.source)
        if isinstance(meaning, Synonyms):
            return meaning.first(self.headers)
        assert meaning in vocabulary.ROLES
        return best_header(self.profile, meaning, self.headers)

    def read(self, wanted: dict[str, tuple[str | None, Kind]]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The columns under their new names, all gaps where there is no header; and the bad cells."""
        columns = [
            replace(self._column(header, kind), name=name)
            for name, (header, kind) in wanted.items()
        ]
        typed = Typed.of(self.profile.raw, columns)
        return typed.table, typed.repairs()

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
