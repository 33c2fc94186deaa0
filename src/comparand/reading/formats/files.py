"""Paths and data frames to one table whose columns are text or numbers."""

import glob
import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, Union, cast

import polars as pl

from comparand.errors import ComparandError
from comparand.options import TableReading, names
from comparand.reading.formats import (
    delimited,
    encodings,
    foreign,
    geojson,
    grid,
    layers,
    limits,
    parquet,
    workbook,
)
from comparand.reading.formats.frames import from_frame
from comparand.reading.formats.raw import Raw
from comparand.reading.formats.records import Records, from_records
from comparand.reading.headers import lookup
from comparand.text import count

if TYPE_CHECKING:
    import pandas

__all__ = ["Paths", "Raw", "Source", "expand", "from_bytes", "from_frame", "read_raw"]


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Source: TypeAlias = Union[
    Paths, Records, pl.DataFrame, pl.LazyFrame, "pandas.DataFrame", ArrowStream
]

_CHUNK = 1 << 20


def read_raw(source: Source, options: TableReading) -> Raw:
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, Sequence) and all(isinstance(s, str | os.PathLike) for s in source):
        raw = _stack([_read_file(path, options) for path in expand(cast(Any, source))])
    elif isinstance(source, Sequence) and all(isinstance(s, Mapping) for s in source):
        raw = from_records("homes", cast(Records, source))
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


def _read_file(path: Path, options: TableReading) -> Raw:
    if path.is_dir():
        raise ComparandError(f"{path} is a folder. Name a file, or several as '{path / '*.csv'}'.")
    try:
        limits.check(path.name, path.stat().st_size, limits.MOST_BYTES, "bytes")
        data = _read_bytes(path)
        sides = layers.side_files(path) if data.startswith(layers.SHAPEFILE) else []
        size = len(data) + sum(side.stat().st_size for side in sides)
        limits.check(path.name, size, limits.MOST_BYTES, "bytes")
        parts = {side.suffix.lower(): side.read_bytes() for side in sides}
    except (OSError, EOFError, zlib.error) as error:
        raise ComparandError(f"{path} cannot be read: {error}.") from None
    if parts:
        raw = layers.read_shapefile(path.name, parts | {".shp": data}, options.encoding)
    else:
        raw = from_bytes(path.name, data, options)
    return replace(raw, paths=(path, *sides))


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


def from_bytes(source: str, data: bytes, options: TableReading) -> Raw:
    if not data or data.isspace():
        raise ComparandError(f"{source} is empty. It needs a header and a row for each home.")
    if data.startswith(parquet.SIGNATURE):
        return parquet.read(source, data)
    if data.startswith(layers.GEOPACKAGE):
        return layers.read_geopackage(source, data, options.sheet)
    if data.startswith(layers.SHAPEFILE):
        return layers.read_shapefile(source, {".shp": data}, options.encoding)
    if geojson.OPENING.match(data):
        return geojson.read(source, data, options.encoding)
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _from_zip(source, data, options)
    if data.startswith(workbook.OLD_SIGNATURE):
        return _from_grid(source, *workbook.read_grid(data, source, options.sheet), ".", options)
    foreign.check_text(source, data, options.encoding)
    encoding = options.encoding or encodings.detect(data, source)
    cells, separator = delimited.read_grid(data, source, encoding)
    raw = _from_grid(source, cells, [], "," if separator == ";" else None, options)
    return (
        raw if options.encoding or encoding.startswith("utf") else replace(raw, encoding=encoding)
    )


def _from_zip(source: str, data: bytes, options: TableReading) -> Raw:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            limits.check(source, unpacked, limits.MOST_UNPACKED_BYTES, "bytes when unpacked")
            if layers.zipped_shapefiles(archive):
                return layers.read_zipped(source, archive, options)
            foreign.check_archive(source, archive.namelist())
            cells, notices = workbook.read_grid(data, source, options.sheet, archive)
    # zipfile raises RuntimeError for a password or an unknown compression.
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise ComparandError(
            f"{source} cannot be opened as a workbook or zip archive ({str(error)[:120]}). "
            "Save it again, without a password."
        ) from None
    return _from_grid(source, cells, notices, ".", options)


def _from_grid(
    source: str, cells: pl.DataFrame, notices: list[str], decimal: str | None, options: TableReading
) -> Raw:
    cells, overflow, remarks = grid.find_table(cells, source, names(options.columns))
    limits.check_shape(source, *cells.shape)
    if remarks:
        notices.append(f"Passed over {count(remarks, 'line')} of totals, notes or headers.")
    return Raw(source, cells, overflow, decimal=decimal, notices=tuple(notices))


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
        first.encoding if len({part.encoding for part in parts}) == 1 else None,
    )
