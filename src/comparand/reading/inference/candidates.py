"""The columns that may play a role, with a sample of whole rows by which to weigh them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.errors import ComparandError
from comparand.layout import Column
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.parsing.columns import Profile
from comparand.reading.parsing.conversion import convert
from comparand.text import listing

FEWEST_ROWS = 8
SIDE_EVENT = 0.4
"""The share of its prior that is left to a listing's or a record's price or date."""
LATEST = 0.8
"""And to a parcel's last sale, which is not always the row's own."""
MOST_FACTORS = 30
PRODUCT_TOLERANCE = 0.01
_OF_THE_SALE = ("price", "unit_price", "year", "month", "day")
T = TypeVar("T")


@dataclass
class Candidates:
    profile: Profile
    columns: dict[str, Column]
    """By name; all but those that the user leaves out."""
    roles: dict[str, str] = field(default_factory=dict)
    """Those decided so far."""
    _numbers: dict[str, Floats] = field(default_factory=dict)
    _values: dict[str, pl.Series] = field(default_factory=dict)

    def free(self, *kinds: str) -> list[str]:
        taken = self.roles.values()
        return [
            n for n, c in self.columns.items() if n not in taken and c.kind in (kinds or c.kind)
        ]

    def read(self, column: Column) -> pl.Series:
        return convert(self.profile.rows[column.header], column)[0]

    def values(self, name: str) -> pl.Series:
        if name not in self._values:
            column = self.columns[name]
            if column.kind == "text" and not column.part:
                column = replace(column, kind="id")  # Which leaves the labels as they are written.
            self._values[name] = self.read(column)
        return self._values[name]

    def numbers(self, name: str) -> Floats:
        """NaN for a gap."""
        if name not in self._numbers:
            values = self.values(name)
            self._numbers[name] = (
                values if values.dtype == pl.Float64 else values.cast(pl.Float64, strict=False)
            ).to_numpy()
        return self._numbers[name]

    def positive(self, name: str) -> Floats:
        """NaN for what no price or size can be."""
        values = self.numbers(name)
        return np.where(values > 0, values, np.nan)

    def filled(self, name: str) -> float:
        return float(np.mean(self.numbers(name) > 0))

    def median(self, name: str) -> float:
        values = self.numbers(name)
        values = np.sort(values[values > 0])
        return float(values[len(values) // 2]) if len(values) else 0.0

    def is_continuous(self, name: str) -> bool:
        values = self.numbers(name)
        values = values[np.isfinite(values)]
        return len(np.unique(values)) > min(15, len(values) / 2)

    def priors(self, role: str, names: Iterable[str]) -> dict[str, float]:
        """Of those names whose header speaks for the role."""
        priors = {name: found for name in names if (found := prior(role, name))}
        return self.own_first(priors) if role in _OF_THE_SALE else priors

    def own_first(self, found: dict[str, T]) -> dict[str, T]:
        """A joined table may have its parcels' last sales, which must not stand in for the rows' own."""
        joined = self.profile.raw.joined
        return {n: x for n, x in found.items() if self.columns[n].header not in joined} or found

    @cached_property
    def _changes(self) -> tuple[list[str], Floats]:
        """The measures, and (measure, pair) differences in logs between pairs of rows."""
        names = [n for n, c in self.columns.items() if c.kind == "number" and self.is_continuous(n)]
        names = sorted(names, key=lambda name: not vocabulary.MEASURE.matches(name))[:MOST_FACTORS]
        step = 1 + len(self.profile.rows) // 400
        logs = (
            np.log([self.positive(name)[::step] for name in names]).reshape(len(names), -1)
            if names
            else np.empty((0, 2))
        )
        half = logs.shape[1] // 2
        return names, logs[:, :half] - logs[:, half : 2 * half]

    def factors(self, total: str) -> list[tuple[str, str]]:
        """The pairs of columns whose product is `total`, in any units; each pair in both orders."""
        names, changes = self._changes
        if total not in names:
            return []
        moves = np.abs(changes) > 3 * PRODUCT_TOLERANCE
        whole = changes[names.index(total)]
        telling = moves[:, None] & moves[None] & np.isfinite(whole)
        exact = telling & (np.abs(whole - changes[:, None] - changes[None]) < PRODUCT_TOLERANCE)
        tried, met = telling.sum(axis=2), exact.sum(axis=2)
        # In some registers half the rows have a parking space, whose price is taken out first.
        holds = (met >= np.minimum(tried, FEWEST_ROWS)) & (tried >= 3) & (met > tried / 4)
        return [(names[i], names[j]) for i, j in np.argwhere(holds) if i != j]

    def sole_best(
        self, role: str, scores: dict[str, float], differ: Callable[[str, str], bool]
    ) -> str:
        """The best, unless another that differs from it is as good."""
        best, *others = sorted(scores, key=lambda name: -scores[name])
        if rivals := [n for n in others if scores[n] > scores[best] - 0.1 and differ(best, n)]:
            raise ComparandError(
                f"In {self.profile.raw.source}, {listing([repr(n) for n in (best, *rivals)])} could "
                f"each be the {role}. Choose one with {option(role)}."
            )
        return best

    def differ(self, first: str, second: str) -> bool:
        """Whether two measures are more than one thing in two units."""
        ratios = self.positive(first) / self.positive(second)
        ratios = ratios[np.isfinite(ratios)]
        if len(ratios) < 3:
            return not len(ratios) or not np.allclose(ratios, 1)
        usual = float(np.median(ratios))
        is_scattered = np.mean(np.abs(ratios / usual - 1) > 0.01) > 0.1
        return bool(is_scattered or (usual != 1 and 0.9 < usual < 1.1))


def prior(role: str, header: str) -> float:
    found = vocabulary.ROLES[role].prior(header)
    is_aside = found and role != "id" and vocabulary.SIDE_EVENT.matches(header)
    return found * (
        SIDE_EVENT if is_aside else LATEST if "latest" in vocabulary.concepts(header) else 1
    )


def rank_correlation(first: Floats, second: Floats) -> float:
    """Spearman's, over the rows that have both; 0 if too few do."""
    known = np.isfinite(first) & np.isfinite(second)
    if known.sum() < FEWEST_ROWS:
        return 0.0
    x, y = (pl.Series(values[known]).rank().to_numpy() for values in (first, second))
    return float(np.corrcoef(x, y)[0, 1]) if x.std() and y.std() else 0.0
