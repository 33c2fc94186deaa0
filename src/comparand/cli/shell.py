"""What all commands share: their common flags, and how a result is shown."""

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Group, Parameter

import comparand as cp
from comparand.errors import ComparandError, WriteError
from comparand.messages import as_flag, worded
from comparand.options import HomesReading, PricesReading, Reading, TableReading, Terms
from comparand.text import printable

if TYPE_CHECKING:
    from comparand.results import Block, Result

app = App(
    name="comparand",
    help="A value, a range and the comparable sales for every home. Try 'comparand demo'.",
    version=lambda: getattr(cp, "__version__", ""),
    default_parameter=Parameter(negative=(), show_default=False),
    help_format="plaintext",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)


@dataclass(frozen=True, kw_only=True)
class Output:
    json: bool = False
    """Print one JSON object instead of tables."""
    seed: int = 0
    """The same input and seed give the same result."""


_READING = Parameter(name="*", group=Group("Reading the file", sort_key=2))
ReadingFlags = Annotated[Reading, _READING]
HomesFlags = Annotated[HomesReading, _READING]
PricesFlags = Annotated[PricesReading, _READING]
TableFlags = Annotated[TableReading, _READING]
TermsFlags = Annotated[Terms, Parameter(name="*", group=Group("Valuing", sort_key=1))]
OutputFlags = Annotated[Output, Parameter(name="*", group=Group("Every command", sort_key=3))]
READING, TERMS, OUTPUT = Reading(), Terms(), Output()
HOMES, PRICES, TABLE = HomesReading(), PricesReading(), TableReading()


ReportFlag = Annotated[
    Path | None, Parameter(help="Also write the result, with its charts, as an HTML page.")
]


def named(files: Sequence[str], what: str) -> Sequence[str]:
    if not files:
        raise ComparandError(f"Name the {what} file. '--help' shows the usage.")
    return files


def read(files: Sequence[str], reading: Reading) -> "cp.Sales":
    """Read the sales, and say in short how that went."""
    with cp.progress_bar():
        sales = cp.read_sales(named(files, "sales"), **asdict(reading))
    tell(*sales.brief())
    return sales


def tell(*lines: str) -> None:
    for line in lines:
        print(printable(worded(line, as_flag)), file=sys.stderr)


def present(result: "Result", output: Output, report: Path | None, inputs: Sequence[Path]) -> None:
    """Write the result's page if one was asked for, and show it."""
    if report:
        from comparand.writing import check_target

        cp.report(result).save(check_target(report, inputs))
        tell(f"Wrote {report}.")
    show(result, output)


def show(
    result: "Result",
    output: Output,
    data: dict[str, Any] | None = None,
    blocks: "list[Block] | None" = None,
) -> None:
    """Print the result, or else the given `data` or `blocks` in its place."""
    from comparand.writing import failures_explained

    if output.json:
        shown = [json.dumps(worded(data or result.to_dict(), as_flag), allow_nan=False)]
    else:
        shown = worded(blocks or result.summary(), as_flag)
    try:
        with failures_explained("to standard output"):
            _print(shown)
    except WriteError:
        drop_output()
        raise


def _print(blocks: "Sequence[Block]") -> None:
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() else 130)
    for block in blocks:
        if isinstance(block, str):
            print(printable(block))
        else:
            print()
            console.print(block)
    sys.stdout.flush()


def drop_output() -> None:
    """Otherwise Python tries again at exit to print what is left, and complains."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
