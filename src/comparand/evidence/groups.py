"""Splitting sales into groups for a table."""

import polars as pl

from comparand.reading.parsing.labels import as_text
from comparand.results import figure

MOST_NUMBERED_GROUPS = 60


def fifths(values: pl.Series) -> pl.Series:
    """Each value's fifth, named by its range."""
    frame = values.to_frame("x").with_columns(
        fifth=(5 * (pl.col("x").rank("min") - 1)) // pl.col("x").count()
    )
    spans = frame.drop_nulls().group_by("fifth").agg(low=pl.min("x"), high=pl.max("x"))
    names = {
        fifth: f"{fifth + 1}: {figure(low)} to {figure(high)}" for fifth, low, high in spans.rows()
    }
    return frame["fifth"].replace_strict(names, default="(blank)", return_dtype=pl.String)


def labels_of(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Date:
        column = column.dt.strftime("%Y-Q%q")
    elif column.dtype.is_numeric() and column.n_unique() > MOST_NUMBERED_GROUPS:
        return fifths(column)
    return as_text(column).fill_null("(blank)")
