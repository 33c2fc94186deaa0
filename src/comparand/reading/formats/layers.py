"""One layer of a GeoPackage or of shapefiles to a table.

GDAL chooses a driver by name and content, and some drivers follow links. So it sees only a
private copy, under a name of ours, of bytes that open with one of these two formats' signatures.
"""

import re
import sqlite3
import tempfile
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from comparand.errors import ComparandError
from comparand.messages import Message, option
from comparand.options import TableReading
from comparand.reading.formats import encodings, geoarrow, geometry, limits, series
from comparand.reading.formats.raw import Raw
from comparand.reading.formats.series import Named
from comparand.reading.headers import lookup

SHAPEFILE = b"\x00\x00\x27\x0a"
GEOPACKAGE = b"SQLite format 3\x00"
_NEEDED = (".shp", ".shx", ".dbf")
_PARTS = (*_NEEDED, ".prj", ".cpg")
_BYTE_FOR_BYTE = "ISO-8859-1"


def side_files(path: Path) -> list[Path]:
    """The files that belong with a .shp file."""
    suffixes = (*_PARTS[1:], ".sbn", ".sbx", ".qix", ".shp.xml")
    names = {path.stem.lower() + suffix for suffix in suffixes} - {path.name.lower()}
    return sorted(p for p in path.parent.iterdir() if p.name.lower() in names and p.is_file())


def zipped_shapefiles(archive: zipfile.ZipFile) -> list[str]:
    # macOS adds a file of its own, named ._x, for every x.
    paths = ((name, PurePosixPath(name)) for name in archive.namelist())
    return [name for name, p in paths if p.suffix.lower() == ".shp" and not p.name.startswith("._")]


