"""The table in a file of a price index, with a row for each period, however it was laid out."""

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from comparand.errors import ComparandError
from comparand.options import TableReading
from comparand.reading.formats import delimited, encodings, foreign, grid, limits
from comparand.reading.formats.files import expand, read_raw
from comparand.reading.parsing import periods

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json", "")
_PRINTED = re.compile(r"^\W*(\d{4}-(?:\d\d|Q\d))[\s│|]+([\d.]+)\s", re.MULTILINE)
_FIGURE = re.compile(r"-?\d[\d.,]* ?(%|[a-z])?|[-.:]")


@dataclass(frozen=True)
class IndexTable:
    source: str
    cells: pl.DataFrame
    """All text."""
    paths: tuple[Path, ...] = ()
    decimal: str | None = None


def read_index_table(source: Any) -> IndexTable:
    """From a file, a data frame, or the result of `price_index`."""
    if isinstance(getattr(source, "periods", None), pl.DataFrame):
        source = source.periods.select("period", "index")
    elif hasattr(source, "reset_index") and source.index.dtype.kind != "i":
        # pandas keeps a time series' dates in its index.
        source = source.set_axis(source.index.astype(str)).reset_index()
    paths = expand([source]) if isinstance(source, str | os.PathLike) else []
    if len(paths) == 1 and paths[0].suffix.lower() in TEXT_SUFFIXES and paths[0].is_file():
        table = _from_text(paths[0])
    else:
        raw = read_raw(source, TableReading())
        name = raw.source if raw.paths else "the index's data frame"
        table = IndexTable(name, _with_headers(raw.cells), raw.paths, raw.decimal)
    lines = table.cells.select(pl.all().str.strip_chars().replace("", None))
    return replace(table, cells=_table_in(lines))


def _from_text(path: Path) -> IndexTable:
    """Every line, since the search for a header of sales is misled by a series' title and dates."""
    try:
        limits.check(path.name, path.stat().st_size, limits.MOST_BYTES, "bytes")
        data = path.read_bytes()
    except OSError as error:
        raise ComparandError(f"{path} cannot be read: {error}.") from None
    if not data.strip():
        raise ComparandError(f"{path.name} is empty. It needs a row for each period.")
    if own := _own_output(data):
        cells = pl.DataFrame(own, ["period", "index"], orient="row")
        return IndexTable(path.name, _with_headers(cells), (path,), ".")
    foreign.check_text(path.name, data, None)
    lines, separator = delimited.read_grid(data, path.name, encodings.detect(data, path.name))
    decimal = "," if separator == ";" else None
    return IndexTable(path.name, lines.drop(delimited.OVERFLOW), (path,), decimal)


def _own_output(data: bytes) -> list[tuple[str, str]]:
    """The periods and figures that the command for an index prints, as JSON or as a table."""
    # PowerShell redirects output as UTF-16.
    text = data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig", "replace")
    if "as 100, and its" in text[:2000]:
        return _PRINTED.findall(text)
    try:
        return [(str(row["period"]), str(row["index"])) for row in json.loads(text)["periods"]]
    except (ValueError, TypeError, KeyError, RecursionError):
        return []


def _with_headers(cells: pl.DataFrame) -> pl.DataFrame:
    """As lines of text, of which the headers are the first."""
    headers = pl.DataFrame({name: [name] for name in cells.columns})
    return pl.concat([headers, cells.cast(pl.String)])


def _table_in(lines: pl.DataFrame) -> pl.DataFrame:
    """The lines from the first with a period and a figure, under the nearest full line above."""
    top = lines.head(grid.SEARCHED_ROWS).rows()
    flat = pl.Series([cell for row in top for cell in row], dtype=pl.String)
    days = periods.parse(flat).to_physical().reshape((len(top), lines.width)).to_list()
    headers = [f"column {place}" for place in range(1, lines.width + 1)]
    fullest = 1
    for place, (row, found) in enumerate(zip(top, days, strict=True)):
        dated = [k for k, day in enumerate(found) if day is not None]
        filled = [k for k, cell in enumerate(row) if cell]
        if _run_across([found[k] for k in dated], len(filled)):
            return _unpivoted(lines[place + 1 :], row, dated)
        if dated and any(_FIGURE.fullmatch(row[k]) for k in filled if k != dated[0]):
            table = lines[place:].rename(dict(zip(lines.columns, headers, strict=True)))
            # A line of one cell is a note.
            return table.filter(pl.sum_horizontal(pl.all().is_not_null()) > 1)
        if not dated and len(filled) >= fullest:
            headers, fullest = grid.distinct([cell or "" for cell in row]), len(filled)
    return lines.clear()


def _run_across(days: list[int], filled: int) -> bool:
    """Whether a line's periods are its table's headers."""
    steps = pl.Series(days, dtype=pl.Int64).diff().drop_nulls()
    is_steady = steps.is_between(1, 366).all() or steps.is_between(-366, -1).all()
    return len(days) > max(2, filled / 4) and is_steady


def _unpivoted(lines: pl.DataFrame, headers: tuple[Any, ...], dated: list[int]) -> pl.DataFrame:
    *names, period, figure = grid.distinct([*(cell or "" for cell in headers), "period", "index"])
    table = lines.rename(dict(zip(lines.columns, names, strict=True)))
    on, labels = [names[k] for k in dated], names[: dated[0]]
    long = table.unpivot(on, index=labels, variable_name=period, value_name=figure)
    return long.drop_nulls(figure).select(period, *labels, figure)
