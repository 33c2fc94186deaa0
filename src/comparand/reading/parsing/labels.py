"""Labels, which mean the same however they are retyped."""

import re
import unicodedata
from collections.abc import Sequence

import polars as pl

from comparand.reading.parsing import numbers

_WHOLE_NUMBER = re.compile(r"0*(\d+)([.,]0+)?")
_BLANKS = frozenset(numbers.MISSING_MARKS) - frozenset(numbers.REAL_LEVELS)


def as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return cells
    text = cells.cast(pl.String)
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text


def label_key(label: str | None) -> str | None:
    """The same for 'Oak St.' and 'OAK ST', or for 02100 and 2100. None for a mark that means missing."""
    if label and label.isascii() and label.isdigit():
        return label.lstrip("0") or "0"  # Most ids are such, and the rest of this is slow.
    key = " ".join(unicodedata.normalize("NFKC", label or "").lower().replace("\0", " ").split())
    if key in _BLANKS:
        return None
    key = key.removesuffix(".").rstrip()
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(key)) else key


def label_keys(labels: pl.Series) -> pl.Series:
    return pl.Series(labels.name, list(map(label_key, labels.to_list())), pl.String)


def is_among(labels: pl.Series, wanted: Sequence[str]) -> pl.Series:
    """Whether each label is one of those wanted, in any spelling. Null for a blank."""
    seen = labels.drop_nulls().unique()
    named = seen.filter(label_keys(seen).is_in(label_keys(pl.Series(wanted)).implode()))
    return labels.is_in(named.implode())


def tally(labels: pl.Series) -> list[tuple[str, int]]:
    """Each label with its count, the commonest last. Blanks are not counted."""
    return labels.alias("label").drop_nulls().value_counts().sort("count", "label").rows()


def unified(cells: pl.Series) -> pl.Series:
    """Every spelling of a label becomes its commonest one."""
    if len(cells) > 50_000 and cells[:: len(cells) // 25_000].n_unique() > 22_000:
        return cells
    distinct = [
        cell for cell in (cells.unique() if len(cells) > 1 else cells).to_list() if cell is not None
    ]
    keys = {cell: label_key(cell) for cell in distinct}
    if len(set(keys.values())) < len(keys):
        distinct = [label for label, _ in tally(cells)]
    usual = {keys[cell]: " ".join(cell.split()) if keys[cell] else None for cell in distinct}
    changed = {cell: usual[key] for cell, key in keys.items() if usual[key] != cell}
    return cells.replace(changed) if changed else cells
