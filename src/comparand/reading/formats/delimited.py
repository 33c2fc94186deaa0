"""Delimited text to a grid of cells."""

import codecs
import csv
import io
import itertools
from collections import Counter

import polars as pl

from comparand.errors import ComparandError
from comparand.messages import option
from comparand.reading.formats import encodings, limits

SEPARATORS = ",;\t|"
HEAD_BYTES = 100_000
SPARE_COLUMNS = 2
OVERFLOW = "overflow"
"""A column that is true for a row with more cells than the table has columns."""


def read_grid(data: bytes, source: str, encoding: str) -> tuple[pl.DataFrame, str]:
    """Every line's cells as text, and the separator."""
    try:
        if codecs.lookup(encoding).name not in ("utf-8", "ascii"):
            data = data.decode(encoding).encode()
        head = data[:HEAD_BYTES].decode("utf-8-sig", "ignore")
        separator, width = _shape(head)
        limits.check_lines(source, data, width)
        if f'{separator} "' in head or "\n" not in head:
            data = _tidied(data, separator)
        try:
            grid = _cells(data, separator, width)
        except pl.exceptions.ComputeError:
            grid = _cells(_tidied(data, separator), separator, width)
    except LookupError:
        raise encodings.unknown(encoding) from None
    except (UnicodeError, csv.Error, pl.exceptions.PolarsError) as error:
        raise ComparandError(
            f"{source} cannot be read as a table in {encoding} ({str(error)[:120]}). "
            f"Name its encoding with {option('encoding')}, or check for a quotation mark that is "
            "not closed."
        ) from None
    if b'"' in data:
        _check_quotes(grid, separator, source)
    return grid, separator


def _shape(head: str) -> tuple[str, int]:
    """The separator that splits the most lines alike, and the number of cells that it gives."""

    def trial(separator: str) -> tuple[int, int, int]:
        reader = csv.reader(
            io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True
        )
        widths = [len(row) for row in itertools.islice(reader, 100) if len(row) > 1]
        if not widths:
            return 0, 0, 1
        usual, lines = max(Counter(widths).items(), key=lambda item: (item[1], item[0]))
        # Rows may stop short of the header, but not the other way round.
        header = next(width for width in widths if width >= usual)
        return lines, usual, header

    trials = {separator: trial(separator) for separator in SEPARATORS}
    separator = max(trials, key=trials.__getitem__)
    return separator, trials[separator][2]


def _cells(data: bytes, separator: str, width: int) -> pl.DataFrame:
    names = [str(index) for index in range(width + SPARE_COLUMNS)]
    grid = pl.read_csv(
        data,
        has_header=False,
        separator=separator,
        schema=dict.fromkeys(names, pl.String),
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
    )
    used = [pl.col(name).str.strip_chars() != "" for name in names[width:] if grid[name].count()]
    overflow = pl.any_horizontal(used).fill_null(False) if used else pl.repeat(False, pl.len())
    return grid.select(*names[:width], overflow.alias(OVERFLOW))


def _tidied(data: bytes, separator: str) -> bytes:
    """The same cells in strict form. polars refuses what people type, such as 5" for inches."""
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    strict = io.StringIO()
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    csv.writer(strict, delimiter=separator, lineterminator="\n").writerows(rows)
    return strict.getvalue().encode()


def _check_quotes(grid: pl.DataFrame, separator: str, source: str) -> None:
    """An unclosed quotation mark swallows the rows after it, which must not pass in silence."""
    swallowed_row = rf"[\r\n]([^\r\n{separator}]*[{separator}]){{{min(grid.width - 2, 40)}}}"
    cells = pl.selectors.string()
    long = grid.select((cells.str.len_bytes() > 2 * grid.width).any())
    for name in (name for name in long.columns if long[name].item() and grid.width > 3):
        found = grid[name].filter(grid[name].str.contains(swallowed_row))
        if len(found):
            raise ComparandError(
                f"{source} has a quotation mark that is not closed, before {found[0][:40]!r}. "
                "Close it or remove it."
            )
