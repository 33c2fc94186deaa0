"""The options that Python functions and commands share. Their docstrings are the help text."""

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from comparand.errors import ComparandError, suggestion
from comparand.messages import option
from comparand.text import listing

T = TypeVar("T")
Date = str | datetime.date
Effort = Literal["normal", "best"]


@dataclass(frozen=True, kw_only=True)
class TableReading:
    """What holds for a table of any kind."""

    recipe: str | Path | None = None
    """A file that says how to read, as 'inspect --save-recipe' writes. 'none' turns off the publishers' own."""
    where: Sequence[str] = ()
    """Use only such rows, as in 'town=Bedok|Yishun' or 'price>=1000'. Repeat it for each condition."""
    join: Sequence[str] = ()
    """A table of parcels or buildings, whose columns to add by id. Repeat it for each table."""
    join_on: Sequence[str] = ()
    """The column to join by, as in 'pin', 'pin=parid' or 'major,minor'. By default it is found."""
    columns: Sequence[str] = ()
    """The headers, for a file that has none."""
    sheet: str | None = None
    """The sheet of a workbook, or the layer of a map file. By default, the largest."""
    encoding: str | None = None
    """The text encoding, such as cp1251 or shift_jis."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the file leaves it open."""
    date_order: Literal["day-first", "month-first"] | None = None
    """How to read 01/02/2024, where the file leaves it open."""

    def __post_init__(self) -> None:
        check_choices(self)


@dataclass(frozen=True, kw_only=True)
class PricesReading(TableReading):
    price: str | None = None
    """The column of total prices."""
    date: str | None = None
    """The column of sale dates."""
    id: str | None = None
    """The column that identifies a home or parcel."""
    as_is: bool = False
    """Use every row and value as written: no screening and no repairs."""


@dataclass(frozen=True, kw_only=True)
class HomesReading(PricesReading):
    unit_price: str | None = None
    """The column of prices per unit of area."""
    area: str | None = None
    """The column of living areas."""
    latitude: str | None = None
    """The column of latitudes, or of northings in a projected system."""
    longitude: str | None = None
    """The column of longitudes, or of eastings in a projected system."""
    address: str | None = None
    """The column of street addresses, or its parts in order, as in number,street,unit."""
    description: str | None = None
    """The column of free text about each home, or several, as in title,remarks."""
    crs: str | None = None
    """The coordinate system of projected x and y columns, such as EPSG:2263."""
    ignore: Sequence[str] = ()
    """Columns to leave out, as in A,B."""


@dataclass(frozen=True, kw_only=True)
class Reading(HomesReading):
    """What holds for a file of sales."""

    keep: Sequence[str] = ()
    """Columns to use although they would be left out."""
    category: Sequence[str] = ()
    """Columns whose numbers are only labels."""
    valid: Sequence[str] = ()
    """A column with the codes of market sales, as in 'qualification=Q' or 'code!=25|26'."""
    home_type: Sequence[str] = ()
    """A column with the codes of homes, as in 'class=R1|R2'."""
    deed: Sequence[str] = ()
    """The column that names a sale's deed. A deed for several homes is excluded."""
    keep_rows: Sequence[int | str] = ()
    """Rows to use although screening would exclude them."""
    drop_rows: Sequence[int | str] = ()
    """Rows to exclude, as in 7,12,20-25."""
    scores: str | None = None
    """Turn categories into numbers: 'guangzhou', or a file with column, value and score."""


@dataclass(frozen=True, kw_only=True)
class Terms:
    as_of: str | datetime.date | None = None
    """The date of the values. By default, that of the latest sale, or of the index's latest period."""
    as_of_column: str | None = None
    """The column that holds each home's date of value."""
    own_dates: bool = False
    """Value each row at its own date of sale, without that sale."""
    index: str | Path | None = None
    """A file with a published price index, which carries the price level past the last sale."""
    index_series: Sequence[str] = ()
    """The index's column or region, if its file has several. Repeat it to give both."""
    level: float = 0.9
    """The share of prices that the ranges should hold."""
    own_sales: bool = False
    """Move each value from the held-out one towards the price of the home's own sale."""
    held_out: bool = False
    """Value each home without its own sales, as a test of accuracy needs."""
    equity: float = 0.0
    """The share of the bias against cheap homes (PRB) to remove, from 0 to 1. 'backtest' shows the cost."""
    carry: Sequence[str] = ()
    """Columns of the homes to copy into the values, as in A,B."""

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise ComparandError(
                f"{option('level', self.level)} must be between 0 and 1, such as 0.9."
            )
        if not 0 <= self.equity <= 1:
            raise ComparandError(
                f"{option('equity', self.equity)} must be from 0 to 1, such as 0.5."
            )
        if self.index_series and self.index is None:
            raise ComparandError(
                f"{option('index_series')} has no effect without {option('index')}."
            )
        if self.own_sales and self.held_out:
            raise ComparandError(
                f"Give {option('own_sales', True)} or {option('held_out', True)}, but not both."
            )
        if (self.as_of is not None) + (self.as_of_column is not None) + self.own_dates > 1:
            raise ComparandError(
                f"Give only one of {option('as_of')}, {option('as_of_column')} and {option('own_dates')}."
            )


