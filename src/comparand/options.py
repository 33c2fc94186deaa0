"""What a user can say about how a file is read, and on what terms homes are valued."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from comparand.errors import ComparandError

Date = str | datetime.date


@dataclass(frozen=True, kw_only=True)
class Reading:
    price: str | None = None
    """The column of total prices."""
    unit_price: str | None = None
    """The column of prices per unit of area."""
    area: str | None = None
    """The column of living areas."""
    date: str | None = None
    """The column of sale dates."""
    latitude: str | None = None
    """The column of latitudes, or of northings with --crs."""
    longitude: str | None = None
    """The column of longitudes, or of eastings with --crs."""
    id: str | None = None
    """The column that identifies a home or parcel."""
    ignore: Sequence[str] = ()
    """Columns to leave out."""
    keep: Sequence[str] = ()
    """Columns to use although they would be left out."""
    keep_rows: Sequence[int | str] = ()
    """Rows to use although screening would exclude them."""
    drop_rows: Sequence[int | str] = ()
    """Rows to exclude, as in 7,12,20-25."""
    as_is: bool = False
    """Use every row and value as written: no screening and no repairs."""
    columns: Sequence[str] = ()
    """The headers, for a file that has none."""
    sheet: str | None = None
    """The sheet of a workbook. By default, the largest."""
    encoding: str | None = None
    """The text encoding, such as cp1251 or shift_jis."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the file leaves it open."""
    date_order: Literal["day-first", "month-first"] | None = None
    """How to read 01/02/2024, where the file leaves it open."""
    crs: str | None = None
    """The coordinate system of projected x and y columns, such as EPSG:2263."""
    scores: str | None = None
    """Turn categories into numbers: 'guangzhou', or a file with column, value and score."""


@dataclass(frozen=True, kw_only=True)
class Terms:
    as_of: str | datetime.date | None = None
    """The date of the values. By default, that of the latest sale."""
    as_of_column: str | None = None
    """The column that holds each home's date of value."""
    own_dates: bool = False
    """Value each row at its own date of sale."""
    level: float = 0.9
    """The share of prices that the ranges should hold."""
    own_sales: bool = False
    """Let a parcel's own sales be among its comparables."""

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise ComparandError(f"--level {self.level:g} must be between 0 and 1, such as 0.9.")
        if (self.as_of is not None) + (self.as_of_column is not None) + self.own_dates > 1:
            raise ComparandError("Give only one of --as-of, --as-of-column and --own-dates.")


def split_terms(options: dict[str, Any]) -> tuple[Terms, dict[str, Any]]:
    """The terms of a valuation, and the options that are left for reading."""
    own = {field.name for field in fields(Terms)}
    terms = Terms(**{name: value for name, value in options.items() if name in own})
    return terms, {name: value for name, value in options.items() if name not in own}


FILE_OPTIONS = ("as_is", "encoding", "decimal", "date_order")
"""The options that hold for a homes file when they were given for the sales beside it."""


def names(given: Sequence[int | str], known: Sequence[str] = ()) -> list[str]:
    """A list of names in which any entry may itself be a comma-separated list."""
    entries = [str(given)] if isinstance(given, str | int) else map(str, given)
    return [
        name.strip()
        for entry in entries
        for name in ([entry] if entry in known else entry.split(","))
        if name.strip()
    ]
