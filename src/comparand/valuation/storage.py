"""The model file: a zip of a JSON manifest, NumPy arrays and Parquet tables. It holds no code.

The manifest mirrors the model's dataclasses field by field, and is read back by their type hints.
So a change to any of those fields is a new format, and needs a migration here.
"""

import dataclasses
import io
import json
import types
import typing
import zipfile
import zlib
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from comparand.errors import ModelFileError

FORMAT = 1
MANIFEST = "manifest.json"
MOST_BYTES = 16_000_000_000
T = TypeVar("T")


def save(model: object, path: Path) -> None:
    # Arrays of floats hardly compress, and stored ones load several times faster.
    with zipfile.ZipFile(path, "w") as archive:
        manifest = {
            "product": "comparand",
            "format": FORMAT,
            "written_by": metadata.version("comparand"),
            "model": _dump(model, "model", archive),
        }
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest))


def _dump(value: Any, name: str, archive: zipfile.ZipFile) -> Any:
    if dataclasses.is_dataclass(value):
        return {
            field.name: _dump(getattr(value, field.name), f"{name}/{field.name}", archive)
            for field in _stored_fields(value)
        }
    if isinstance(value, tuple):
        return [_dump(item, f"{name}/{index}", archive) for index, item in enumerate(value)]
    if isinstance(value, np.ndarray):
        with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
            np.save(member, np.ascontiguousarray(value), allow_pickle=False)
        return f"{name}.npy"
    if isinstance(value, pl.DataFrame):
        buffer = io.BytesIO()
        value.write_parquet(buffer)
        archive.writestr(zipfile.ZipInfo(f"{name}.parquet"), buffer.getvalue())
        return f"{name}.parquet"
    return value.item() if isinstance(value, np.generic) else value


def _stored_fields(kind: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(kind) if field.metadata.get("stored", True)]


def load(kind: type[T], path: Path) -> T:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            limit = min(MOST_BYTES, 100 * path.stat().st_size)
            if sum(member.file_size for member in members) > limit:
                raise ValueError("it unpacks to far more than a model does")
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["product"] != "comparand":
                raise ValueError("it was written by another program")
            if manifest["format"] > FORMAT:
                raise ModelFileError(
                    f"{path} was saved by a newer Comparand ({manifest.get('written_by')}). "
                    "Upgrade Comparand to open it."
                )
            return typing.cast(T, _restore(kind, manifest["model"], archive))
    except FileNotFoundError:
        raise ModelFileError(f"There is no model {path}. Make one with 'comparand fit'.") from None
    except _DAMAGE as error:
        raise ModelFileError(
            f"{path} is damaged, or is not a Comparand model ({error}). "
            "Copy it again, or make a new one with 'comparand fit'."
        ) from None


_DAMAGE = (
    *(OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, pl.exceptions.PolarsError),
    *(LookupError, ValueError, TypeError),
)


def _restore(kind: Any, data: Any, archive: zipfile.ZipFile) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if data is None else _restore(arguments[0], data, archive)
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        return kind(
            **{f.name: _restore(f.type, data[f.name], archive) for f in _stored_fields(kind)}
        )
    if origin is tuple:
        if arguments[0] in (str, float):
            return tuple(map(arguments[0], data))
        return tuple(_restore(arguments[0], item, archive) for item in data)
    if origin is np.ndarray:
        return np.load(io.BytesIO(archive.read(data)), allow_pickle=False)
    if kind is pl.DataFrame:
        return pl.read_parquet(archive.read(data))
    if kind in (str, bool, int, float) and not isinstance(data, kind):
        raise TypeError(f"{data!r} is not of the type {kind.__name__}")
    return data
