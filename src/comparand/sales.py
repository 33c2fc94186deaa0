"""Homes and sales as typed tables, with the record of how they were read."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats, Ints
from comparand.decisions import Decision, to_check
from comparand.layout import TEXTS, Column, Layout, Roles
from comparand.messages import Message, marked
from comparand.results import Block, Result, Table, figure, plain
from comparand.text import count, listing
from comparand.writing import PathLike, whole_file

DAYS_PER_YEAR = 365.25


@dataclass(frozen=True, repr=False, eq=False)
class Homes:
    source: str
    paths: tuple[Path, ...]
    layout: Layout
    facts: pl.DataFrame
    """Always `row`, `id`, `price`, `area`, `date`, `latitude`, `longitude`, `refusal`,
    `address` and `description`."""
    table: pl.DataFrame
    """The file's columns, typed, under their own headers."""
    repairs: pl.DataFrame
    """`row`, `column`, `value` and `reason` for each cell that was made missing."""
    absent: tuple[str, ...]
    """The layout's columns that the file lacks, and its address and description if it lacks those."""
    all_columns: tuple[Column, ...] = field(default=(), kw_only=True)
    """For a sales file, how each column of `table` was read."""
    omitted: pl.DataFrame = field(default_factory=pl.DataFrame, kw_only=True)
    """By name, for a column that only some rows have: true for the others. A blank is not omitted."""
    spare: tuple[str, ...] = field(default=(), kw_only=True)
    """For a homes file, the headers that are none of the layout's."""
    carried: pl.DataFrame = field(default_factory=pl.DataFrame, kw_only=True)
    """The columns to copy into the values, as they were written."""
    notices: tuple[str, ...] = field(default=(), kw_only=True)

    def __len__(self) -> int:
        return self.facts.height

    @property
    def roles(self) -> Roles:
        return self.layout.roles

    @property
    def attributes(self) -> pl.DataFrame:
        return self.table.select(self.table[name] for name in self.layout.features)

    def has(self, fact: str) -> bool:
        return self.facts[fact].null_count() < len(self)

    def lacks(self, name: str) -> Flags:
        """Whether each row is without the column, which is not the same as having it blank."""
        if self.omitted.width and name in self.omitted:
            return self.omitted[name].to_numpy()
        return np.full(len(self), name in self.absent)

    def numbers(self, fact: str) -> Floats:
        """One of the facts, with NaN for a gap. Dates are years since 1970."""
        column = self.facts[fact]
        return (
            column.to_physical().to_numpy() / DAYS_PER_YEAR if fact == "date" else column.to_numpy()
        )

    def with_attributes(self, names: Iterable[str]) -> Self:
        return replace(self, layout=replace(self.layout, features=tuple(names)))

    def unpriced(self) -> Self:
        return replace(self, facts=self.facts.with_columns(price=pl.lit(None, pl.Float64)))

    def take(self, rows: Flags | Ints | slice) -> Self:
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)
        if isinstance(rows, slice) and rows == slice(0, len(self)):
            return self
        frames = (self.table, self.omitted, self.carried)
        table, omitted, carried = (frame[rows] if frame.width else frame for frame in frames)
        return replace(self, facts=self.facts[rows], table=table, omitted=omitted, carried=carried)


