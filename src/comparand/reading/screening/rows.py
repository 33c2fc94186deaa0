"""Each row's reason for exclusion. The first reason that a row is given stands."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from comparand.arrays import Flags, Ints
from comparand.errors import ComparandError
from comparand.messages import option
from comparand.options import names
from comparand.reading.reasons import Excluded

_REASONS = list(Excluded)
_TEXTS = pl.Series("reason", [None, *(reason.value for reason in _REASONS)])


class Verdicts:
    def __init__(self, count: int) -> None:
        self._codes = np.zeros(count, np.uint8)
        self.spared = np.zeros(count, bool)
        """From here on, these rows are not excluded."""

    @property
    def kept(self) -> Flags:
        return np.asarray(self._codes == 0)

    def exclude(self, rows: Flags | Ints, reason: Excluded) -> None:
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows
        is_open = (self._codes[positions] == 0) & ~self.spared[positions]
        self._codes[positions[is_open]] = 1 + _REASONS.index(reason)

    def reasons(self, rows: Ints | None = None) -> pl.Series:
        """Null for a row that is kept."""
        if rows is None and not self._codes.any():
            return _TEXTS.clear(len(self._codes))
        return _TEXTS.gather(self._codes if rows is None else self._codes[rows])


def named_rows(rows: Sequence[int | str], count: int, name: str) -> Flags:
    """For each of a file's `count` rows, whether the option `name` has it."""
    named = np.zeros(count, bool)
    for entry in names(rows):
        span = re.fullmatch(r"(\d+)(?:-(\d+))?", entry)
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= count:
            raise ComparandError(
                f"{option(name)} names {entry!r}, but the rows run from 1 to {count:,}."
            )
        named[int(span[1]) - 1 : int(span[2] or span[1])] = True
    return named


def flags(series: pl.Series) -> Flags:
    return (series.fill_null(False) if series.has_nulls() else series).to_numpy()
