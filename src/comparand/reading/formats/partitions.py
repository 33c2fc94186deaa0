"""Cutting a large file into pieces, each of which reads as a file of its own."""

from dataclasses import dataclass, replace
from pathlib import Path

from comparand.errors import ComparandError
from comparand.options import TableReading
from comparand.reading.formats import geojson, layers, parquet
from comparand.reading.formats.files import Raw, from_bytes, read_raw
from comparand.reading.formats.grid import SEARCHED_ROWS

PARQUET_ROWS = 100_000
TEXT_BYTES = 12_000_000
_WHOLE = (
    b"\x1f\x8b",
    b"PK",
    b"\xd0\xcf",
    b"\xff\xfe",
    b"\xfe\xff",
    layers.SHAPEFILE,
    layers.GEOPACKAGE,
)
"""Gzip, workbooks, UTF-16 and map layers cannot be entered in the middle."""


@dataclass(frozen=True)
class Partition:
    path: Path
    start: int = 0
    stop: int | None = None
    """Rows of Parquet, or bytes of text. None for the whole file."""
    head: bytes | None = None
    """Of text: the lines down to the header."""

    def read(self, reading: TableReading) -> Raw | None:
        """None if it holds no row of data."""
        if self.stop is None:
            return read_raw(self.path, reading)
        try:
            if self.head is None:
                raw = parquet.read_rows(self.path, self.start, self.stop)
            else:
                with self.path.open("rb") as file:
                    file.seek(self.start)
                    raw = from_bytes(
                        self.path.name, self.head + file.read(self.stop - self.start), reading
                    )
        except OSError as error:
            raise ComparandError(f"{self.path.name} cannot be read: {error}.") from None
        return replace(raw, paths=(self.path,)) if len(raw.cells) else None


def partition(path: Path, reading: TableReading) -> list[Partition]:
    try:
        with path.open("rb") as file:
            opening = file.read(1 << 20)
        if opening.startswith(parquet.SIGNATURE):
            if (rows := parquet.divisible_rows(path)) is None:
                return [Partition(path)]
            return [
                Partition(path, start, start + PARQUET_ROWS)
                for start in range(0, rows, PARQUET_ROWS)
            ]
        is_whole = opening.startswith(_WHOLE) or geojson.OPENING.match(opening)
        if is_whole or b"\n" not in opening or path.stat().st_size <= TEXT_BYTES:
            return [Partition(path)]
        return _text_partitions(path, _head(path.name, opening, reading))
    except OSError as error:
        raise ComparandError(f"{path.name} cannot be read: {error}.") from None


def _head(name: str, opening: bytes, reading: TableReading) -> bytes:
    """The most lines that can be cut off without losing a row of data."""
    lines = opening.splitlines(keepends=True)[:-1][: 3 * SEARCHED_ROWS]
    body = lines[SEARCHED_ROWS:]
    whole = from_bytes(name, b"".join(lines), reading).cells
    for count in range(SEARCHED_ROWS):
        try:
            alone = from_bytes(name, b"".join(lines[:count] + body), reading).cells
        except ComparandError:
            continue
        if alone.columns == whole.columns:
            return b"".join(lines[:count])
    raise ComparandError(f"The header of {name} cannot be told from its rows. Save it as Parquet.")


def _text_partitions(path: Path, head: bytes) -> list[Partition]:
    parts, start = [], len(head)
    with path.open("rb") as file:
        file.seek(start)
        while chunk := file.read(TEXT_BYTES):
            quotes = (chunk + file.readline()).count(b'"')
            stop = file.tell()
            # Do not cut inside a quoted cell. One that never closes was a stray mark.
            for _ in range(200 * (quotes % 2)):
                if file.readline().count(b'"') % 2:
                    stop = file.tell()
                    break
            file.seek(stop)
            parts.append(Partition(path, start, stop, head))
            start = stop
    return parts
