"""Dates as people write them. A month or a year with no day stands at its middle."""

import calendar
import datetime
import re

import polars as pl

from comparand.errors import ComparandError
from comparand.reading.parsing import cldr

_GAP = r"[-/., ]+"
_YEAR, _ANY_YEAR = r"(?<year>[12]\d{3})", r"(?<year>[12]\d{3}|\d\d)"
_DAY, _NAME = r"(?<day>\d\d?)(?:st|nd|rd|th|er)?", r"(?<name>\pL{3,})"
_TIME = r"(?: ?[гr])?\.?(?:(?:t|,? )\d\d?:?\d\d.*|z)?$"
# `first` and `second` are the day and the month, in the column's order.
SPELLINGS = (
    rf"{_YEAR}[-/. 年년] ?(?<month>\d\d?)[-/. 月월] ?{_DAY}[日일]?",
    rf"(?<first>\d\d?)(?<mark>[-/. ]) ?(?<second>\d\d?)[-/. ] ?{_ANY_YEAR}",
    rf"{_DAY}(?: de )?[-/., ]*{_NAME}(?: de )?[-/., ]*{_ANY_YEAR}",
    rf"{_NAME}{_GAP}{_DAY}{_GAP}{_ANY_YEAR}",
    rf"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
    rf"{_NAME}(?: de)?{_GAP}{_ANY_YEAR}",
    rf"{_YEAR}[-/.年년m] ?(?<month>\d\d?)[月월]?",
    rf"(?<month>\d\d?)[-/.]{_YEAR}",
    rf"{_YEAR}[- 年년]*[qtk](?<quarter>[1-4])",
    rf"[qtk](?<quarter>[1-4])(?: de)?[- /]*{_YEAR}",
    rf"{_YEAR}(?<month>[01]\d)(?<day>[0-3]\d)?",
    r"(?<taiwan>1[0-4]\d|0?[4-9]\d)(?<month>[01]\d)(?<day>[0-3]\d)",
    r"(?<taiwan>1[0-4]\d)[-/.年](?<month>\d\d?)[-/.月](?<day>\d\d?)日?",
)
TAIWAN_EPOCH, BUDDHIST_EPOCH = 1911, -543
_LEADING_WORD = r"^\pL+[.,:]* "
_HAS_YEAR = r"[12]\d{3}|\d[-/.]\d+[-/.]\d\d"
_FIELDS = ("year", "month", "day", "first", "second", "quarter", "taiwan")
_EXCEL_EPOCH = datetime.date(1899, 12, 30)


def _fields(text: pl.Series) -> pl.DataFrame:
    """Each cell's pieces, by the first spelling that fits it."""
    cells = pl.DataFrame({"text": text}).with_row_index()
    found = [pl.DataFrame(schema=dict.fromkeys((*_FIELDS, "name", "mark"), pl.String))]
    cell, left = pl.col("text"), []
    for attempt in range(4):
        for spelling in SPELLINGS:
            if cells["text"].count():
                pattern = f"^{spelling}{_TIME}"
                if (fits := _fits(cells["text"], pattern)).any():
                    groups = cell.str.extract_groups(pattern).struct.unnest()
                    found.append(cells.filter(fits).select("index", groups))
                    cells = cells.filter(~fits)
        is_worded = (cell.str.contains(_HAS_YEAR) & cell.str.contains(r"\pL")).fill_null(False)
        left.append(cells.filter(~is_worded | (attempt == 3)).select("index"))
        if attempt == 3 or (cells := cells.filter(is_worded)).is_empty():
            break
        cells = cells.with_columns(_simpler(cells["text"], attempt))
    pieces = pl.concat([*found, *left], how="diagonal").sort("index")
    return pieces.with_columns(pl.col(_FIELDS).cast(pl.Int32, strict=False))


def _fits(text: pl.Series, pattern: str) -> pl.Series:
    fits = text.str.contains(pattern).fill_null(False)
    if "<name>" in pattern and fits.any():
        names = text.str.extract_groups(pattern).struct.field("name")
        return month_of(names).is_not_null()
    return fits


def _simpler(text: pl.Series, attempt: int) -> pl.Series:
    """Without a leading word, such as a weekday or 'Sold'; or with a quarter's name as q3."""
    if attempt != 1:
        has_more = ~text.str.contains(r"^\pL+ \D*\d{4}$")
        return text.str.replace(_LEADING_WORD, "").zip_with(has_more, text)
    names = {name: f"q{quarter}" for name, quarter in cldr.quarters().items()}
    longest = sorted(names, key=len, reverse=True)
    return text.str.replace_many(longest, [names[name] for name in longest], leftmost=True)


def month_of(text: pl.Series) -> pl.Series:
    """From a month's number or name."""
    number = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    names = cldr.month_numbers(text.filter(number.is_null()).unique())
    return number.fill_null(text.replace_strict(names, default=None, return_dtype=pl.Float64))


