"""Paths and data frames to one table whose columns are text or numbers."""

import glob
import gzip
import io
import math
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union, cast

import polars as pl

from comparand.errors import ComparandError
from comparand.options import Reading, names
from comparand.reading.formats import delimited, grid, limits, workbook
from comparand.reading.headers import key, lookup
from comparand.text import count

if TYPE_CHECKING:
    import pandas

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Records: TypeAlias = Sequence[Mapping[str, Any]]
Source: TypeAlias = Union[Paths, Records, pl.DataFrame, pl.LazyFrame, "pandas.DataFrame"]

_CHUNK = 1 << 20
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Raw:
    source: str
    cells: pl.DataFrame
    overflow: pl.Series
    """True for a row with more cells than there are headers."""
    paths: tuple[Path, ...] = ()
    decimal: str | None = None
    """The decimal mark that the format suggests."""
    notices: tuple[str, ...] = ()
    omitted: pl.DataFrame = field(default_factory=pl.DataFrame)
    """For a header that only some of the records or files have: true for the others' rows."""


def read_raw(source: Source, options: Reading) -> Raw:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, Sequence) and all(isinstance(s, str | os.PathLike) for s in source):
        raw = _stack([_read_file(path, options) for path in expand(cast(Any, source))])
    elif isinstance(source, Sequence) and all(isinstance(s, Mapping) for s in source):
        raw = _from_records(cast(Records, source))
    else:
        raw = from_frame("the data frame", source)
    if raw.cells.is_empty():
        raise ComparandError(f"{raw.source} has no rows of data.")
    return raw


