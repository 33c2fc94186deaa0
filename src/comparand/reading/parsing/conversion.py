"""Cells to typed values. One bad cell costs that cell alone."""

import math
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from comparand.layout import Column
from comparand.reading.parsing import compound, dates, numbers
from comparand.reading.parsing.labels import as_text, unified
from comparand.sales import DAYS_PER_YEAR

_NO_IDS = ("", "NA", "N/A", "n/a", "null", "NULL", "-")
_NOWHERE = pl.Series(dtype=pl.get_index_type())


def convert(cells: pl.Series, column: Column) -> tuple[pl.Series, pl.Series]:
    """The typed values, and the positions of the cells that held something unreadable."""
    if column.blank is not None:
        return _ticks(cells, column)
    if column.kind == "year":
        dated, unread = convert(cells, replace(column, kind="date"))
        return decimal_years(dated), unread
    if column.kind == "id":
        ids = _in_full(as_text(cells).str.strip_chars())
        is_none = ids.is_in(_NO_IDS)
        return (ids.set(is_none.fill_null(False), None) if is_none.any() else ids), _NOWHERE
    if column.part is None and column.kind == "text":
        return unified(as_text(cells)), _NOWHERE
    values = None
    is_castable = cells.dtype.is_numeric() or column.decimal == "."
    if column.part is None and column.kind == "number" and is_castable:
        values = cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64, strict=False)
        if not math.isfinite(values.sum()):
            values = values.set(~values.is_finite().fill_null(True), None)
        if values.null_count() == cells.null_count():
            return values, _NOWHERE
    if column.kind == "date" and (days := dates.if_all_iso(cells)) is not None:
        return days, _NOWHERE
    pending = cells.is_not_null() if values is None else cells.is_not_null() & values.is_null()
    text = as_text(cells if values is None else cells.set(~pending, None))
    distinct = text.drop_nulls().unique()
    tidy = numbers.tidy(distinct)
    read = _parser(column)(tidy)
    found = text.replace_strict(distinct, read, default=None, return_dtype=read.dtype)
    fitting = compound.fits(tidy, column.part) if column.part else read.is_not_null()
    bad = distinct.filter(tidy.is_not_null() & ~fitting)
    unread = text.is_in(bad.implode()).arg_true() if len(bad) else _NOWHERE
    return (found if values is None else values.fill_null(found)), unread


def _parser(column: Column) -> Callable[[pl.Series], pl.Series]:
    if part := column.part:
        return lambda text: compound.extract(text, part)
    if column.kind == "date":
        return lambda text: dates.parse(text, column.day_first)
    return lambda text: numbers.parse(text, column.decimal, column.unit, column.words)


def _in_full(ids: pl.Series) -> pl.Series:
    """Ids such as 1.28546521E+08, where the notation has kept every digit."""
    if not any("+" in (cell or "") for cell in ids.head(20)):
        return ids
    decimals, power = ids.str.extract_groups(r"^\d[.,](\d+)[eE]\+(\d\d?)$").struct.unnest()
    if (decimals.str.len_chars() >= power.cast(pl.Int32)).sum() <= power.count() / 2:
        return ids
    number = ids.str.replace(",", ".").cast(pl.Float64, strict=False).round()
    is_exact = (power.is_not_null() & (number < 2**53)).fill_null(False)
    return number.cast(pl.Int64, strict=False).cast(pl.String).zip_with(is_exact, ids)


def _ticks(cells: pl.Series, column: Column) -> tuple[pl.Series, pl.Series]:
    text = as_text(cells)
    distinct = text.drop_nulls().unique()
    ticks = distinct.filter(numbers.tidy(distinct).is_in(list(column.words)))
    is_tick = text.is_in(ticks.implode()).fill_null(False)
    values, unread = convert(text.set(is_tick, "1"), replace(column, blank=None, words={}))
    return values.fill_null(column.blank).scatter(unread, None), unread


def decimal_years(days: pl.Series) -> pl.Series:
    return 1970 + days.to_physical() / DAYS_PER_YEAR
