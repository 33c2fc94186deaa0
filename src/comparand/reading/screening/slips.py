"""Cells of a sales file that stand alone, far from all the rest of their column."""

import numpy as np
import polars as pl

NINES = (99.0, 999.0, 9_999.0, 99_999.0, 999_999.0, 9_999_999.0, 99_999_999.0)
"""What databases write for a number that is not known."""
# All by judgement.
CODE_MARGIN = 1.5
"""A run of nines is a code if it is this many times the largest real value."""
LONELY_DAYS = 120
LONELY_SPACINGS = 15
"""A date stands alone past that many days from the rest, and this many of the usual waits there."""
NEARBY_SALES = 30


def first_code(column: pl.Series) -> float | None:
    """The least run of nines that is a code in this column, as 99 is among grades of 1 to 13."""
    real = column.filter(~column.is_in(NINES))
    if len(real) == column.count() or real.n_unique() < 2 or len(real) < column.count() / 2:
        return None
    return next((code for code in NINES if code > CODE_MARGIN * real.to_numpy().max()), None)


def stray_dates(dates: pl.Series) -> pl.Series:
    """Whether each date is one of the few at either end that lie many months from the rest."""
    days = dates.to_physical()
    most = max(min(3, days.count() // 20), days.count() // 500)
    size = most + NEARBY_SALES
    none = pl.repeat(False, len(dates), eager=True)
    if not most:
        return none
    known = days.drop_nulls().to_numpy()
    # Counting by day is far quicker than sorting.
    start = int(known.min())
    ranks = np.cumsum(np.bincount(known - start))
    places = np.arange(1, min(size, len(known)) + 1)
    last = _last_in_company(start + np.searchsorted(ranks, len(known) + 1 - places), most)
    first = -_last_in_company(-(start + np.searchsorted(ranks, places)), most)
    if (first, last) == (start, start + len(ranks) - 1):
        return none
    return (~days.is_between(first, last)).fill_null(False)


def _last_in_company(falling: np.ndarray, most: int) -> int:
    gaps = falling[:most] - falling[1 : most + 1]
    for strays in np.flatnonzero(gaps > LONELY_DAYS)[::-1] + 1:
        rest = falling[strays:][:NEARBY_SALES]
        wait = (rest[0] - rest[-1]) / (len(rest) - 1)
        if falling[strays - 1] - rest[0] > max(LONELY_DAYS, LONELY_SPACINGS * wait):
            return int(rest[0])
    return int(falling[0])
