"""One sheet of a workbook to a grid of cells."""

import zipfile
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import polars as pl

from comparand.errors import ComparandError
from comparand.messages import Message, option
from comparand.reading.formats import foreign, limits, merged, sheet_xml
from comparand.reading.headers import lookup

if TYPE_CHECKING:
    import fastexcel

OLD_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read_grid(
    data: bytes, source: str, sheet: str | None, archive: zipfile.ZipFile | None = None
) -> tuple[pl.DataFrame, list[str]]:
    """The cells as text, since a typed read would lose a late '$1,200', and any notice."""
    import fastexcel

    try:
        return _read(fastexcel.read_excel(data), source, sheet, archive)
    except (fastexcel.FastExcelError, ElementTree.ParseError, KeyError) as error:
        if "WordDocument".encode("utf-16-le") in data:
            raise foreign.word_document(source) from None
        raise ComparandError(
            f"{source} cannot be opened as a workbook ({str(error).splitlines()[0]}). "
            "Save it as xlsx or CSV, without a password."
        ) from None


def _read(
    book: "fastexcel.ExcelReader", source: str, sheet: str | None, archive: zipfile.ZipFile | None
) -> tuple[pl.DataFrame, list[str]]:
    parts = sheet_xml.parts(archive) if archive and sheet_xml.BOOK in archive.namelist() else {}
    if sheet is None:
        names = [name for name in book.sheet_names if name not in parts or parts[name].is_visible]
    elif name := lookup(sheet, book.sheet_names):
        names = [name]
    else:
        raise ComparandError(f"{source} has no sheet {sheet!r}. It has {book.sheet_names}.")
    # Merges are listed after all the cells, so they are sought while the cells are read.
    with ThreadPoolExecutor(1) as pool:
        merges, chosen, seen = {}, None, 0
        for name in names:
            if archive and name in parts:
                sheet_xml.check_size(archive, parts[name], f"The sheet {name!r} of {source}")
                merges[name] = pool.submit(sheet_xml.merges, archive, parts[name])
            # skip_rows=0 keeps the blank rows at the top, so that rows have their own numbers.
            loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet is not None or loaded.visible == "visible":
                seen += 1
                chosen = max(chosen or loaded, loaded, key=lambda s: s.width * s.height)
        if chosen is None or (sheet is None and not chosen.width and seen < len(book.sheet_names)):
            raise ComparandError(
                f"{source} has nothing on its visible sheets. Name one of {book.sheet_names} "
                f"with {option('sheet')}."
            )
        limits.check_shape(source, chosen.height, chosen.width)
        grid = chosen.to_polars()
    if chosen.name in merges and grid.width:
        left = chosen.selected_columns[0].absolute_index
        found = merges[chosen.name].result()
        grid = merged.unmerged(
            grid, [m._replace(left=m.left - left, right=m.right - left) for m in found]
        )
    notice = f"Read the largest sheet, {chosen.name!r}. Choose another with {option('sheet')}."
    return _from_first_value(grid), [Message(notice)] if seen > 1 else []


def _from_first_value(grid: pl.DataFrame) -> pl.DataFrame:
    starts = (column.is_not_null().arg_max() or 0 for column in grid if column.count())
    return grid[min(starts, default=0) :]