def from_parts(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """Null where there is no such date."""
    parts = (part.cast(pl.Int32, strict=False) for part in (year, month, day))
    return pl.format("{}-{}-{}", *parts).str.to_date("%Y-%m-%d", strict=False)


def parse(text: pl.Series, day_first: bool | None) -> pl.Series:
    """Tidy text as dates; null where a cell is none."""
    day, month = map(pl.col, ("first", "second") if day_first else ("second", "first"))
    fields = _fields(text)
    month = pl.coalesce("month", month, month_of(fields["name"]), pl.col("quarter") * 3 - 1)
    # A two-digit year is the latest one that is not after next year.
    latest, year = datetime.date.today().year + 1, pl.col("year")
    year = pl.when(year < 100).then(latest - (latest - year) % 100).otherwise(year)
    year = pl.when(year.is_between(2450, 2650)).then(year + BUDDHIST_EPOCH).otherwise(year)
    # 991231 is of Taiwan's calendar only beside dates such as 1081130.
    if (fields["taiwan"] >= 100).any():
        year = year.fill_null(pl.col("taiwan") + TAIWAN_EPOCH)
    dates = fields.select(from_parts(year, month, pl.coalesce("day", day, 15))).to_series()
    numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    # 2013.5 is the middle of a year, unless every cell reads as a year and a month.
    if not text.drop_nulls().str.contains(r"^\d{4}\.(0[1-9]|1[0-2])$").all():
        dates = dates.set(numbers.is_between(1800, 2200).fill_null(False), None)
    return dates.fill_null(_from_numbers(numbers))


def if_all_iso(cells: pl.Series) -> pl.Series | None:
    """The dates, if every cell is written as 2024-01-31. That needs none of the other spellings."""
    first = next((cell for cell in cells.head(50) if cell is not None), None)
    if not (isinstance(first, str) and len(first) == 10 and first[4] == "-"):
        return None
    days = cells.str.to_date("%Y-%m-%d", strict=False)
    earliest = days.min()
    is_whole = isinstance(earliest, datetime.date) and earliest.year >= 1000
    return days if is_whole and days.null_count() == cells.null_count() else None


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """Years, decimal years, Excel's serial days, and seconds or milliseconds since 1970."""
    x = pl.col("x")
    fraction = x % 1 if (numbers.filter(numbers < 2200) % 1 > 0).any() else pl.lit(0.5)
    new_year = from_parts(x.floor(), pl.lit(1), pl.lit(1)).to_physical()
    days = (
        pl.when(x.is_between(1800, 2200))
        .then(new_year + (fraction * 365).round())
        .when(x.is_between(10_000, 80_000))
        .then(x + (_EXCEL_EPOCH - datetime.date(1970, 1, 1)).days)
        .when(x.is_between(1e8, 5e9))
        .then(x / 86_400)
        .when(x.is_between(1e11, 5e12))
        .then(x / 86_400_000)
    )
    return numbers.to_frame("x").select(days.floor().cast(pl.Int32).cast(pl.Date)).to_series()


def is_day_first(text: pl.Series) -> bool | None:
    """What the column proves about 01/02/2024; None if it proves nothing."""
    cells = _fields(text).drop_nulls("first")
    first, second = cells["first"], cells["second"]
    for_day, for_month = (
        ((first > 12) & (second <= 12)).sum(),
        ((second > 12) & (first <= 12)).sum(),
    )
    if for_day != for_month:
        return bool(for_day > for_month)
    if len(cells) and (cells["mark"] == ".").all():
        return True
    # Monthly data keeps one day through the years, as in 01/03/2020.
    if cells["year"].n_unique() > 1 and (first.n_unique() == 1) != (second.n_unique() == 1):
        return first.n_unique() == 1
    return None


def open_example(text: pl.Series) -> str | None:
    """A cell that is a different date under each order."""
    cells = _fields(text)
    open_cells = text.filter((cells["first"] != cells["second"]).fill_null(False))
    return open_cells.sort()[0] if len(open_cells) else None


def stated(date: str | datetime.date, option: str) -> datetime.date:
    """A date that the user gave as an option."""
    if isinstance(date, datetime.date):
        return datetime.date(date.year, date.month, date.day)
    text = pl.Series([str(date).strip().lower()])
    order = is_day_first(text)
    parsed: datetime.date | None = parse(text, order)[0]
    if parsed is None or (order is None and open_example(text)):
        raise ComparandError(f"{option} {date!r} is not a clear date. Write it as 2026-12-31.")
    return parsed


def period(date: str | datetime.date, option: str) -> tuple[datetime.date, datetime.date]:
    """The first and the last day of a stated year, quarter, month or day."""
    day = stated(date, option)
    text = str(date).strip().lower()
    pieces = _fields(pl.Series([text])).row(0, named=True)
    if re.fullmatch(r"\d{4}", text):
        first, last = 1, 12
    elif pieces["quarter"]:
        first, last = day.month - 1, day.month + 1
    elif pieces["year"] and not (pieces["day"] or pieces["first"]):
        first = last = day.month
    else:
        return day, day
    days = calendar.monthrange(day.year, last)[1]
    return datetime.date(day.year, first, 1), datetime.date(day.year, last, days)
