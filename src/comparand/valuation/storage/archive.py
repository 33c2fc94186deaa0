"""The model file: a zip of a JSON manifest, NumPy arrays and Parquet tables. It holds no code."""

import json
import zipfile
import zlib
from importlib import metadata
from pathlib import Path
from typing import BinaryIO, TypeVar, cast

import polars as pl

from comparand.errors import ModelFileError
from comparand.valuation.storage import fields
from comparand.valuation.storage.migrations import FORMAT, migrate

MANIFEST = "manifest.json"
MOST_BYTES = 16_000_000_000
"""Far above a model of the most sales that can be read."""
_DAMAGE = (
    *(OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, pl.exceptions.PolarsError),
    *(LookupError, ValueError, TypeError),
)
Whole = TypeVar("Whole")
Sales = TypeVar("Sales")


def save(model: object, path: Path | BinaryIO) -> None:
    # Arrays of floats hardly compress, and stored ones load several times faster.
    with zipfile.ZipFile(path, "w") as archive:

        def write(name: str, data: bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name), data)

        manifest = {
            "product": "comparand",
            "format": FORMAT,
            "written_by": metadata.version("comparand"),
            "model": fields.dump(model, "model", write),
        }
        write(MANIFEST, json.dumps(manifest).encode())


def load(path: Path, whole: type[Whole], training_set: type[Sales]) -> Whole | Sales:
    """The whole model, or its training set where a migration has left no more."""
    try:
        with zipfile.ZipFile(path) as archive:
            limit = min(MOST_BYTES, 100 * path.stat().st_size)
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise ValueError("it unpacks to far more than a model does")
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["product"] != "comparand" or manifest["format"] < 1:
                raise ValueError("it was written by another program")
            if manifest["format"] > FORMAT:
                raise ModelFileError(
                    f"{path} was saved by a newer Comparand ({manifest.get('written_by')}). "
                    "Upgrade Comparand to open it."
                )
            if manifest["format"] == FORMAT:
                return cast(Whole, fields.restore(whole, manifest["model"], archive.read))
            members = {name: archive.read(name) for name in archive.namelist()}
        model = migrate(manifest["model"], members, manifest["format"])
        if model.keys() == {"training_set"}:
            return cast(
                Sales, fields.restore(training_set, model["training_set"], members.__getitem__)
            )
        return cast(Whole, fields.restore(whole, model, members.__getitem__))
    except FileNotFoundError:
        raise ModelFileError(f"There is no model {path}. Make one with 'comparand fit'.") from None
    except _DAMAGE as error:
        raise ModelFileError(
            f"{path} is damaged, or is not a Comparand model ({error}). "
            "Copy it again, or make a new one with 'comparand fit'."
        ) from None
