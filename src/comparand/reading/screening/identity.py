"""Whether ids tell one home from another."""

import polars as pl

SAME_SIZE = 1.1
"""Two areas within this factor may be of one building, measured twice."""
_MANGLED_ID = r"^\d([.,]\d+)?[eE]\+\d+$"


def repeats_that_differ(ids: pl.Series, areas: pl.Series) -> tuple[int, float]:
    """How many ids repeat, and the share of those whose areas differ."""
    rows = pl.DataFrame({"id": ids, "area": areas}).drop_nulls().filter(pl.col("area") > 0)
    rows = rows.filter(pl.col("id").is_duplicated())
    spread = rows.group_by("id").agg(pl.max("area") / pl.min("area"))["area"]
    return len(spread), float((spread > SAME_SIZE).sum()) / max(len(spread), 1)


def is_mangled(ids: pl.Series) -> pl.Series:
    """Ids such as 6.2228E+11, whose last digits a spreadsheet has dropped."""
    if not ids.count():
        return ids.is_not_null()
    has_sign = ids.str.contains("+", literal=True).fill_null(False)
    return has_sign & ids.str.contains(_MANGLED_ID) if has_sign.any() else has_sign
