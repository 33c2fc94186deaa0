"""Notes on the rows of a table of values, and the rows that get no value."""

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats
from comparand.sales import Homes


class Remarks:
    def __init__(self, count: int) -> None:
        self.texts: list[pl.Expr] = []
        self.refusals: list[pl.Expr] = []
        self.variance = np.zeros(count)
        """What the noted gaps add to each row's error."""

    def note(self, rows: Flags, text: str | pl.Series) -> None:
        if rows.any():
            self.texts.append(pl.when(pl.Series(rows)).then(pl.lit(text)))

    def refuse(self, rows: Flags, text: str | pl.Series) -> None:
        if rows.any():
            self.refusals.append(pl.when(pl.Series(rows)).then(pl.lit(text)))

    def table(
        self, homes: Homes, figures: dict[str, Floats], with_id: bool | None = None
    ) -> pl.DataFrame:
        """`row`, `id` if the homes have one, the figures, and `note`."""
        keys = ["row", "id"] if (homes.has("id") if with_id is None else with_id) else ["row"]
        if not self.texts and not self.refusals and not homes.has("refusal"):
            return homes.facts.select(keys).with_columns(**figures, note=pl.lit(None, pl.String))
        refusal = pl.coalesce("refusal", *self.refusals)
        notes = pl.concat_str("refusal", *self.texts, separator="; ", ignore_nulls=True)
        return homes.facts.select(
            *keys,
            *(pl.when(refusal.is_null()).then(pl.Series(name, x)) for name, x in figures.items()),
            note=refusal.fill_null(notes.replace("", None)),
        )
