"""An investor's wishes. They are parsed, and never run as code."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from comparand.arrays import Flags
from comparand.errors import ComparandError, suggestion
from comparand.hedonics.variables import Variables
from comparand.reading.headers import key
from comparand.reading.parsing import numbers
from comparand.reading.parsing.labels import is_among
from comparand.results import figure
from comparand.text import listing

_SIGNS = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_SPELLINGS = {"==": "=", "≥": ">=", "≤": "<=", "=>": ">=", "=<": "<="}
_SHORT_NAMES = {"beds": "bed", "bedrooms": "bed", "baths": "bath", "bathrooms": "bath"}
BUDGET = "the budget"


@dataclass(frozen=True)
class Wish:
    column: str
    sign: str
    target: float | tuple[str, ...]

    def __str__(self) -> str:
        if isinstance(self.target, tuple):
            return f"{self.column} {self.sign} {' or '.join(self.target)}"
        return (
            f"{BUDGET} of {figure(self.target)}"
            if self.column == BUDGET
            else f"{self.column} {self.sign} {self.target:g}"
        )

    def met(self, values: pl.Series) -> Flags:
        """A home for which it is not known does not meet it."""
        if not isinstance(self.target, tuple):
            return np.asarray(_SIGNS[self.sign](values, self.target).fill_null(False))
        named = is_among(values, self.target)
        return (named if self.sign == "=" else ~named).fill_null(False).to_numpy()

    def eased(self, values: pl.Series) -> str:
        """The least change that one of `values` would satisfy."""
        known = values.drop_nulls()
        if known.is_empty():
            return f"drop {self}"
        if isinstance(self.target, tuple):
            return f"for {self}, accept {listing(known.value_counts(sort=True).to_series().head(3).to_list())}"
        nearest = known[int(np.abs(known.to_numpy() - self.target).argmin())]
        verb = (
            "raise"
            if nearest > self.target
            else "lower"
            if nearest < self.target
            else "include the limit of"
        )
        return f"{verb} {self} by {figure(abs(nearest - self.target))}, to {figure(nearest)}"


def amount(text: str | float, what: str) -> float:
    cell = numbers.tidy(pl.Series([str(text)]))
    found = numbers.parse(
        cell.str.replace(r"(\d)m$", "${1}mn"), numbers.decimal_mark(cell) or ".", None
    )[0]
    if found is None:
        raise ComparandError(f"{what} needs a number, not {text!r}.")
    return float(found)


def parse_wish(text: str, variables: Variables) -> Wish:
    parts = re.fullmatch(r"\s*([^<>=!≥≤]+?)\s*([<>!=]=|=[<>]|[<>=≥≤])\s*([^<>=]+?)\s*", text)
    if parts is None:
        raise ComparandError(
            f"The wish {text!r} cannot be read. Write one like 'bedrooms>=3' or 'town=Bedok|Yishun'."
        )
    name, sign = parts[1].strip("`"), _SPELLINGS.get(parts[2], parts[2])
    if not variables.header(name) and (stem := _SHORT_NAMES.get(key(name))):
        alike = [
            header for header in variables.homes.layout.features if key(header).startswith(stem)
        ]
        name = alike[0] if len(alike) == 1 else name
    name, values = variables.header(name) or name, variables.column(name)
    if values.dtype != pl.String:
        return Wish(name, sign, amount(parts[3], f"The wish {text!r}"))
    if sign not in ("=", "!="):
        raise ComparandError(f"In the wish {text!r}, {name} holds text, so only = and != apply.")
    labels = tuple(label.strip(" '\"") for label in parts[3].split("|"))
    for label in labels:
        if not Wish(name, "=", (label,)).met(values.unique()).any():
            raise ComparandError(
                f"No sale has {name} {label!r}. {suggestion(label, values.drop_nulls().unique().sort())}"
            )
    return Wish(name, sign, labels)


def relaxations(wishes: Sequence[Wish], columns: Sequence[pl.Series]) -> list[str]:
    """When no home meets every wish: each single change that would do, or else the fewest together."""
    unmet = np.array([~wish.met(values) for wish, values in zip(wishes, columns, strict=True)])
    fewest = unmet.sum(axis=0) == unmet.sum(axis=0).min()
    advice = []
    for pattern in np.unique(unmet[:, fewest], axis=1).T:
        homes = np.flatnonzero((unmet == pattern[:, None]).all(axis=0))
        homes = homes if pattern.sum() == 1 else homes[:1]
        changes = " and ".join(
            wishes[k].eased(columns[k][homes]) for k in np.flatnonzero(pattern).tolist()
        )
        advice.append(f"{changes[0].upper()}{changes[1:]}.")
    return advice[:5]
