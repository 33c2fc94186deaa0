"""The table that every format is read into."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl


@dataclass(frozen=True)
class Raw:
    source: str
    cells: pl.DataFrame
    overflow: pl.Series
    """True for a row with more cells than there are headers."""
    paths: tuple[Path, ...] = ()
    decimal: str | None = None
    """The decimal mark that the format suggests."""
    notices: tuple[str, ...] = ()
    omitted: pl.DataFrame = field(default_factory=pl.DataFrame)
    """For a header that only some of the records or files have: true for the others' rows."""
    encoding: str | None = None
    """Of text, where that was detected and is not Unicode, and so may be mistaken."""
    joined: tuple[str, ...] = ()
    """The headers that came from other tables."""
