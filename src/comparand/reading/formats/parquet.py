"""A Parquet file, or some of its rows, to a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from comparand.errors import ComparandError
from comparand.reading.formats import frames, geoarrow, limits
from comparand.reading.formats.raw import Raw

SIGNATURE = b"PAR1"


def read(source: str, data: bytes) -> Raw:
    with _opened(source, data) as file:
        limits.check_shape(source, file.metadata.num_rows, len(file.schema_arrow))
        return frames.from_arrow(source, file.read())


def divisible_rows(path: Path) -> int | None:
    """None if the file has geometry, whose columns depend on all of its rows."""
    with _opened(path.name, path) as file:
        return None if geoarrow.find(file.schema_arrow) else int(file.metadata.num_rows)


def read_rows(path: Path, start: int, stop: int) -> Raw:
    import pyarrow as pa

    with _opened(path.name, path) as file:
        limits.check_shape(path.name, stop - start, len(file.schema_arrow))
        groups: list[int] = []
        row = 0
        for group in range(file.num_row_groups):
            size = file.metadata.row_group(group).num_rows
            if groups or row + size > start:
                groups.append(group)
            else:
                row += size
        # One row group may be the whole file, so it is never held at once.
        batches = []
        for batch in file.iter_batches(row_groups=groups):
            if row + len(batch) > start:
                batches.append(batch[max(start - row, 0) : stop - row])
            row += len(batch)
            if row >= stop:
                break
        return frames.from_arrow(
            path.name, pa.Table.from_batches(batches, file.schema_arrow), start
        )


@contextmanager
def _opened(source: str, contents: bytes | Path) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        stream = pa.OSFile(str(contents)) if isinstance(contents, Path) else pa.py_buffer(contents)
        with pq.ParquetFile(stream, pre_buffer=False) as file:
            yield file
    except pa.ArrowNotImplementedError as error:
        raise ComparandError(
            f"{source} has a type of column that cannot be read ({error}). Save it as text."
        ) from None
    # The last three come of metadata that is not what pandas or GeoParquet lay down.
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise ComparandError(
            f"{source} is a damaged Parquet file ({str(error).strip()[:200]}). Export it again."
        ) from None
