"""Reading a published price index: one series of levels, each at the middle of its period."""

import datetime
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from comparand.errors import ComparandError, suggestion
from comparand.messages import option
from comparand.options import entries
from comparand.reading.headers import fold, key, words
from comparand.reading.index_table import IndexTable, read_index_table
from comparand.reading.parsing import numbers, periods
from comparand.sales import DAYS_PER_YEAR
from comparand.text import listing

_CHANGE = re.compile(
    r"%|\b(percent\w*|pct|changes?|growth|rate|yoy|qoq|mom|pch|pca|pc 1|chg|rch|previous|"
    r"variation|variacion|variazione|evolution|veranderung\w*)\b|同 比|环 比|上 月|上 年"
)
_BESIDE = re.compile(r"^(low|high|sales|n)$|\b(volume|count|error|id|code|fips|cbsa|rank)\b")
_INDEX = re.compile(r"\b(\w*inde(x|ks)|indice|hpi|obs value)\b|指 数")
_PLAIN = ("index", "hpi", "obsvalue", "housepriceindex", "housepriceindexallpropertytypes")
_LEVELS = "Download the index's levels, such as 2015 = 100."


class PublishedIndex(NamedTuple):
    """Plain tuples, so that it passes through `asdict` whole and its `repr` holds every figure."""

    name: str
    dates: tuple[datetime.date, ...]
    """The middle of each period, in order."""
    figures: tuple[float, ...]
    paths: tuple[Path, ...]


def read_index(source: Any, series: Sequence[str] = ()) -> PublishedIndex:
    """Each of `series` is a column's header, or a label that picks rows."""
    if isinstance(source, PublishedIndex):
        return source
    table = read_index_table(source)
    cells, named = _chosen(table, entries(series))
    found = periods.of_rows(cells)
    if found is None:
        raise ComparandError(
            f"{table.source} has no column of periods. An index needs one, as in 2024-03 or "
            "2024-Q1, beside its figures."
        )
    days, others = found[0], cells.drop(found[1])
    others, days = others.filter(days.is_not_null()), days.drop_nulls()
    figures = {
        column.name: parsed
        for column in others
        if (parsed := _figures(column, table.decimal)) is not None
    }
    _check_one_series(table.source, days, others, list(figures))
    column = named or _index_column(table.source, figures)
    if column not in figures:
        raise ComparandError(f"Column {column!r} of {table.source} holds no figures of an index.")
    known = pl.DataFrame({"day": days, "figure": figures[column]}).drop_nulls().unique().sort("day")
    name = f"column {column!r} of {table.source}" if len(figures) > 1 else table.source
    if len(known) < 2:
        raise ComparandError(f"An index needs two figures or more, and {name} has {len(known)}.")
    middles = periods.middles(known["day"], days)
    index = PublishedIndex(name, tuple(middles), tuple(known["figure"]), table.paths)
    units = (c[0] for c in others if "unit" in words(c.name) and c[0] and c.n_unique() == 1)
    _check_levels(index, [column, *units])
    return index


def _chosen(table: IndexTable, series: list[str]) -> tuple[pl.DataFrame, str | None]:
    """The rows that have every label, and the column that was named."""
    cells, column = table.cells, None
    for name in map(str, series):
        if header := next((h for h in cells.columns if key(h) == key(name)), None):
            if column not in (None, header):
                raise ComparandError(
                    f"{option('index_series')} names two columns, {column!r} and {header!r}. Name one."
                )
            column = header
        else:
            cells = cells.filter(_labelled(cells, name, table.source))
    return cells, column


def _labelled(cells: pl.DataFrame, name: str, source: str) -> pl.Series:
    """The rows with this label: a whole cell or else, as Eurostat writes 'DE:Germany', part of one."""
    distinct = (column.drop_nulls().unique(maintain_order=True) for column in cells)
    labels = {
        known.name: known.filter(~known.str.contains(r"^-?\d+[.,]\d+$")) for known in distinct
    }
    for separator in ("\n", "[,:]"):
        for header, known in labels.items():
            found = [
                label
                for label in known
                if fold(name.strip()) in map(str.strip, re.split(separator, fold(label)))
            ]
            if found:
                return cells[header].is_in(found)
    worded = (x for known in labels.values() for x in known.filter(known.str.contains(r"^\pL")))
    raise ComparandError(
        f"{source} has no column or label {name!r}. {suggestion(name, [*cells.columns, *worded])}"
    )


