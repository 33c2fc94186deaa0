"""What a table's cells show about how each column is written. A type is decided for a whole column."""

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from comparand.errors import ComparandError
from comparand.layout import Column
from comparand.messages import option
from comparand.options import TableReading
from comparand.reading import vocabulary
from comparand.reading.formats.raw import Raw
from comparand.reading.parsing import compound, dates, numbers, units

SAMPLE_SIZE = 1000
READABLE_SHARE = 0.8
_MARKS = {"point": ".", "comma": ",", None: None}
_HAS_NUMBER = rf"\d|^({'|'.join(map(re.escape, numbers.WORDS))})$"
# Python's own patterns: on a sample they are far quicker than a query.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_SURELY_DECIMAL = re.compile(r"\.(\d\d?|\d{4,})$")
_MARKED = re.compile(r"\s*\D{0,6}\d[\d\s'’]*[.,]\d")
_MARKED_AFTER_WORDS = re.compile(r"\D*\d[\d\s'’]*[.,]\d")
_DAY_AND_MONTH = re.compile(r"\D*\d\d?\D ?\d\d?\D")
_DATE_LIKE = r"[12]\d{3}|\d\D{1,12}\d+\D{1,3}\d\d|^\d{5}|\pL{3}.\d\d$"
_COMPACT_DATE = re.compile(
    r"((19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?|(1[0-4]|0?[4-9])\d(0[1-9]|1[0-2])[0-3]\d)"
)
_FIGURE = re.compile(r"\d")
_WORDED = re.compile(r"\d.*[^\d\s.,]")
_OF_A_NUMBER = re.compile(r"[\d\s.,-]")
_NO_WORDS: tuple[set[str], ...] = (set(), {"$"}, {"€"}, {"£"})
_TICKS = ("1", "x", "✓", "✔", "√", "*")
_TRIAL_SIZE = 40


