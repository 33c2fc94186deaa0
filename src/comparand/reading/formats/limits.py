"""The largest input that is accepted. Each limit is checked before the memory is spent."""

import numpy as np

from comparand.errors import LimitError

MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 250_000_000
MOST_BYTES = 1_500_000_000
MOST_UNPACKED_BYTES = 1_000_000_000
MOST_SHEET_CELLS = 50_000_000
MOST_JSON_BYTES = 500_000_000
SPARE_LINES = 60
"""For a header, titles and totals."""


def check(source: str, amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise LimitError(
            f"{source} has more than {limit:,} {what}, which is the limit. "
            "Split it, or leave out what is not needed."
        )


def check_lines(source: str, text: bytes, columns: int) -> None:
    step, codes = 1 << 20, np.frombuffer(text, np.uint8)
    lines = sum(np.count_nonzero(codes[i : i + step] == 10) for i in range(0, len(codes), step))
    check_shape(source, int(lines) - SPARE_LINES, columns)


def check_shape(source: str, rows: int, columns: int) -> None:
    check(source, columns, MOST_COLUMNS, "columns")
    check(source, rows, MOST_ROWS, "rows")
    check(source, rows * columns, MOST_CELLS, "cells")