@dataclass(frozen=True, repr=False, eq=False)
class Sales(Homes, Result):
    """The sales that passed screening."""

    title = "How the file was read"

    everyone: Homes
    """Every data row, the excluded ones too."""
    wanted: Flags
    """Whether each of those meets `where`."""
    excluded: pl.DataFrame
    """`row` and `reason`."""
    ignored: dict[str, str]
    """The columns kept out of the models, each with its reason."""
    protected: tuple[str, ...]
    """Those that are about people, which nothing may turn into a value."""
    publisher: str | None
    """Whose layout the file was recognised as."""
    decisions: tuple[Decision, ...]
    from_rows: Callable[[Ints], "Sales"]
    """Screens some positions of `everyone` afresh, as if the file held no others."""

    @property
    def recipe(self) -> str:
        """Every decision about the file, with its reason, as TOML."""
        return self.layout.recipe

    def save_recipe(self, path: PathLike) -> None:
        """Write the recipe, to edit and to pass back as `recipe`."""
        with whole_file(path, self.paths) as scratch:
            scratch.write_text(self.recipe, "utf-8")

    def to_dict(self) -> dict[str, Any]:
        facts = self.facts
        return {
            "rows": len(self.everyone),
            "kept": len(self),
            "roles": self._roles(),
            "features": list(self.layout.features),
            "types": {column.name: _type(column) for column in self.table},
            "ignored": {name: str(reason) for name, reason in self.ignored.items()},
            "excluded": dict(_tally(self.excluded, "reason").iter_rows()),
            "repaired": plain(_tally(self.repairs, "column", "reason")),
            "publisher": self.publisher,
            "check": [decision.sentence() for decision in to_check(self.decisions)],
            "notices": list(self.notices),
            "median_price": facts["price"].median(),
            "median_area": facts["area"].median(),
            "first_date": plain(facts["date"].min()),
            "last_date": plain(facts["date"].max()),
        }

    def brief(self) -> list[str]:
        """How the file was read, in a few lines."""
        roles = {role: header for role, header in self._roles().items() if header}
        found = ", ".join(f"{role.replace('_', ' ')}: {header}" for role, header in roles.items())
        lines = [
            f"Read {count(len(self.everyone), 'row')} of {self.source} and kept "
            f"{count(len(self), 'sale')}, with {count(len(self.layout.features), 'attribute')} "
            f"({found})."
        ]
        lines += [Message(f"Check: {marked(d.sentence())}") for d in to_check(self.decisions)]
        if self.publisher:
            lines.append(f"Recognised the layout of {self.publisher}.")
        wanted = {"area": "area", "date": "dates", "latitude": "coordinates"}
        if lacking := [name for fact, name in wanted.items() if not self.has(fact)]:
            lines.append(
                f"Not found: {listing(lacking)}. {'Each' if lacking[1:] else 'That'} would improve the result."
            )
        if self.excluded.height:
            reasons = _tally(self.excluded, "reason").iter_rows()
            lines.append(f"Excluded: {'; '.join(f'{why} ({rows:,})' for why, rows in reasons)}.")
        if self.repairs.height:
            columns = listing(self.repairs["column"].unique(maintain_order=True).to_list(), 3)
            lines.append(f"Made {count(self.repairs.height, 'bad cell')} missing, in {columns}.")
        if self.ignored:
            lines.append(f"Left out of the models: {listing(list(self.ignored))}.")
        return [*lines, *self.notices]

    def summary(self) -> list[Block]:
        facts = self.to_dict()
        span = f"The median price is {figure(facts['median_price'])}"
        if facts["median_area"]:
            span += f" and the median area {figure(facts['median_area'])}"
        if facts["first_date"]:
            span += f". The sales run from {facts['first_date']} to {facts['last_date']}"
        blocks: list[Block] = [*self.brief(), span + ".", Table("Columns", self.columns())]
        if self.excluded.height:
            blocks.append(Table("Excluded rows", _examples(self.excluded, "reason")))
        if self.repairs.height:
            blocks.append(Table("Cells made missing", _examples(self.repairs, "column", "reason")))
        return blocks

    def layout_with(self, names: Iterable[str | None]) -> Layout:
        """The layout with these columns too, even if they are left out of the models."""
        wanted = set(names)
        extra = [c for c in self.all_columns if c.name in wanted and c not in self.layout.columns]
        return replace(self.layout, columns=(*self.layout.columns, *extra))

    def asked_for(self) -> Homes:
        """Every row that meets `where`, the excluded ones too."""
        return self.everyone if self.wanted.all() else self.everyone.take(self.wanted)

    def exclusions(self) -> pl.DataFrame:
        """Each excluded row with its reason, and enough of the row to recognise it."""
        facts = self.everyone.facts.select("row", "id", "date", "price", "area")
        return self.excluded.join(facts, on="row", maintain_order="left")

    def columns(self) -> pl.DataFrame:
        """Each column's type, its share of gaps, and its use."""
        uses = dict.fromkeys(self.layout.features, "attribute")
        uses |= {name: f"left out: {reason}" for name, reason in self.ignored.items()}
        roles = {role: header for role, header in self._roles().items() if role not in TEXTS}
        uses |= {header: role.replace("_", " ") for role, header in roles.items() if header}
        for role in TEXTS:
            parts = self.layout.headers_of(role)
            for name in (c.name for c in self.all_columns if c.header in parts):
                uses[name] = f"{uses[name]} and {role}" if name in uses else role
        rows = [
            (column.name, _type(column), column.null_count(), uses.get(column.name, ""))
            for column in self.table
        ]
        return pl.DataFrame(rows, ["column", "type", "blank", "use"], orient="row")

    def _roles(self) -> dict[str, str | None]:
        roles = asdict(self.roles)
        roles["date"] = roles["date"] or roles["year"]
        del roles["year"]
        always = ("price", "area", "date", "latitude", "longitude", "id")
        return {role: header for role, header in roles.items() if header or role in always}


def _type(column: pl.Series) -> str:
    return "number" if column.dtype.is_numeric() else "date" if column.dtype == pl.Date else "text"


def _tally(log: pl.DataFrame, *keys: str) -> pl.DataFrame:
    counts = log.group_by(keys, maintain_order=True).len("rows")
    return counts.sort("rows", descending=True, maintain_order=True)


def _examples(log: pl.DataFrame, *keys: str) -> pl.DataFrame:
    first = pl.col("row").head(4).cast(pl.String).str.join(", ").alias("first rows")
    return log.group_by(keys, maintain_order=True).agg(pl.len().alias("rows"), first)
