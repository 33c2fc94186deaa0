"""Telling a gap from a blank that means 'does not apply'."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from comparand.reading.parsing.labels import is_among
from comparand.text import listing

FEWEST_ROWS = 3
AGREEMENT = 0.9


@dataclass(frozen=True)
class Exemption:
    """The homes to which a number does not apply."""

    category: str
    levels: tuple[str, ...] = ()
    """With none, they are the homes whose category is blank."""

    def __str__(self) -> str:
        if self.levels:
            return f"{self.category} {listing(self.levels, 3)}"
        return f"a blank {self.category}"

    def covers(self, labels: pl.Series) -> pl.Series:
        if not self.levels:
            return labels.is_null()
        return is_among(labels, self.levels).fill_null(False)


def exemptions(table: pl.DataFrame, names: Iterable[str]) -> dict[str, Exemption]:
    """Of the named columns, the numbers that are blank for a whole kind of home.

    A garage's year is blank with its type. A land area is blank for every flat; EM could not tell
    that from the effect of being a flat, so it counts when the kind is among the names too.
    """
    named, found = [table[name] for name in names], {}
    blanks = [c for c in table if c.dtype == pl.String and c.null_count() >= FEWEST_ROWS]
    kinds = [column for column in named if column.dtype == pl.String]
    for number in (c for c in named if c.dtype != pl.String and c.has_nulls()):
        gaps = number.is_null()
        by_blank = [Exemption(column.name) for column in blanks]
        by_level = [Exemption(c.name, levels) for c in kinds if (levels := _without(c, gaps))]
        for candidates in (by_level, by_blank):
            best = AGREEMENT
            for candidate in candidates:
                covered = candidate.covers(table[candidate.category])
                if (overlap := int((gaps & covered).sum()) / int((gaps | covered).sum())) > best:
                    found[number.name], best = candidate, overlap
    return found


def _without(labels: pl.Series, gaps: pl.Series) -> tuple[str, ...]:
    """The levels that never have the number, the largest first, unless chance would explain it."""
    counts = pl.DataFrame({"level": labels, "gap": gaps}).drop_nulls().group_by("level")
    never = counts.agg(pl.len(), pl.col("gap").all()).filter("gap")
    never = never.sort("len", "level", descending=[True, False])
    return tuple(never["level"]) if len(never) and never["len"][0] >= 20 else ()
