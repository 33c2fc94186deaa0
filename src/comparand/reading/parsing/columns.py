"""Text to types. A type is decided for a whole column, and one bad cell costs that cell alone."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from comparand.errors import ComparandError
from comparand.layout import Column
from comparand.options import Reading
from comparand.reading import vocabulary
from comparand.reading.formats.files import Raw
from comparand.reading.parsing import compound, dates, numbers
from comparand.reading.parsing.labels import as_text, unified

SAMPLE_SIZE = 2000
READABLE_SHARE = 0.8
_MARKS = {"point": ".", "comma": ",", None: None}
_HAS_NUMBER = rf"\d|^({'|'.join(numbers.WORDS)})$"
# Python's own patterns: on a sample they are far quicker than a query.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_SURELY_DECIMAL = re.compile(r"\.(\d\d?|\d{4,})$")
_MARKED = re.compile(r"\D{0,6}\d[\d\s'’]*[.,]\d")
_DAY_AND_MONTH = re.compile(r"\s*\d\d?\D\d\d?\D")
_NO_IDS = ("", "NA", "N/A", "n/a", "null", "NULL", "-")
_NOWHERE = pl.Series(dtype=pl.get_index_type())


class Profile:
    """What a table's cells show about how it is written."""

    def __init__(self, raw: Raw, options: Reading) -> None:
        self.raw, self.options = raw, options
        self._samples: dict[str, pl.Series] = {}
        self._cells: dict[str, list[str]] = {}
        self._marks: dict[str, str | None] = {}

    def _written(self, header: str) -> list[str]:
        if header not in self._cells:
            cells = self.raw.cells[header]
            if len(cells) > SAMPLE_SIZE:
                cells = cells.drop_nulls().gather_every(1 + cells.count() // SAMPLE_SIZE)
            self._cells[header] = [
                cell for cell in cells.cast(pl.String).to_list() if cell is not None
            ]
        return self._cells[header]

    def sample(self, header: str) -> pl.Series:
        """Tidy text from all through the column, without gaps."""
        if header not in self._samples:
            text = pl.Series(header, self._written(header), pl.String)
            self._samples[header] = (
                text if self._is_plain(header) else numbers.tidy(text).drop_nulls()
            )
        return self._samples[header]

    def infer(self, header: str) -> list[Column]:
        """How to read a column: as one, or as the parts of a compound field."""
        sample, text = self.sample(header), [Column(header, "text", header)]
        is_plain = self._is_plain(header) or all(map(_PLAIN_NUMBER.fullmatch, sample))
        if not is_plain and (field := compound.recognise(sample)):
            return [
                Column(part.format(header), compound.kind(part), header, part)
                for part in field.parts
            ]
        if vocabulary.CODE.matches(header) and not vocabulary.ROLES["area"].matches(header):
            return text
        if sample.is_empty() or sample.str.contains(r"^0\d+$").sum() > len(sample) / 50:
            return text
        if is_plain or self.raw.cells[header].dtype.is_numeric():
            return [self.number(header)]
        if sample.str.contains(_HAS_NUMBER).sum() < READABLE_SHARE * len(sample):
            return text
        column = self.number(header)
        unread = sample.filter(self.values(header).is_null())
        # Among few values, one that keeps coming back is a level, as with tax classes 1, 2 and 2A.
        repeats = max(Counter(unread).values(), default=0)
        has_levels = sample.n_unique() <= 30 and repeats >= max(3, len(sample) / 200)
        if len(unread) <= (1 - READABLE_SHARE) * len(sample) and not has_levels:
            return [column]
        written = sample.filter(sample.str.contains(r"\d\D+\d|\pL.*\d"))
        if len(written) >= READABLE_SHARE * len(sample) and self.holds_dates(header):
            return [Column(header, "date", header, day_first=self._day_first(header))]
        return text

    def holds_dates(self, header: str) -> bool:
        sample = self.sample(header)
        read = dates.parse(sample, dates.is_day_first(sample))
        return read.count() > len(sample) / 2

    def values(self, header: str, decimal: str | None = None) -> pl.Series:
        """The sample as numbers."""
        sample, column = self.sample(header), self.number(header)
        if self._is_plain(header) and (decimal or column.decimal) == ".":
            return sample.cast(pl.Float64)
        return numbers.parse(sample, decimal or column.decimal, column.unit)

    def number(self, header: str, stored: Column | None = None) -> Column:
        """The column as numbers. `stored` settles what the cells leave open."""
        column = stored or Column(header, "number", header)
        if self.raw.cells[header].dtype.is_numeric():
            return replace(column, header=header, decimal=".")
        if all(cell.isdecimal() for cell in self._written(header)):
            return replace(column, header=header, decimal=self.raw.decimal or column.decimal)
        decimal = self._mark(header) or _MARKS[self.options.decimal] or self._usual_mark()
        decimal = decimal or self.raw.decimal or column.decimal
        unit = column.unit if stored else self._unit(header)
        return replace(column, header=header, decimal=decimal, unit=unit)

    def _unit(self, header: str) -> str | None:
        """The cells' commonest unit; or the header's, since that is the unit of the bare numbers."""
        usual = None if self._is_plain(header) else numbers.usual_unit(self.sample(header))
        named = vocabulary.unit_in(header)
        return named if usual and named and numbers.factor(usual, named) else usual

    def amount(self, header: str) -> Column:
        """A price or an area, for which a wrong guess at the decimal mark would be fatal."""
        is_open = not (self._mark(header) or self.options.decimal or self._usual_mark())
        is_text = self.raw.cells[header].dtype == pl.String and self.raw.decimal != "."
        if is_open and is_text and (example := numbers.open_example(self.sample(header))):
            raise ComparandError(
                f"In {self.raw.source}, column {header!r}, the point in {example!r} could mark "
                "decimals or thousands. Say which with --decimal point or --decimal comma."
            )
        return self.number(header)

    def date(self, header: str, stored: bool | None = None, needed: bool = True) -> Column:
        """The column as dates. `stored` is the order to use if the cells leave it open."""
        day_first = self._day_first(header)
        day_first = stored if day_first is None else day_first
        if needed and day_first is None and (example := dates.open_example(self.sample(header))):
            raise ComparandError(
                f"In {self.raw.source}, column {header!r}, {example!r} could have the day or the "
                "month first. Say which with --date-order day-first or --date-order month-first."
            )
        return Column(header, "date", header, day_first=day_first)

    def _day_first(self, header: str) -> bool | None:
        proven = None
        if any(map(_DAY_AND_MONTH.match, self._written(header))):
            cells = self.raw.cells[header].unique().cast(pl.String)
            proven = dates.is_day_first(numbers.tidy(cells))
        order = self.options.date_order
        return order == "day-first" if order else proven

    def _is_plain(self, header: str) -> bool:
        return all(map(_PLAIN_NUMBER.fullmatch, self._written(header)))

    def _mark(self, header: str) -> str | None:
        if header not in self._marks:
            cells = self._written(header) if self.raw.cells[header].dtype == pl.String else []
            mark = None
            if any(map(_MARKED.match, cells)):
                is_clear = self._is_plain(header) and any(map(_SURELY_DECIMAL.search, cells))
                mark = "." if is_clear else numbers.decimal_mark(self.sample(header))
            self._marks[header] = mark
        return self._marks[header]

    def _usual_mark(self) -> str | None:
        marks = Counter(filter(None, map(self._mark, self.raw.cells.columns)))
        return max(sorted(marks), key=marks.__getitem__, default=None)


def convert(cells: pl.Series, column: Column) -> tuple[pl.Series, pl.Series]:
    """The typed values, and the positions of the cells that held something unreadable."""
    if column.kind == "id":
        ids = as_text(cells).str.strip_chars()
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
    return lambda text: numbers.parse(text, column.decimal, column.unit)