@dataclass(frozen=True, kw_only=True)
class Regression:
    form: Literal["linear", "half-log", "log-log"] | None = None
    """The functional form. With no formula, the one that fits best."""
    select: Literal["aic", "p"] | None = None
    """Stepwise selection: by AIC, or by F-tests with entry at 0.10 and removal at 0.15."""
    se: Literal["hc3", "classical", "cluster"] = "hc3"
    """The kind of standard error."""
    cluster: str | None = None
    """The column to cluster errors by. By default, the category with the most levels."""
    weights: str | None = None
    """The column of weights."""
    missing: Literal["auto", "em", "drop"] = "auto"
    """auto: a blank category is a level, and EM fills numbers. em: it fills categories too."""
    sigma: float | None = None
    """The errors' standard deviation, if it is known."""
    smoothing: Literal["gcv", "reml"] = "gcv"
    """How the smooth terms' smoothness is chosen."""
    centre: str | None = None
    """The market's centre as latitude,longitude. By default, the middle of the sales."""
    group: Sequence[str] = ()
    """Variables whose importance to sum, as in building=area,bedrooms. Repeat it for each group."""

    def __post_init__(self) -> None:
        check_choices(self)
        if self.sigma is not None and not self.sigma > 0:
            raise ComparandError(f"{option('sigma')} must be positive, not {self.sigma}.")


@dataclass(frozen=True, kw_only=True)
class RatioRules:
    target: float = 1.0
    """The legal ratio of value to price."""
    trim: Literal["iqr", "none"] = "iqr"
    """Whether to leave out ratios over three interquartile ranges beyond the quartiles."""
    kind: Literal["residential", "uniform", "rural"] = "residential"
    """Sets the acceptable COD: 5 to 15, 4 to 10 (condominiums too) or 10 to 20."""
    noise: float | None = None
    """The noise in prices, as in 0.1. By default from repeat sales, or else 0.05 to 0.15."""

    def __post_init__(self) -> None:
        check_choices(self)
        if not self.target > 0 or not 0 < (self.noise or 0.1) < 1:
            raise ComparandError(
                f"{option('target')} must be positive, and {option('noise')} between 0 and 1."
            )


def check_choices(options: Any) -> None:
    """From Python, as from the command line, an option with fixed choices must be one of them."""
    for field in fields(options):
        if (given := getattr(options, field.name)) is field.default or isinstance(given, dict):
            continue
        kinds = [field.type, *get_args(field.type)]
        literal = next((kind for kind in kinds if get_origin(kind) is Literal), None)
        if literal:
            choose(field.name, given, literal)


def choose(name: str, given: object, literal: Any) -> None:
    if given not in get_args(literal):
        choices = ", ".join(get_args(literal))
        raise ComparandError(f"{option(name)} must be one of {choices}, not {given!r}.")


def weights_of(
    given: Mapping[str, float] | Sequence[str], known: Iterable[str]
) -> dict[str, float]:
    """Weights from a mapping, or from text such as supply=2,growth=1."""
    choices = list(known)
    pairs = (
        given.items()
        if isinstance(given, Mapping)
        else (entry.partition("=")[::2] for entry in names(given))
    )
    weights = {}
    for name, text in pairs:
        if name.strip() not in choices:
            raise ComparandError(f"There is no weight {name!r}. {suggestion(name, choices)}")
        if not re.fullmatch(r"\d*\.?\d+(e-\d+)?", str(text).strip()):
            raise ComparandError(
                f"The weight of {name} must be a number from 0 up, as in {name}=2."
            )
        weights[name.strip()] = float(text)
    if weights and not any(weights.values()):
        raise ComparandError("At least one weight must be above 0.")
    return weights


def split(kind: type[T], options: dict[str, Any]) -> tuple[T, dict[str, Any]]:
    """The options of one kind, and those that are left."""
    own = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    found = kind(**{name: value for name, value in options.items() if name in own})
    return found, {name: value for name, value in options.items() if name not in own}


def only(kind: type[T], options: dict[str, Any]) -> T:
    """The options, which must all be of one kind: any other would be ignored."""
    found, others = split(kind, options)
    if others:
        named = listing([option(name) for name in others])
        raise ComparandError(f"{named} cannot be used here, as it would have no effect.")
    return found


def entries(given: Sequence[T]) -> list[T]:
    """An option that may be repeated, as a list, though it was given as one thing."""
    return list(given) if isinstance(given, list | tuple) else [cast(T, given)]


FILE_OPTIONS = ("as_is", "encoding", "decimal", "date_order")
"""The options that hold for a homes file when they were given for the sales beside it."""
JOIN_OPTIONS = ("join", "join_on")
"""These hold for it too, if it lacks columns that the sales were given."""


def names(given: Sequence[int | str], known: Sequence[str] = ()) -> list[str]:
    """A list of names in which any entry may itself be a comma-separated list."""
    entries = [str(given)] if isinstance(given, str | int) else map(str, given)
    return [
        name.strip()
        for entry in entries
        for name in ([entry] if entry in known else entry.split(","))
        if name.strip()
    ]
