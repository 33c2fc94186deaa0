"""The columns by which two tables are joined, and their ids in one spelling."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from comparand.errors import ComparandError
from comparand.messages import option
from comparand.options import entries, names
from comparand.reading import vocabulary
from comparand.reading.formats.raw import Raw
from comparand.reading.headers import key, lookup
from comparand.reading.inference.candidates import prior
from comparand.reading.parsing.labels import as_text
from comparand.text import listing

TRIAL_ROWS = 500
MOST_CANDIDATES = 12
LEAST_MATCHED = 0.3
"""For a key that nobody named."""


@dataclass(frozen=True)
class Key:
    left: tuple[str, ...]
    right: tuple[str, ...]
    """Its columns, as the rows call them and as the joined table does."""

    def __str__(self) -> str:
        pairs = zip(self.left, self.right, strict=True)
        return ",".join(left if left == right else f"{left}={right}" for left, right in pairs)

    def ids(self, rows: pl.DataFrame, table: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        """012-34.5 is 12345, unless that would make one of two ids such as 1-23 and 12-3."""
        spaced = _spaced(rows.select(self.left)), _spaced(table.select(self.right))
        left, right = (ids.str.replace_all(" ", "", literal=True) for ids in spaced)
        return (left, right) if right.n_unique() == spaced[1].n_unique() else spaced


def _spaced(cells: pl.DataFrame) -> pl.Series:
    """Without case or leading zeros, and with a space for any punctuation."""
    parts = (
        pl.lit(as_text(column))
        .str.to_lowercase()
        .str.replace(r"^\s*(\d+)\.0+\s*$", "$1")
        .str.replace_all(r"^[\W_0]+|[\W_]+$", "")
        .str.replace_all(r"[\W_]+", " ")
        for column in cells
    )
    ids = pl.select(id=pl.concat_str(parts, separator="|")).to_series()
    return ids.replace(["", "na", "n a", "null"], None)


def stated_key(raw: Raw, table: Raw, given: Sequence[str]) -> Key:
    """The first of those given that both tables have."""
    for text in entries(given):
        left, right = [], []
        for own, _, other in (name.partition("=") for name in names([text], raw.cells.columns)):
            own, other = own.strip(), (other or own).strip()
            # A file of homes may call its id as the joined table does.
            left.append(lookup(own, raw.cells.columns) or lookup(other, raw.cells.columns) or "")
            right.append(lookup(other, table.cells.columns) or "")
        if left and all(left) and all(right):
            return Key(tuple(left), tuple(right))
    raise ComparandError(
        f"{option('join_on')} names columns that {raw.source} and {table.source} do not both have. "
        f"The second has {listing(list(map(repr, table.cells.columns)), 12)}."
    )


def find_key(raw: Raw, table: Raw) -> Key:
    """Ids are varied, and those of the rows are among those of the table."""
    trial = raw.cells.gather_every(1 + len(raw.cells) // TRIAL_ROWS)
    lefts, rights = _candidates(trial, table.cells), _candidates(table.cells, raw.cells)
    scores = {Key((left,), (right,)): _bonus(left, right) for left in lefts for right in rights}
    # Two halves of one number, as major and minor, pick out a parcel only together.
    halves = {
        left: right
        for left in trial.columns
        if not vocabulary.is_understood(left) and (right := lookup(left, table.cells.columns))
    }
    if 1 < len(halves) <= 3:
        scores[Key(tuple(halves), tuple(halves.values()))] = 0.2
    for candidate, bonus in list(scores.items()):
        wanted, known = candidate.ids(trial, table.cells)
        matched = int(wanted.is_in(known.drop_nulls().implode()).sum()) / len(wanted)
        # Two files that each number their own rows match perfectly, and mean nothing by it.
        is_named = all(prior("id", name) > 1 for name in (*candidate.left, *candidate.right))
        is_telling = is_named or (wanted.str.len_chars() > 4).any()
        distinct = known.n_unique() / len(known)
        if is_telling and matched >= LEAST_MATCHED and (distinct > 0.1 or is_named):
            scores[candidate] = matched + distinct + bonus
        else:
            del scores[candidate]
    if not scores:
        raise ComparandError(
            f"{raw.source} and {table.source} have no ids in common. Name the columns to join by, "
            f"as in {option('join_on', 'pin=parcel_id')}."
        )
    return max(scores, key=scores.__getitem__)


def missing_part(raw: Raw, table: Raw, by: Key, ids: pl.Series) -> str | None:
    """A column of both tables that is the rest of the id."""
    if not ids.is_duplicated().any():
        return None
    for left in raw.cells.columns:
        is_reference = vocabulary.concepts(left) <= {"id", "code", "parcel"} and left not in by.left
        if is_reference and (right := lookup(left, table.cells.columns)):
            wanted, known = Key((*by.left, left), (*by.right, right)).ids(
                raw.cells.head(TRIAL_ROWS), table.cells
            )
            if (
                known.n_unique() > ids.n_unique()
                and wanted.is_in(known.implode()).sum() > len(wanted) / 2
            ):
                return left
    return None


def _bonus(left: str, right: str) -> float:
    return 0.05 * ((key(left) == key(right)) + prior("id", left) + prior("id", right))


def _candidates(cells: pl.DataFrame, other: pl.DataFrame) -> list[str]:
    varied = [c.name for c in cells.head(TRIAL_ROWS) if c.n_unique() > len(c) / 10]
    named = [name for name in varied if prior("id", name) or vocabulary.ADDRESS.matches(name)]
    shared = [n for n in varied if not vocabulary.is_understood(n) and lookup(n, other.columns)]
    return list(dict.fromkeys(named + shared))[:MOST_CANDIDATES]
