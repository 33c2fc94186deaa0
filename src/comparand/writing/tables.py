"""Tables as CSV, xlsx, Parquet or LaTeX, with text kept as text."""

import io
import traceback
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from comparand.errors import LimitError
from comparand.results import Table
from comparand.writing.files import PathLike, check_target, whole_file

TABLE_SUFFIXES = (".csv", ".xlsx", ".parquet", ".tex")
SHEET_ROWS = 1_048_575


def write_table(table: pl.DataFrame, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    target = check_target(path, (), TABLE_SUFFIXES)
    with whole_file(target, inputs) as scratch:
        match target.suffix.lower():
            case ".csv":
                write_csv(table, scratch)
            case ".xlsx":
                _write_workbook(table, scratch)
            case ".tex":
                scratch.write_text(_latex(table), "utf-8")
            case _:
                _write_parquet(table, scratch)


def write_csv(table: pl.DataFrame, path: Path) -> None:
    formula = r"^([=+\-@\t\r])"
    text = pl.selectors.string()
    table = table.with_columns(text.str.replace(formula, "'$1"))
    table.columns = pl.Series(table.columns).str.replace(formula, "'$1").to_list()
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII is better without.
    is_wide = table.select(text.str.contains(r"[^\x00-\x7f]").any())
    marked = any(column.item() for column in is_wide) or not "".join(table.columns).isascii()
    table.write_csv(path, include_bom=marked)


def _write_parquet(table: pl.DataFrame, path: Path) -> None:
    # Through memory, since polars does not always say why the disk refused a Parquet file.
    packed = io.BytesIO()
    table.write_parquet(packed)
    path.write_bytes(packed.getvalue())


def _latex(table: pl.DataFrame) -> str:
    escapes = {ord(char): f"\\{char}" for char in "&%$#_{}"} | {
        ord(char): f"{{{char}}}" for char in "[]*"
    }
    words = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
    escapes |= {ord(char): f"\\{word}{{}}" for char, word in words.items()}
    header, *rows = (
        " & ".join(cell.translate(escapes) for cell in row) + r" \\"
        for row in [table.columns, *Table("", table).cells()]
    )
    sides = "".join("r" if column.dtype.is_numeric() else "l" for column in table)
    rule = r"\hline"
    return "\n".join(
        [rf"\begin{{tabular}}{{{sides}}}", rule, header, rule, *rows, rule, r"\end{tabular}", ""]
    )


def _write_workbook(table: pl.DataFrame, path: Path) -> None:
    import xlsxwriter

    if len(table) > SHEET_ROWS:
        raise LimitError(f"A sheet holds only {SHEET_ROWS:,} rows. Write .csv or .parquet instead.")
    # Zipped in memory, as a zip that fails on disk complains again when it is collected.
    zipped = io.BytesIO()
    settings = {"constant_memory": True, "tmpdir": path.parent, "default_date_format": "yyyy-mm-dd"}
    book = xlsxwriter.Workbook(zipped, settings)
    sheet = book.add_worksheet()
    try:
        _fill_sheet(sheet, table, book.add_format({"bold": True}))
        book.close()
    except BaseException as error:
        # xlsxwriter leaves its files open, and its zip must go before the memory under it.
        for file in (sheet.fh, sheet.row_data_fh):
            with suppress(OSError):
                file.close()
        traceback.clear_frames((error.__context__ or error).__traceback__)
        raise
    path.write_bytes(zipped.getvalue())


def _fill_sheet(sheet: Any, table: pl.DataFrame, bold: Any) -> None:
    sheet.freeze_panes(1, 0)
    # write() would turn some text into a formula or a link; write_string never does.
    writers = []
    for place, column in enumerate(table):
        sheet.set_column(place, place, max(12, len(column.name) + 2))
        sheet.write_string(0, place, column.name, bold)
        writers.append(sheet.write_string if column.dtype == pl.String else sheet.write)
    finite = pl.selectors.float()
    table = table.with_columns(pl.when(finite.is_finite()).then(finite))
    for line, row in enumerate(table.iter_rows(), 1):
        for place, cell in enumerate(row):
            if cell is not None:
                writers[place](line, place, cell)
