"""The periods of a time series: months, quarters or years, in one column or two."""

import datetime

import numpy as np
import polars as pl

from comparand.reading import vocabulary
from comparand.reading.parsing import dates, numbers

YEAR = r"^(18|19|20)\d\d$"
_QUARTER = r"^(?:[qtk]|quarter ?)([1-4])$|^([1-4])(?:st|nd|rd|th|\.)? ?(?:[qt]|quart\pL+)$"
_MONTH = vocabulary.Meaning("month")
MOST = 0.8


def _tidy(cells: pl.Series) -> pl.Series:
    """Without a flag, as in '2024 Q1 [p]'."""
    return numbers.tidy(cells.str.replace(r" ?([\[(]\pL+[\])]|\*+)$", ""))


def parse(cells: pl.Series) -> pl.Series:
    """A day in each cell's period; null where a cell is no period."""
    written = cells.unique()
    text = _tidy(written)
    # The parser of dates would take a plain figure for a spreadsheet's count of days.
    is_figure = text.str.contains(r"^[-+]?\d+([.,]\d+)?$") & ~text.str.contains(
        r"^(18|19|20)\d\d(\d\d){0,2}$"
    )
    text = text.set(is_figure.fill_null(False), None)
    if not text.count():
        return pl.repeat(None, len(cells), dtype=pl.Date, eager=True)
    order = dates.is_day_first(text)
    # If 01/02/2024 is left open, it is the month that moves on.
    days = max(
        (dates.parse(text, first) for first in ((True, False) if order is None else (order,))),
        key=lambda found: found.dt.truncate("1mo").n_unique(),
    )
    return cells.replace_strict(written, days, return_dtype=pl.Date)


def of_rows(cells: pl.DataFrame) -> tuple[pl.Series, list[str]] | None:
    """A day in each row's period, and the columns that tell it."""
    found = {}
    for column in cells:
        sample = column.drop_nulls().head(200)
        if len(sample) and parse(sample).count() >= MOST * len(sample):
            found[column.name] = column
    if not found:
        return None

    def are_years(column: pl.Series) -> bool:
        return _tidy(column).str.contains(YEAR).sum() >= parse(column).count()

    # A date of publication is the same in every row.
    column = min(
        found.values(), key=lambda c: (c.n_unique() == 1 and not are_years(c), are_years(c))
    )
    if are_years(column):
        place = cells.columns.index(column.name)
        is_monthly = "monthly" in (str(cell).lower() for cell in cells.row(0))
        for name in (
            *cells.columns[place + 1 : place + 2],
            *cells.columns[max(place - 1, 0) : place],
        ):
            if (part := _within_year(cells[name], is_monthly or _MONTH.matches(name))) is not None:
                return parse(_tidy(column).forward_fill() + part), [*found, name]
        # Whole figures near 2000 look like years too.
        return parse(column), [column.name]
    return _finest(column), list(found)


def _within_year(cells: pl.Series, is_monthly: bool) -> pl.Series | None:
    """A column of quarters or months as '-q1' or '-1', to follow a year."""
    text = _tidy(cells)
    quarters = text.str.replace(_QUARTER, "$1$2").set(
        ~text.str.contains(_QUARTER).fill_null(False), None
    )
    if quarters.count() > text.count() / 2:
        return "-q" + quarters
    months = dates.month_of(text.str.replace(r"^m(\d)", "$1"))
    months = months.set(~months.is_in(np.arange(1.0, 13).tolist()).fill_null(False), None)
    if months.count() < MOST * text.count() or months.drop_nulls().n_unique() < 2:
        return None
    is_quarter = (months <= 4).all() and text.str.contains(r"^\d").all()
    mark = "-q" if is_quarter and not is_monthly else "-"
    return mark + months.cast(pl.Int32).cast(pl.String)


def _finest(cells: pl.Series) -> pl.Series:
    """Some publishers list the years, then the quarters, then the months. Only the finest count."""
    days, text = parse(cells), _tidy(cells)
    for coarse in (YEAR, r"q[1-4]"):
        finer = days.set(text.str.contains(coarse).fill_null(False), None)
        days = finer if finer.count() > 1 else days
    return days


def middles(days: pl.Series, every: pl.Series) -> list[datetime.date]:
    """The middle of each day's period, whose length is the least step between `every` row's day."""
    distinct = every.unique().sort()
    months = (distinct.dt.year() * 12 + distinct.dt.month()).to_numpy()
    step = int(np.diff(months).min())
    if step == 0:
        return days.to_list()
    # A figure for each June is not one for the year.
    is_whole = step == 3 or (step in (6, 12) and months[0] % step in (0, 1))
    if is_whole:
        return days.dt.truncate(f"{step}mo").dt.offset_by(f"{step * 365 // 24}d").to_list()
    is_bare_year = step % 12 == 0 and (days.dt.ordinal_day() == 183).all()
    return days.to_list() if is_bare_year else [day.replace(day=15) for day in days]
