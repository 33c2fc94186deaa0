"""Conditions on rows, such as town=Bedok|Yishun. They are parsed, never run."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from comparand.errors import ComparandError, suggestion
from comparand.layout import Column
from comparand.reading.headers import fold, lookup, require
from comparand.reading.parsing import dates, numbers
from comparand.reading.parsing.columns import Profile
from comparand.reading.parsing.conversion import convert
from comparand.reading.parsing.labels import as_text, label_key

BLANK = "(blank)"
_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_SIGN = re.compile(r"!=|!~|>=|<=|=[=<>]|[=~<>]")
_SPELLINGS = {"==": "=", "=>": ">=", "=<": "<="}
_LABEL = re.compile(r"(?:\\[|\\]|[^|])+")


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    """= or != for labels, ~ or !~ for words within them, or an order for numbers and dates."""
    labels: tuple[str, ...]

    @classmethod
    def parse(cls, text: str, names: Iterable[str] = ()) -> "Condition":
        """`names` are the columns there are, of which one may itself hold a sign."""
        known, signs = list(names), list(_SIGN.finditer(text))
        named = [sign for sign in signs if text[: sign.start()].strip() in known]
        sign = named[-1] if named else next(iter(signs), None)
        labels = _LABEL.findall(text[sign.end() :]) if sign else []
        if not sign or not sign.start() or not labels or (sign[0] in _ORDERS and labels[1:]):
            raise ComparandError(
                f"The condition {text!r} cannot be read. Write one like 'town=Bedok|Yishun', "
                f"'code!=25', 'price>=1000' or 'unit={BLANK}'."
            )
        labels = [re.sub(r"\\([|\\])", r"\1", label).strip() for label in labels]
        return cls(text[: sign.start()].strip(), _SPELLINGS.get(sign[0], sign[0]), tuple(labels))

    def __str__(self) -> str:
        labels = (re.sub(r"([|\\])", r"\\\1", label) for label in self.labels)
        return f"{self.column}{self.sign}{'|'.join(labels)}"

    @property
    def is_negative(self) -> bool:
        return self.sign.startswith("!")

    def met(self, profile: Profile) -> pl.Series:
        """A blank meets only a negative condition, unless it is named."""
        if self.sign in _ORDERS:
            return self._compared(profile).fill_null(False)
        cells = self._cells(profile)
        named = self._named(cells.unique().to_list())
        found = cells.is_in(pl.Series(named, dtype=pl.String).implode(), nulls_equal=True)
        if not self.is_negative:
            return found
        # A row that lacks the column does not have it blank.
        omitted = profile.raw.omitted
        return (
            ~found | omitted[header] if (header := lookup(self.column, omitted.columns)) else ~found
        )

    def require_labels(self, profile: Profile, every: bool) -> None:
        """A label that no row has is likely a slip of the pen."""
        if self.sign not in ("=", "!="):
            return
        seen = self._cells(profile).unique().sort()
        keys = set(map(label_key, seen))
        unseen = [label for label in self.labels if _key(label) not in keys]
        if unseen and (every or len(unseen) == len(self.labels)):
            choices = suggestion(unseen[0], map(str.strip, seen.drop_nulls().head(5000)))
            if "," in unseen[0] and keys & set(map(_key, unseen[0].split(","))):
                choices = f"Separate labels with |, as in {unseen[0].replace(',', '|')!r}."
            raise ComparandError(
                f"No row of {profile.raw.source} has {unseen[0]!r} in {self.column!r}. {choices}"
            )

    def _named(self, cells: list[str | None]) -> list[str | None]:
        if self.sign.endswith("~"):
            words = list(map(fold, self.labels))
            return [cell for cell in cells if any(word in fold(cell or "") for word in words)]
        keys = set(map(_key, self.labels))
        return [cell for cell in cells if label_key(cell) in keys]

    def _cells(self, profile: Profile) -> pl.Series:
        cells = profile.raw.cells
        if header := lookup(self.column, cells.columns):
            return as_text(cells[header])
        column = self._part(profile)
        return as_text(convert(cells[column.header], column)[0])

    def _part(self, profile: Profile) -> Column:
        columns = {column.name: column for column in profile.columns}
        return columns[require(self.column, columns, profile.raw.source)]

    def _compared(self, profile: Profile) -> pl.Series:
        header = lookup(self.column, profile.raw.cells.columns)
        column = profile.infer(header)[0] if header else self._part(profile)
        limit: object
        if column.kind == "date":
            first, last = dates.period(self.labels[0], f"In {str(self)!r},")
            column, limit = profile.date(column.header), first if self.sign in (">=", "<") else last
        else:
            if column.kind == "text" and profile.parsed(profile.number(column.header)).count():
                column = profile.number(column.header)
            text = numbers.tidy(pl.Series(self.labels))
            limit = numbers.parse(text, numbers.decimal_mark(text) or ".", column.unit)[0]
        if column.kind == "text" or limit is None:
            raise ComparandError(
                f"The condition {str(self)!r} needs numbers or dates. For labels, use = or !=."
            )
        values = convert(profile.raw.cells[column.header], column)[0]
        return pl.Series(_ORDERS[self.sign](values, limit))


def _key(label: str) -> str | None:
    return None if label == BLANK else label_key(label)


def parsed(texts: Iterable[str], profile: Profile) -> list[Condition]:
    return [Condition.parse(text, profile.raw.cells.columns) for text in texts]


def all_met(conditions: Iterable[Condition], profile: Profile) -> pl.Series:
    met = pl.repeat(True, len(profile.raw.cells), eager=True)
    for condition in conditions:
        met &= condition.met(profile)
    return met
