"""Data frames of polars, pandas or Arrow to a table."""

import ast
import re
import sys
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from comparand.errors import ComparandError
from comparand.reading.formats import geoarrow, geometry, limits, series
from comparand.reading.formats.raw import Raw
from comparand.reading.formats.series import Named
from comparand.reading.headers import key

_STORED_INDEX = re.compile(r"__index_level_\d+__")
Index = list[tuple[Any, pl.Series]]
"""The levels of a pandas index. One with no name has None."""


def from_frame(source: str, frame: Any) -> Raw:
    pandas = sys.modules.get("pandas")
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return _from_polars(source, frame)
    if pandas and isinstance(frame, pandas.DataFrame):
        return _from_pandas(source, frame)
    return _from_stream(source, frame)


def _from_polars(source: str, frame: pl.DataFrame | pl.LazyFrame) -> Raw:
    try:
        if isinstance(frame, pl.LazyFrame):
            frame = frame.head(limits.MOST_ROWS + 1).collect()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise ComparandError(f"{source} cannot be collected: {error}") from None
    limits.check_shape(source, *frame.shape)
    if any(isinstance(dtype, pl.BaseExtension) for dtype in frame.dtypes):
        return from_arrow(source, frame.to_arrow())
    columns = [(column.name, column) for column in frame if not _STORED_INDEX.match(column.name)]
    index = [(None, column) for column in frame if _STORED_INDEX.match(column.name)]
    return series.as_raw(source, _with_index(columns, index))


def _from_pandas(source: str, frame: Any) -> Raw:
    limits.check_shape(source, *frame.shape)
    columns = [
        (_header(name), _pandas_column(column))
        for name, column in frame.items()
        if column.dtype.name != "geometry"
    ]
    index = [
        (name, _pandas_column(frame.index.get_level_values(level).to_series()))
        for level, name in enumerate(frame.index.names)
    ]
    columns = _with_index(columns, index)
    shapes = {name: column for name, column in frame.items() if column.dtype.name == "geometry"}
    if shapes:
        active = shapes.get(
            getattr(frame, "active_geometry_name", None), next(iter(shapes.values()))
        )
        columns = geometry.located(source, columns, np.asarray(active), active.array.crs)
    return series.as_raw(source, columns)


def _pandas_column(column: Any) -> pl.Series:
    import pandas as pd
    import pyarrow as pa

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = _pandas_column(column.cat.categories.to_series())
        return labels.gather(pl.Series(column.cat.codes.to_numpy(np.int64)).replace(-1, None))
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_localize(None)
    # Arrow would move objects of several time zones into one, and has no type for some others.
    if column.dtype != object and not isinstance(column.dtype, pd.IntervalDtype):
        with suppress(pa.ArrowNotImplementedError):
            array = pa.chunked_array(pa.array(column))
            return series.from_arrow(pa.field(str(column.name), array.type), array)
    return series.from_objects(column.astype(object).where(column.notna(), None).tolist())


def _from_stream(source: str, stream: Any) -> Raw:
    import pyarrow as pa

    try:
        reader = pa.RecordBatchReader.from_stream(stream)
    except (TypeError, pa.ArrowException):
        raise ComparandError(
            "Expected a path, a pandas, polars or Arrow table or a list of dictionaries, "
            f"not {type(stream).__name__}."
        ) from None
    batches, rows = [], 0
    try:
        for batch in reader:
            batches.append(batch)
            rows += len(batch)
            limits.check_shape(source, rows, len(reader.schema))
        return from_arrow(source, pa.Table.from_batches(batches, reader.schema))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise ComparandError(f"{source} cannot be read: {error}") from None


def from_arrow(source: str, table: Any, first_row: int = 0) -> Raw:
    """`first_row` places a piece of a file, for an index that pandas stored only as a range."""
    notes = table.schema.pandas_metadata or {}
    stored = notes.get("index_columns", [])
    names = {entry.get("field_name"): entry["name"] for entry in notes.get("columns", [])}
    has_levels = len(notes.get("column_indexes", [])) > 1
    shapes = geoarrow.find(table.schema)
    columns: Named = []
    index: Index = []
    for field, array in zip(table.schema, table.columns, strict=True):
        name = field.name
        if name in shapes:
            continue
        column = series.from_arrow(field, array)
        if name in stored or _STORED_INDEX.match(name):
            index.append((names.get(name), column))
        else:
            columns.append((_header(_levels(name)) if has_levels else name, column))
    for level in stored:
        if isinstance(level, dict) and level["name"] is not None:
            rows = pl.int_range(first_row, first_row + len(table), eager=True)
            index.append((level["name"], level["start"] + level["step"] * rows))
    columns = _with_index(columns, index)
    if shapes:
        columns = geometry.located(source, columns, *geoarrow.read(source, table, shapes))
    return series.as_raw(source, columns)


def _levels(name: str) -> Any:
    """Arrow names a column of several levels by the text of their tuple."""
    try:
        return ast.literal_eval(name)
    except (ValueError, SyntaxError):
        return name


def _header(name: Any) -> str:
    if not isinstance(name, tuple):
        return str(name)
    # pandas calls a blank cell in a header of several rows 'Unnamed: 2_level_1'.
    return " ".join(str(part) for part in name if not re.match(r"Unnamed: \d|nan$", str(part)))


def _with_index(columns: Named, index: Index) -> Named:
    """An index is a column if it has a name or holds dates, unless a column already says the same."""
    kept: Named = []
    for name, level in index:
        if name is None and level.dtype not in (pl.Date, pl.Datetime):
            continue
        header = "date" if name is None else _header(name)
        is_taken = any(key(other) == key(header) for other, _ in columns)
        is_copy = name is None and any(
            c.dtype == level.dtype and c.equals(level) for _, c in columns
        )
        if not (is_taken or is_copy):
            kept.append((header, level))
    return kept + columns
