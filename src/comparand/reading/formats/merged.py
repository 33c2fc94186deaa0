"""Merged cells, which hold their value only at the top left."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from comparand.reading.formats.grid import SEARCHED_ROWS
from comparand.reading.formats.sheet_xml import Merge

MOST_HEADER_ROWS = 3
_VALUE = re.compile(r"(?!(19|20)\d\d$)[-+($€£¥ ]*\d[\d\W]*")
"""A number or date, but not a year, which may be a header."""


def unmerged(grid: pl.DataFrame, merges: Sequence[Merge]) -> pl.DataFrame:
    """Each value repeated down its rows, and a header of several rows joined in the last of them."""
    merges = [m for m in merges if 0 <= m.left < grid.width and 0 <= m.top < grid.height]
    downward = [merge for merge in merges if merge.bottom > merge.top]
    if not downward:
        return grid
    filled = _filled_down(grid, downward)
    rows = _header_rows(filled, downward)
    if not rows:
        return filled
    # A heading across several columns names their group, not the first of them.
    groups = {(m.top, m.left) for m in merges if m.right > m.left and m.bottom < rows[-1]}
    columns = []
    for place, (own, column) in enumerate(zip(grid, filled, strict=True)):
        texts = {row: text for row in rows if (text := own[row])}
        words = [text for row, text in texts.items() if (row, place) not in groups]
        header = " ".join(words or texts.values()) or None
        columns.append(column.scatter(list(rows), [None] * (len(rows) - 1) + [header]))
    return pl.DataFrame(columns)


def _filled_down(grid: pl.DataFrame, merges: Sequence[Merge]) -> pl.DataFrame:
    by_column = defaultdict(list)
    for merge in merges:
        by_column[merge.left].append(merge)
    # A row with nothing of its own is only the lower half of a title, a note or a tall row.
    is_used = grid.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    rows, columns = np.arange(grid.height), grid.get_columns()
    for place, found in by_column.items():
        origins = rows.copy()
        for merge in found:
            origins[merge.top : merge.bottom + 1] = merge.top
        columns[place] = columns[place].gather(np.where(is_used, origins, rows))
    return pl.DataFrame(columns)


def _header_rows(filled: pl.DataFrame, merges: Sequence[Merge]) -> range:
    """The rows that merges tie to the first full one, if they hold only labels."""
    top = [[cell for cell in row if cell] for row in filled.head(SEARCHED_ROWS).iter_rows()]
    widest = max(map(len, top))
    first = next(index for index, row in enumerate(top) if len(row) >= 0.7 * widest)
    tied = [m for m in merges if m.top <= first <= m.bottom < m.top + MOST_HEADER_ROWS]
    if not tied:
        return range(0)
    rows = range(min(m.top for m in tied), min(max(m.bottom for m in tied) + 1, len(top)))
    return range(0) if any(_VALUE.fullmatch(cell) for row in rows for cell in top[row]) else rows