def _figures(cells: pl.Series, decimal: str | None) -> pl.Series | None:
    """The column as numbers, if that is what it holds. Flags, as in '101.2 p', are dropped."""
    bare = cells.str.replace(r"(\d) ?(?: [a-z]{1,2}|[\[(][a-z]+[\])]|[*%]+)$", "$1")
    text = numbers.tidy(bare.str.replace(r"^(:.{0,3}|\.+|\[\w\])$", ""))
    if not numbers.may_be_numbers(text.drop_nulls().head(200)):
        return None
    return numbers.parse(text, numbers.decimal_mark(text) or decimal or ".", None)


def _check_one_series(
    source: str, days: pl.Series, others: pl.DataFrame, numeric: list[str]
) -> None:
    rows = others.with_columns(days.alias("\n")).unique(maintain_order=True)
    repeated = rows.filter(pl.col("\n").is_duplicated())
    if repeated.is_empty():
        return
    day = repeated["\n"][0]
    alike = repeated.filter(pl.col("\n") == day)
    varying = [c.drop_nulls().unique(maintain_order=True) for c in alike.drop("\n", *numeric)]
    labels = max(varying, key=len, default=pl.Series())
    if len(labels) < 2:
        raise ComparandError(
            f"{source} has several figures for {day:%Y-%m}. Keep one row for each period."
        )
    raise ComparandError(
        f"{source} holds several series: its column {labels.name!r} has "
        f"{listing([repr(label) for label in labels])}. "
        f"Choose one, as in {option('index_series', labels[0])}, beside any given already."
    )


def _index_column(source: str, figures: dict[str, pl.Series]) -> str:
    if not figures:
        raise ComparandError(f"{source} has no column of figures beside its periods.")
    found = list(figures)
    for is_likely in (
        lambda header: figures[header].drop_nulls().n_unique() > 1,
        lambda header: not _CHANGE.search(words(header)),
        lambda header: not _BESIDE.search(words(header)),
        lambda header: _INDEX.search(words(header)),
        lambda header: key(header) in _PLAIN,
    ):
        found = list(filter(is_likely, found)) or found
    if len(found) > 1:
        raise ComparandError(
            f"Several columns of {source} could be the index: {listing([repr(h) for h in found])}. "
            f"Choose one, as in {option('index_series', found[0])}, beside any given already."
        )
    return found[0]


def _check_levels(index: PublishedIndex, titles: list[str]) -> None:
    """Refuse what is not a series of levels on one base."""
    name, figures = index.name, np.array(index.figures)
    if title := next((title for title in titles if _CHANGE.search(words(title))), None):
        raise ComparandError(f"The figures in {name} are changes ({title!r}). {_LEVELS}")
    if figures[worst := int(figures.argmin())] <= 0:
        raise ComparandError(
            f"The figure for {index.dates[worst]:%Y-%m} in {name} is {figures[worst]:g}, but an index "
            f"is above zero. If it marks a gap, leave it empty. If these are percentage changes, "
            f"{_LEVELS.lower()}"
        )
    steps = np.abs(np.diff(np.log(figures)))
    years = np.diff([day.toordinal() for day in index.dates]) / DAYS_PER_YEAR
    # Both limits are by judgement. Rates of growth are small numbers, and move far more than prices.
    if 2 < np.median(figures) < 30 and np.median(steps / np.sqrt(years)) > 0.1:
        raise ComparandError(f"The figures in {name} look like percentage changes. {_LEVELS}")
    if len(leaps := np.flatnonzero(steps > 0.35 + 0.8 * years)):
        at = int(leaps[-1])
        raise ComparandError(
            f"The figures in {name} leap from {figures[at]:g} to {figures[at + 1]:g} in "
            f"{index.dates[at + 1]:%Y-%m}, as percentage changes or a new base would. {_LEVELS}"
        )