def read_zipped(source: str, archive: zipfile.ZipFile, options: TableReading) -> Raw:
    members = {name.lower(): name for name in archive.namelist()}
    stems = [name[:-4] for name in zipped_shapefiles(archive)]
    sizes = dict.fromkeys(stems, 0)
    for stem in stems:
        if table := members.get(f"{stem.lower()}.dbf"):
            with archive.open(table) as file:
                # A dBase header gives the rows, and its own length at 32 bytes a field.
                header = file.read(10)
            rows, length = (int.from_bytes(part, "little") for part in (header[4:8], header[8:]))
            sizes[stem] = rows * (length // 32)
    short = {PurePosixPath(stem).name: stem for stem in stems}
    names = short if len(short) == len(stems) else {stem: stem for stem in stems}
    name, notices = _choose(source, {n: sizes[stem] for n, stem in names.items()}, options.sheet)
    wanted = {suffix: members.get(names[name].lower() + suffix) for suffix in _PARTS}
    parts = {suffix: archive.read(member) for suffix, member in wanted.items() if member}
    return replace(read_shapefile(source, parts, options.encoding), notices=notices)


def read_shapefile(source: str, parts: Mapping[str, bytes], encoding: str | None) -> Raw:
    """`parts` are the files' contents by suffix."""
    if missing := [suffix for suffix in _NEEDED if suffix not in parts]:
        raise ComparandError(
            f"{source} is a shapefile without its {' and '.join(missing)}. Keep its .shp, .shx, "
            ".dbf and .prj files in one folder, or zip them together."
        )
    with _private_folder(source, "shapefile") as folder:
        if not parts[".shp"].startswith(SHAPEFILE):
            raise ValueError("it does not start as one")
        for suffix in parts.keys() & _PARTS:
            # pyogrio fails on a CRS whose name is not UTF-8.
            data = (
                re.sub(rb"[\x80-\xff]", b"_", parts[suffix]) if suffix == ".prj" else parts[suffix]
            )
            (folder / f"layer{suffix}").write_bytes(data)
        # Without a .cpg file, the code page in the header is seldom the true one.
        is_declared = bool(parts.get(".cpg", b"").strip()) and not encoding
        as_read = None if is_declared else _BYTE_FOR_BYTE
        columns, shapes, crs = _read_layer(source, folder / "layer.shp", None, as_read)
    if not is_declared:
        columns = _decoded(source, columns, encoding)
    return series.as_raw(source, geometry.located(source, columns, shapes, crs))


def _decoded(source: str, columns: Named, encoding: str | None) -> Named:
    """Text that was read byte for byte, in its true encoding."""
    texts = (column.drop_nulls().unique() for _, column in columns if column.dtype == pl.String)
    cells = sorted({cell for text in texts for cell in text if not cell.isascii()})
    names = [name for name, _ in columns if not name.isascii()]
    if not cells and not names:
        return columns
    # A name is cut at ten bytes, which may be in the middle of a character.
    telling = cells + [name for name in names if len(name) < 10] or names
    encoding = encoding or encodings.detect("\n".join(telling).encode(_BYTE_FOR_BYTE), source)
    try:
        true = {
            text: text.encode(_BYTE_FOR_BYTE).decode(encoding, "replace") for text in cells + names
        }
    except LookupError:
        raise encodings.unknown(encoding) from None
    return [
        (true.get(name, name).rstrip("\ufffd"), c.replace(true) if c.dtype == pl.String else c)
        for name, c in columns
    ]


def read_geopackage(source: str, data: bytes, sheet: str | None) -> Raw:
    with _private_folder(source, "GeoPackage") as folder:
        path = folder / "layers.gpkg"
        path.write_bytes(data)
        name, notices = _choose(source, _table_sizes(source, path), sheet)
        columns, shapes, crs = _read_layer(source, path, name, None)
    if shapes is not None:
        columns = geometry.located(source, columns, shapes, crs)
    return replace(series.as_raw(source, columns), notices=notices)


def _table_sizes(source: str, path: Path) -> dict[str, int]:
    """The cells in each layer. Views and virtual tables run code, which may read other files."""
    with closing(sqlite3.connect(path)) as database:
        stored = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        tables = {name.lower() for (name,) in database.execute(stored)}
        everything = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        computed = {name.lower() for (name,) in database.execute(everything)} - tables
        if "gpkg_contents" not in tables or any(name.startswith("gpkg") for name in computed):
            raise ComparandError(
                f"{source} is an SQLite database, but not a GeoPackage. Export the table as CSV, "
                "xlsx or Parquet."
            )
        listed = (
            "SELECT table_name FROM gpkg_contents WHERE data_type IN ('features', 'attributes')"
        )
        sizes = {}
        for (name,) in database.execute(listed).fetchall():
            # QGIS keeps its colours in layer_styles.
            if str(name).lower() in tables - {"layer_styles"}:
                quoted = name.replace('"', '""')
                (rows,) = database.execute(f'SELECT count(*) FROM "{quoted}"').fetchone()
                sizes[name] = rows * len(
                    database.execute(f'PRAGMA table_info("{quoted}")').fetchall()
                )
    if not sizes:
        raise ComparandError(f"{source} has no table of features. Export the layer that you need.")
    return sizes


def _choose(source: str, sizes: dict[str, int], sheet: str | None) -> tuple[str, tuple[str, ...]]:
    if sheet is not None:
        if (name := lookup(sheet, sizes)) is None:
            raise ComparandError(f"{source} has no layer {sheet!r}. It has {list(sizes)}.")
        return name, ()
    name = max(sizes, key=sizes.__getitem__)
    notice = Message(f"Read the largest layer, {name!r}. Choose another with {option('sheet')}.")
    return name, (notice,) if len(sizes) > 1 else ()


def _read_layer(
    source: str, path: Path, layer: str | None, encoding: str | None
) -> tuple[Named, Any, str | None]:
    """The attributes, the shapes if there are any, and their CRS."""
    import pyogrio

    about = pyogrio.read_info(path, layer=layer, encoding=encoding, force_feature_count=True)
    limits.check_shape(source, about["features"], len(about["fields"]))
    # As text, a time keeps its own zone, and so its local date.
    about, table = pyogrio.read_arrow(path, layer=layer, encoding=encoding, datetime_as_string=True)
    described = geoarrow.find(table.schema)
    columns = [
        (field.name, series.from_arrow(field, array))
        for field, array in zip(table.schema, table.columns, strict=True)
        if field.name not in described
    ]
    timed = {
        n for n, t in zip(about["fields"], about["ogr_types"], strict=True) if t == "OFTDateTime"
    }
    columns = [(name, c.str.head(10) if name in timed else c) for name, c in columns]
    return columns, geoarrow.read(source, table, described)[0] if described else None, about["crs"]


@contextmanager
def _private_folder(source: str, kind: str) -> Iterator[Path]:
    geometry.require_extra(source, "pyogrio")
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            # GDAL's remarks name the copy, and what they warn of ends as blanks or an error.
            warnings.simplefilter("ignore")
            yield Path(folder)
    except (DataSourceError, DataLayerError, sqlite3.Error, OSError, ValueError) as error:
        is_text = kind == "shapefile" and "UTF" in str(error).upper()
        remedy = f"Name its encoding with {option('encoding')}." if is_text else "Export it again."
        raise ComparandError(
            f"{source} cannot be read as a {kind} ({str(error)[:160]}). {remedy}"
        ) from None
