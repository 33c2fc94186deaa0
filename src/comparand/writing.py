"""Writing files: whole or not at all, never over an input, and with text kept as text."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from comparand.errors import ComparandError, LimitError
from comparand.results import Table

PathLike = str | os.PathLike[str]
TABLE_SUFFIXES = (".csv", ".xlsx", ".parquet", ".tex")
SHEET_ROWS = 1_048_575


def check_target(
    path: PathLike, inputs: Iterable[PathLike], suffixes: tuple[str, ...] = ()
) -> Path:
    """Refuse an output path early, before the work that it would waste."""
    target = Path(path).expanduser()
    if suffixes and target.suffix.lower() not in suffixes:
        raise ComparandError(
            f"Cannot write {target}: its name must end in {' or '.join(suffixes)}."
        )
    if target.is_dir():
        raise ComparandError(f"Cannot write {target}: it is a folder. Name a file.")
    if target.exists():
        if any(Path(source).exists() and target.samefile(source) for source in inputs):
            raise ComparandError(f"Writing {target} would overwrite an input. Choose another name.")
        if not target.is_file():
            raise ComparandError(f"Cannot write {target}: it is not an ordinary file.")
    if blocker := next((parent for parent in target.parents if parent.is_file()), None):
        raise ComparandError(f"Cannot write {target}: {blocker} is a file, not a folder.")
    return target


@contextmanager
def whole_file(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a scratch path, which takes the target's place only if the block succeeds."""
    target = check_target(path, inputs)
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise ComparandError(
            f"Cannot write {target}: {error.strerror or error}. Is it open in another program?"
        ) from None
    finally:
        if scratch.exists():
            scratch.unlink()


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
                table.write_parquet(scratch)


def write_csv(table: pl.DataFrame, path: Path) -> None:
    formula = r"^([=+\-@\t\r])"
    text = pl.selectors.string()
    table = table.with_columns(text.str.replace(formula, "'$1"))
    table.columns = pl.Series(table.columns).str.replace(formula, "'$1").to_list()
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII is better without.
    is_wide = table.select(text.str.contains(r"[^\x00-\x7f]").any())
    marked = any(column.item() for column in is_wide) or not "".join(table.columns).isascii()
    table.write_csv(path, include_bom=marked)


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
    with xlsxwriter.Workbook(
        path, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    ) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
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
