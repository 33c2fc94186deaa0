"""Delimited text to a grid of cells."""

import csv
import io
import itertools
from collections import Counter

import charset_normalizer
import polars as pl
import pyarrow
import pyarrow.csv

from comparand.errors import ComparandError
from comparand.reading import limits

ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
SEPARATORS = ",;\t|"
HEAD_CHARACTERS = 400_000
OVERFLOW = "overflow"
"""A column that is true for a row with more cells than the table has columns."""


def read_grid(data: bytes, source: str, encoding: str | None) -> tuple[pl.DataFrame, str]:
    """Every line's cells as text, and the separator."""
    encoding = encoding or _encoding(data, source)
    try:
        head = io.TextIOWrapper(io.BytesIO(data), encoding).read(HEAD_CHARACTERS)
        separator, width = _shape(head.lstrip("\ufeff"))
        limits.check_shape(source, 0, width)
        grid = _cells(data, encoding, separator, width)
    except LookupError:
        raise ComparandError(f"--encoding {encoding!r} is not a known text encoding.") from None
    except (UnicodeError, csv.Error, pyarrow.ArrowInvalid) as error:
        raise ComparandError(
            f"{source} cannot be read as a table in {encoding} ({str(error)[:120]}). "
            "Name its encoding with --encoding, or check for a quotation mark that is not closed."
        ) from None
    if b'"' in data:
        _check_quotes(grid, separator, source)
    return grid, separator


def _encoding(data: bytes, source: str) -> str:
    match = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS).best()
    if match is None:
        raise ComparandError(
            f"{source} is not text in UTF-8, UTF-16, Windows-1252 or GBK. Name its encoding with "
            "--encoding, or save it as CSV, xlsx or Parquet."
        )
    return match.encoding


def _shape(head: str) -> tuple[str, int]:
    """The separator that splits the most lines alike, and the number of cells that it gives."""

    def trial(separator: str) -> tuple[int, int, int]:
        reader = csv.reader(io.StringIO(head[:100_000]), delimiter=separator)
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


def _cells(data: bytes, encoding: str, separator: str, width: int) -> pl.DataFrame:
    names = [str(index) for index in range(width)]
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    # pyarrow, unlike polars, takes a quotation mark inside a cell as text. It numbers the ragged
    # rows only on one thread.
    table = pyarrow.csv.read_csv(
        pyarrow.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=names, encoding=encoding, use_threads=False, block_size=1 << 22
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pyarrow.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    grid = pl.DataFrame(table).with_columns(pl.lit(False).alias(OVERFLOW))
    if not ragged:
        return grid
    rows = (
        next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        for text in ragged.values()
    )
    padded = [
        [*(cell or None for cell in (row + [""] * width)[:width]), any(map(str.strip, row[width:]))]
        for row in rows
    ]
    places = pl.Series(list(ragged))
    others = pl.int_range(len(grid) + len(ragged), eager=True)
    order = pl.concat([others.filter(~others.is_in(places.implode())), places]).arg_sort()
    return pl.concat([grid, pl.DataFrame(padded, grid.schema, orient="row")])[order]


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
