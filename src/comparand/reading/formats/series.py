"""Typed columns, of Arrow, polars or Python objects, to text or numbers."""

import datetime as dt
import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from comparand.errors import ComparandError
from comparand.reading.formats import grid
from comparand.reading.formats.raw import Raw

Named = list[tuple[str, pl.Series]]
"""Columns under names that may repeat, or be blank."""

_NUMBERS = (int, float, Decimal, np.integer, np.floating)
_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]


def as_raw(source: str, columns: Named) -> Raw:
    headers = grid.distinct([name for name, _ in columns])
    cells = pl.DataFrame(
        {header: _text_or_numbers(c) for header, (_, c) in zip(headers, columns, strict=True)}
    )
    return Raw(source, cells, pl.repeat(False, len(cells), eager=True))


def _text_or_numbers(column: pl.Series) -> pl.Series:
    # A series' own methods would take a name such as ^a$ for a pattern.
    column = column.alias("")
    dtype = column.dtype
    if dtype.is_integer() or dtype == pl.String:
        return column
    if isinstance(dtype, pl.Decimal) and dtype.scale == 0:
        # Databases export long ids so, and a float would round them.
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.count() == column.count() else column.cast(pl.String)
    if dtype.is_numeric() or dtype == pl.Boolean:
        numbers = column if dtype == pl.Float64 else column.cast(pl.Float64)
        return numbers.fill_nan(None) if math.isnan(numbers.sum()) else numbers
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object, pl.Duration):
        return blank(len(column))
    return (column.dt.date() if dtype == pl.Datetime else column).cast(pl.String)


def blank(rows: int) -> pl.Series:
    return pl.repeat(None, rows, dtype=pl.String, eager=True)


def from_objects(cells: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {str}:
        return _text(cells)
    if all(issubclass(kind, _NUMBERS) and kind not in (bool, np.timedelta64) for kind in kinds):
        # Past 2**53 a float would round an id.
        is_exact = all(c is None or c != c or abs(c) < 2**53 for c in cells)
        if is_exact:
            return pl.Series([None if c is None else float(c) for c in cells], dtype=pl.Float64)
    return _text(list(map(_as_in_a_file, cells)))


def _text(cells: Sequence[str | None]) -> pl.Series:
    try:
        return pl.Series(cells, dtype=pl.String)
    except UnicodeEncodeError:
        # JSON can spell half of a character.
        return _text([cell and cell.encode(errors="replace").decode() for cell in cells])


def _as_in_a_file(cell: Any) -> str | None:
    if cell is None or (isinstance(cell, float | dt.datetime) and cell != cell):
        return None
    if isinstance(cell, dt.datetime):
        return cell.date().isoformat()
    return None if type(cell).__name__ == "NAType" else str(cell)


def extension(field: Any) -> tuple[str, dict[str, Any]]:
    """An Arrow field's extension type and its settings, whether or not its library is loaded."""
    kind, metadata = field.type, field.metadata or {}
    name = getattr(kind, "extension_name", metadata.get(b"ARROW:extension:name", b"").decode())
    settings = metadata.get(b"ARROW:extension:metadata", b"")
    if hasattr(kind, "__arrow_ext_serialize__"):
        settings = kind.__arrow_ext_serialize__()
    is_json = settings and name.startswith(("pandas.", "geoarrow."))
    return name, json.loads(settings) if is_json else {}


def storage(column: Any) -> Any:
    """A chunked Arrow column without its extension type, runs or dictionary."""
    import pyarrow as pa

    if pa.types.is_run_end_encoded(column.type):
        import pyarrow.compute as pc

        column = pc.run_end_decode(column)
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.chunked_array(
            [part.storage for part in column.chunks], column.type.storage_type
        )
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def from_arrow(field: Any, column: Any) -> pl.Series:
    import pyarrow as pa

    name, settings = extension(field)
    column = storage(column)
    kind = column.type
    if name == "pandas.period":
        return _periods(pl.Series(column), settings["freq"])
    if name == "arrow.uuid":
        return pl.Series(column).bin.encode("hex")
    if pa.types.is_nested(kind) or pa.types.is_interval(kind):
        return blank(len(column))
    if pa.types.is_timestamp(kind) and kind.tz:
        return _local_times(pl.Series(column.cast(pa.timestamp(kind.unit))), kind.tz, field.name)
    if pa.types.is_decimal256(kind):
        column = column.cast(pa.float64() if kind.scale else pa.string())
    # polars trusts text to be UTF-8.
    column.validate(full=True)
    return pl.Series(column)


def _local_times(utc: pl.Series, zone: str, header: str) -> pl.Series:
    # polars knows only named zones.
    if offset := re.fullmatch(r"([+-])(\d\d):?(\d\d)?", zone):
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        return utc + dt.timedelta(minutes=minutes if offset[1] == "+" else -minutes)
    try:
        return utc.dt.convert_time_zone(zone)
    except pl.exceptions.PolarsError:
        raise ComparandError(
            f"The column {header!r} is in an unknown time zone, {zone!r}. Save it as dates."
        ) from None


def _periods(ordinals: pl.Series, frequency: str) -> pl.Series:
    """A year as its number, and any other period as its middle day. pandas counts from 1970."""
    unit, _, last = frequency.lstrip("0123456789").partition("-")
    if unit in ("Y", "A"):
        return ordinals + 1970
    counts = ordinals.fill_null(0).to_numpy()
    if unit in ("Q", "M"):
        months = counts if unit == "M" else 3 * counts + _MONTHS.index(last) - 10
        days = months.astype("M8[M]").astype("M8[D]") + 14
    elif unit == "W":
        days = (7 * counts + _WEEKDAYS.index(last) - 7).astype("M8[D]")
    elif unit == "B":
        days = (counts + 2 * ((counts + 3) // 5)).astype("M8[D]")
    else:
        units = {"H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}
        days = counts.astype(f"M8[{units.get(unit, unit)}]").astype("M8[D]")
    return pl.Series(days).set(ordinals.is_null(), None)