def expand(patterns: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """The files that paths and globs name, each once."""
    paths: dict[Path, Path] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        found = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not found:
            raise ComparandError(f"There is no file {path}. Check the name and the folder.")
        paths |= {match.resolve(): match for match in found}
    if not paths:
        raise ComparandError("No file was named.")
    return list(paths.values())


def _read_file(path: Path, options: Reading) -> Raw:
    if path.is_dir():
        raise ComparandError(f"{path} is a folder. Name a file, or several as '{path / '*.csv'}'.")
    try:
        limits.check(path.name, path.stat().st_size, limits.MOST_BYTES, "bytes")
        data = _read_bytes(path)
    except (OSError, EOFError, zlib.error) as error:
        raise ComparandError(f"{path} cannot be read: {error}.") from None
    return replace(from_bytes(path.name, data, options), paths=(path,))


def _read_bytes(path: Path) -> bytes:
    data = path.read_bytes()
    if not data.startswith(b"\x1f\x8b"):
        return data
    # A first pass measures the contents without holding them.
    with gzip.open(io.BytesIO(data)) as stream:
        while stream.read(_CHUNK):
            limits.check(
                path.name, stream.tell(), limits.MOST_UNPACKED_BYTES, "bytes when unpacked"
            )
    return gzip.decompress(data)


def from_bytes(source: str, data: bytes, options: Reading) -> Raw:
    if not data or data.isspace():
        raise ComparandError(f"{source} is empty. It needs a header and a row for each home.")
    if data.startswith(b"PAR1"):
        return _from_parquet(source, data)
    decimal: str | None
    if data.startswith(_WORKBOOK_SIGNATURES):
        cells, notices = workbook.read_grid(data, source, options.sheet)
        decimal = "."
    else:
        cells, separator = delimited.read_grid(data, source, options.encoding)
        notices, decimal = [], "," if separator == ";" else None
    cells, overflow, remarks = grid.find_table(cells, source, names(options.columns))
    limits.check_shape(source, *cells.shape)
    if remarks:
        notices.append(f"Passed over {count(remarks, 'line')} of totals, notes or headers.")
    return Raw(source, cells, overflow, decimal=decimal, notices=tuple(notices))


def _from_parquet(source: str, data: bytes) -> Raw:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        rows = scan.select(pl.len()).collect().item()
        limits.check_shape(source, rows, len(scan.collect_schema()))
        return from_frame(source, scan.collect())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise ComparandError(f"{source} is a damaged Parquet file ({error}).") from None


def from_frame(source: str, frame: Any) -> Raw:
    if not hasattr(frame, "columns"):
        raise ComparandError(
            f"Expected a path, a pandas or polars data frame or a list of dictionaries, not {type(frame).__name__}."
        )
    limits.check_shape(source, *frame.shape)
    if isinstance(frame, pl.DataFrame):
        columns = frame.get_columns()
    else:
        frame = frame.reset_index() if any(frame.index.names) else frame
        columns = [
            pl.Series(column if column.dtype.kind in "iufbM" else column.astype("string"))
            for _, column in frame.items()
        ]
    headers = grid.distinct([str(name) for name in frame.columns])
    cells = pl.DataFrame(dict(zip(headers, map(_text_or_numbers, columns), strict=True)))
    return Raw(source, cells, pl.repeat(False, len(cells), eager=True))


def _from_records(records: Records) -> Raw:
    keys = dict.fromkeys(name for record in records for name in record)
    limits.check_shape("homes", len(records), len(keys))
    if len({key(str(name)) for name in keys}) < len(keys):
        records = _in_one_spelling(records)
        keys = dict.fromkeys(name for record in records for name in record)
    frame = pl.DataFrame({str(k): _column([record.get(k) for record in records]) for k in keys})
    raw, common = from_frame("homes", frame), set(keys).intersection(*records)
    omitted = {
        header: [name not in record for record in records]
        for name, header in zip(keys, raw.cells.columns, strict=True)
        if name not in common
    }
    return replace(raw, omitted=pl.DataFrame(omitted))


def _in_one_spelling(records: Records) -> Records:
    """Keys that differ only in case or punctuation become one, unless a record has both."""
    usual: dict[str, str] = {}
    renamed = [{usual.setdefault(key(str(k)), k): x for k, x in r.items()} for r in records]
    return renamed if list(map(len, renamed)) == list(map(len, records)) else records


def _column(cells: list[Any]) -> pl.Series:
    if all(
        cell is None or (type(cell) in (int, float) and not abs(cell) >= 2**53) for cell in cells
    ):
        return pl.Series(cells, dtype=pl.Float64)
    # Anything else is read as it would be in a file.
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def _text_or_numbers(column: pl.Series) -> pl.Series:
    if column.dtype.is_integer():
        return column
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        numbers = column if column.dtype == pl.Float64 else column.cast(pl.Float64)
        return numbers.fill_nan(None) if math.isnan(numbers.sum()) else numbers
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.repeat(None, len(column), dtype=pl.String, eager=True)
    return (column.dt.date() if column.dtype == pl.Datetime else column).cast(pl.String)


def _stack(parts: list[Raw]) -> Raw:
    first = parts[0]
    if len(parts) == 1:
        return first
    source = f"{first.source} and {count(len(parts) - 1, 'other file')}"
    limits.check_shape(source, sum(len(part.cells) for part in parts), first.cells.width)
    tables = []
    for part in parts:
        spellings = {lookup(name, part.cells.columns): name for name in first.cells.columns}
        renames = {old: new for old, new in spellings.items() if old}
        if len(renames) < first.cells.width / 2:
            raise ComparandError(
                f"{part.source} does not have the columns of {first.source}. Read them one by one."
            )
        tables.append(part.cells.rename(renames))
    cells = pl.concat(tables, how="diagonal_relaxed")
    omitted = {
        header: pl.concat(pl.repeat(header not in t, len(t), eager=True) for t in tables)
        for header in cells.columns
        if not all(header in table for table in tables)
    }
    return Raw(
        source,
        cells,
        pl.concat(part.overflow for part in parts),
        tuple(path for part in parts for path in part.paths),
        first.decimal,
        tuple(dict.fromkeys(notice for part in parts for notice in part.notices)),
        pl.DataFrame(omitted),
    )
