"""Objects to JSON and members of the archive, and back, by the fields that they mark as `Stored`."""

import dataclasses
import io
import types
import typing
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import numpy as np
import polars as pl

from comparand.schema import Stored


@cache
def stored_fields(kind: type) -> list[tuple[str, Any, Stored]]:
    """Each one's name in the code, its type and its mark."""
    return [
        (field.name, typing.get_args(field.type)[0], typing.get_args(field.type)[1])
        for field in dataclasses.fields(kind)
        if typing.get_origin(field.type) is Annotated
    ]


def dump(value: Any, name: str, write: Callable[[str, bytes], None]) -> Any:
    """The JSON for a value. Its arrays and tables go to `write`, and the JSON holds their names."""
    if dataclasses.is_dataclass(value):
        return {
            mark.key: dump(getattr(value, field), f"{name}/{mark.key}", write)
            for field, _, mark in stored_fields(value.__class__)
        }
    if isinstance(value, tuple):
        return [dump(item, f"{name}/{index}", write) for index, item in enumerate(value)]
    buffer = io.BytesIO()
    if isinstance(value, np.ndarray):
        np.save(buffer, np.ascontiguousarray(value), allow_pickle=False)
        name += ".npy"
    elif isinstance(value, pl.DataFrame):
        value.write_parquet(buffer)
        name += ".parquet"
    else:
        return value.item() if isinstance(value, np.generic) else value
    write(name, buffer.getvalue())
    return name


def restore(kind: Any, data: Any, read: Callable[[str], bytes]) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if data is None else restore(arguments[0], data, read)
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        fields = stored_fields(kind)
        values = {name: restore(its_kind, data[mark.key], read) for name, its_kind, mark in fields}
        _check_axes([(values[name], mark) for name, _, mark in fields if mark.axes])
        return kind(**values)
    if origin is tuple:
        if arguments[0] in (str, float):
            return tuple(map(arguments[0], data))
        return tuple(restore(arguments[0], item, read) for item in data)
    if origin is np.ndarray:
        return np.load(io.BytesIO(read(data)), allow_pickle=False)
    if kind is pl.DataFrame:
        return pl.read_parquet(read(data))
    if kind in (str, bool, int, float) and not isinstance(data, kind):
        raise TypeError(f"{data!r} is not of the type {kind.__name__}")
    return data


def _check_axes(arrays: list[tuple[Any, Stored]]) -> None:
    """The compiled loops check no bounds, so they rely on this."""
    lengths: dict[str, int] = {}
    for array, mark in arrays:
        for axis, length in zip(mark.axes.split(", "), array.shape, strict=True):
            if lengths.setdefault(axis, length) != length:
                raise ValueError(f"{mark.key} has the wrong number of {axis}s")
