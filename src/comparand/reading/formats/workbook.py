"""One sheet of a workbook to a grid of cells."""

import io
import re
import zipfile

import polars as pl

from comparand.errors import ComparandError
from comparand.reading.formats import limits
from comparand.reading.headers import lookup


def read_grid(data: bytes, source: str, sheet: str | None) -> tuple[pl.DataFrame, list[str]]:
    """The cells as text, since a typed read would lose a late '$1,200', and any notice."""
    import fastexcel

    try:
        if data.startswith(b"PK"):
            _check_size(data, source)
        book = fastexcel.read_excel(data)
        names = book.sheet_names
        if sheet is not None:
            if (name := lookup(sheet, names)) is None:
                raise ComparandError(f"{source} has no sheet {sheet!r}. It has {names}.")
            names = [name]
        sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in names)
        chosen = max(sheets, key=lambda sheet: sheet.width * sheet.height)
        limits.check_shape(source, chosen.height, chosen.width)
        grid = chosen.to_polars()
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise ComparandError(
            f"{source} cannot be opened as a workbook ({str(error).splitlines()[0]}). "
            "If it is an archive, unpack it; if it has a password, save it without one."
        ) from None
    notice = f"Read the largest sheet, {chosen.name!r}. Choose another with --sheet."
    return grid, [notice] if len(names) > 1 else []


def _check_size(data: bytes, source: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(source, unpacked, limits.MOST_UNPACKED_BYTES, "bytes when unpacked")
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            # A sheet is held as a full rectangle, so one stray far cell can cost gigabytes.
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                width = sum((code - 64) * 26**i for i, code in enumerate(reversed(corner[1])))
                limits.check(source, width, limits.MOST_COLUMNS, "columns")
                cells = width * int(corner[2])
                limits.check(source, cells, limits.MOST_SHEET_CELLS, "cells on one sheet")