class Profile:
    def __init__(self, raw: Raw, options: TableReading) -> None:
        self.raw, self.options = raw, options
        self._samples: dict[str, pl.Series] = {}
        self._cells: dict[str, tuple[pl.Series, list[str]]] = {}
        self._marks: dict[str, str | None] = {}
        self._plain: dict[str, bool] = {}
        self._dated: dict[str, bool] = {}

    @cached_property
    def columns(self) -> list[Column]:
        """How to read every column, each under a name of its own."""
        headers = self.raw.cells.columns
        columns, taken = (
            [column for header in headers for column in self.infer(header)],
            set(headers),
        )
        for place, column in enumerate(columns):
            if column.name != column.header and column.name in taken:
                columns[place] = replace(column, name=f"{column.header} {column.name}")
            taken.add(columns[place].name)
        return columns

    @cached_property
    def rows(self) -> pl.DataFrame:
        """A sample of whole rows, from all through the table."""
        cells = self.raw.cells
        return (
            cells[np.arange(0, len(cells), 1 + len(cells) // SAMPLE_SIZE)]
            if len(cells) > SAMPLE_SIZE
            else cells
        )

    def _drawn(self, header: str) -> tuple[pl.Series, list[str]]:
        if header not in self._cells:
            cells = self.rows[header].drop_nulls()
            if len(cells) < len(self.rows) / 2 < len(self.raw.cells) / 2:
                cells = self.raw.cells[header].drop_nulls()
                cells = cells.gather_every(1 + len(cells) // SAMPLE_SIZE)
            text = cells if cells.dtype == pl.String else cells.cast(pl.String)
            self._cells[header] = text, list(dict.fromkeys(text.to_list()))
        return self._cells[header]

    def written(self, header: str) -> list[str]:
        """The sample's distinct cells, as they are written."""
        return self._drawn(header)[1]

    def sample(self, header: str) -> pl.Series:
        """Tidy text from all through the column, without gaps."""
        if header not in self._samples:
            text = self._drawn(header)[0]
            self._samples[header] = (
                text if self._is_plain(header) else numbers.tidy(text).drop_nulls()
            )
        return self._samples[header]

    def infer(self, header: str) -> list[Column]:
        """How to read a column: as one, or as the parts of a compound field."""
        text = [Column(header, "text", header)]
        if self._is_wording(header) or (sample := self.sample(header)).is_empty():
            return text
        if self._is_tick(header):
            return [Column(header, "number", header, words=dict.fromkeys(sample[:1], 1.0), blank=0)]
        is_plain = self._is_plain(header) or all(map(_PLAIN_NUMBER.fullmatch, sample.unique()))
        if not is_plain and (field := compound.recognise(sample)):
            return [
                Column(part.format(header), compound.kind(part), header, part)
                for part in field.parts
            ]
        if self._holds_compact_dates(header):
            return [Column(header, "date", header)]
        if self._holds_codes(header):
            return text
        if is_plain or self.raw.cells[header].dtype.is_numeric():
            return [self.number(header)]
        is_measure = vocabulary.MEASURE.matches(header)
        share = 0.5 if is_measure else READABLE_SHARE
        if sample.str.contains(_HAS_NUMBER).sum() < share * len(sample):
            return text
        trial = sample.gather_every(1 + len(sample) // _TRIAL_SIZE)
        is_written = trial.str.contains(r"\d\D+\d|\pL.*\d").sum() >= READABLE_SHARE * len(trial)
        is_number = (
            trial.str.contains(r"^\D?[\d.,]+(e[-+]?\d+)?$").sum() > len(trial) / 2
            and not trial.str.contains(r"\.\d+\.").any()
        )
        if is_written and not is_number and self.holds_dates(header):
            return [Column(header, "date", header, day_first=self._day_first(header))]
        column = self._as_number(header, trial, is_measure, share)
        return [column] if column else text

    def _is_wording(self, header: str) -> bool:
        """A quick test that settles most columns of labels: they have no figures, and no yes or no."""
        cells = self.written(header)
        if any(map(_FIGURE.search, cells)) or compound.may_fit(cells):
            return False
        bare = (cell.strip().lower() for cell in cells)
        return not any(cell in numbers.WORDS or cell in _TICKS for cell in bare)

    def _as_number(
        self, header: str, trial: pl.Series, is_measure: bool, share: float
    ) -> Column | None:
        sample = self.sample(header)
        is_price = vocabulary.ROLES["price"].matches(header)
        may_have_words = (is_price or sample.n_unique() > min(12, len(sample) / 2)) and (
            is_measure or numbers.are_amounts(trial)
        )
        if not may_have_words and not numbers.may_be_numbers(trial):
            return None
        column = self.number(header, worded=may_have_words)
        unread = sample.filter(self.parsed(column).is_null())
        # Among few values, one that keeps coming back is a level, as with tax classes 1, 2 and 2A.
        repeats = max(Counter(unread).values(), default=0)
        has_levels = sample.n_unique() <= 30 and repeats >= max(3, len(sample) / 200)
        has_levels &= not is_price
        return column if len(unread) <= (1 - share) * len(sample) and not has_levels else None

    def _is_tick(self, header: str) -> bool:
        """Whether the column holds one way of saying yes, and is otherwise blank."""
        sample, cells = self.sample(header), self.raw.cells[header]
        first = sample[0]
        if not (first in _TICKS or numbers.WORDS.get(first)) or sample.n_unique() > 1:
            return False
        if vocabulary.ROOMS.matches(header) or vocabulary.MEASURE.matches(header):
            return False
        written = numbers.tidy(cells.unique().cast(pl.String))
        return written.has_nulls() and written.drop_nulls().n_unique() == 1

    def _holds_codes(self, header: str) -> bool:
        sample = self.sample(header)
        if not self._is_plain(header) and sample.str.contains(r"^0\d+$").sum() > len(sample) / 50:
            return not vocabulary.MEASURE.matches(header)
        return vocabulary.names_codes(header) and not sample.str.contains(r"\.\d*[1-9]").any()

    def _holds_compact_dates(self, header: str) -> bool:
        """As 20240131, 202401 and Taiwan's 1130131 are. Other numbers seldom all fit."""
        sample = self.sample(header)
        if not any(
            map(_COMPACT_DATE.fullmatch, self.written(header)[:3])
        ) or vocabulary.MEASURE.matches(header):
            return False
        fitting = sample.filter(sample.str.contains(f"^{_COMPACT_DATE.pattern}$"))
        months = fitting.str.extract(r"^(?:(?:19|20)\d\d|\d{3})(\d\d)").n_unique()
        is_clear = months >= 3 or vocabulary.ROLES["date"].matches(header)
        return is_clear and len(fitting) > 0.9 * len(sample) and self.holds_dates(header)

    def holds_dates(self, header: str) -> bool:
        if header not in self._dated:
            self._dated[header] = self._are_dates(header)
        return self._dated[header]

    def _are_dates(self, header: str) -> bool:
        sample = self.sample(header)
        trial = sample.gather_every(1 + len(sample) // (5 * _TRIAL_SIZE))
        if trial.str.contains(_DATE_LIKE).sum() <= len(trial) / 2:
            return False
        if dates.if_all_iso(trial) is not None:
            return True
        return dates.parse(trial, self._proven_order(header)).count() > len(trial) / 2

    def parsed(self, column: Column) -> pl.Series:
        """The sample as numbers."""
        sample = self.sample(column.header)
        if self._is_plain(column.header) and column.decimal == ".":
            return sample.cast(pl.Float64)
        return numbers.parse(sample, column.decimal, column.unit, column.words)

    def number(self, header: str, stored: Column | None = None, worded: bool = False) -> Column:
        """The column as numbers. `stored` settles what the cells leave open."""
        column = stored or Column(header, "number", header)
        if self.raw.cells[header].dtype.is_numeric():
            return replace(column, header=header, decimal=".")
        if all(cell.isdecimal() for cell in self.written(header)):
            return replace(column, header=header, decimal=self.raw.decimal or column.decimal)
        decimal = self._mark(header) or _MARKS[self.options.decimal] or self.usual_mark
        decimal = decimal or self.raw.decimal or column.decimal
        unit = column.unit if stored else self._unit(header)
        column = replace(column, header=header, decimal=decimal, unit=unit)
        if worded and set(_OF_A_NUMBER.sub("", "".join(self.written(header)))) not in _NO_WORDS:
            return replace(column, words=numbers.agreed_words(self.sample(header), decimal, unit))
        return column

    def _unit(self, header: str) -> str | None:
        """The cells' commonest unit; or the header's, since that is the unit of the bare numbers."""
        is_worded = any(map(_WORDED.search, self.written(header)))
        usual = numbers.usual_unit(self.sample(header)) if is_worded else None
        named = vocabulary.unit_in(header)
        return named if usual and named and units.factor(usual, named) else usual

    def amount(self, header: str) -> Column:
        """A price or an area, for which a wrong guess at the decimal mark would be fatal."""
        is_text = self.raw.cells[header].dtype == pl.String and self.raw.decimal != "."
        is_open = is_text and not (self._mark(header) or self.options.decimal or self.usual_mark)
        # Semicolons suggest a decimal comma, but prove nothing.
        marks = ".," if self.raw.decimal == "," else "."
        if is_open and (example := numbers.open_example(self.sample(header), marks)):
            raise ComparandError(
                f"In {self.raw.source}, column {header!r}, the mark in {example!r} could be for "
                f"decimals or thousands. Say which with {option('decimal', 'point')} or "
                f"{option('decimal', 'comma')}."
            )
        return self.number(header, worded=True)

    def date(self, header: str, stored: bool | None = None, needed: bool = True) -> Column:
        """The column as dates. `stored` is the order to use if the cells leave it open."""
        day_first = self._day_first(header)
        if needed and self.options.date_order and self._proven_order(header) == (not day_first):
            other = "month-first" if day_first else "day-first"
            raise ComparandError(
                f"The dates in column {header!r} of {self.raw.source} are {other}, not "
                f"{self.options.date_order}. Give {option('date_order', other)}."
            )
        day_first = stored if day_first is None else day_first
        is_open = needed and day_first is None and dates.if_all_iso(self.sample(header)) is None
        if is_open and (example := dates.open_example(self.sample(header))):
            raise ComparandError(
                f"In {self.raw.source}, column {header!r}, {example!r} could have the day or the "
                f"month first. Say which with {option('date_order', 'day-first')} or "
                f"{option('date_order', 'month-first')}."
            )
        return Column(header, "date", header, day_first=day_first)

    def _day_first(self, header: str) -> bool | None:
        order = self.options.date_order
        return order == "day-first" if order else self._proven_order(header)

    def _proven_order(self, header: str) -> bool | None:
        proven = None
        written = self.written(header)
        if sum(map(bool, map(_DAY_AND_MONTH.match, written))) > len(written) / 4:
            cells = self.raw.cells[header].unique().cast(pl.String)
            proven = dates.is_day_first(numbers.tidy(cells))
        return proven

    def _is_plain(self, header: str) -> bool:
        if header not in self._plain:
            self._plain[header] = all(map(_PLAIN_NUMBER.fullmatch, self.written(header)))
        return self._plain[header]

    def _mark(self, header: str) -> str | None:
        if header not in self._marks:
            cells = self.written(header) if self.raw.cells[header].dtype == pl.String else []
            mark = None
            # Among the words of an address, a comma between two figures proves nothing.
            is_worded = vocabulary.MEASURE.matches(header)
            has_marks = "." in (joined := "".join(cells)) or "," in joined
            if has_marks and any(map((_MARKED_AFTER_WORDS if is_worded else _MARKED).match, cells)):
                is_clear = self._is_plain(header) and any(map(_SURELY_DECIMAL.search, cells))
                mark = "." if is_clear else numbers.decimal_mark(self.sample(header), is_worded)
            self._marks[header] = mark
        return self._marks[header]

    @cached_property
    def usual_mark(self) -> str | None:
        marks = Counter(filter(None, map(self._mark, self.raw.cells.columns)))
        return max(sorted(marks), key=marks.__getitem__, default=None)
