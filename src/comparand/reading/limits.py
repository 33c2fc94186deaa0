"""The largest input that is accepted. Each limit is checked before the memory is spent."""

from comparand.errors import LimitError

MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 250_000_000
MOST_BYTES = 2_000_000_000
MOST_UNPACKED_BYTES = 1_000_000_000
MOST_SHEET_CELLS = 50_000_000


def check(source: str, amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise LimitError(
            f"{source} has more than {limit:,} {what}, which is the limit. "
            "Split it, or leave out what is not needed."
        )


def check_shape(source: str, rows: int, columns: int) -> None:
    check(source, columns, MOST_COLUMNS, "columns")
    check(source, rows, MOST_ROWS, "rows")
    check(source, rows * columns, MOST_CELLS, "cells")
