"""Parcel numbers as a clue to place. Most registers number them by map sheet, block and lot."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.sales import Homes
from comparand.schema import Stored

# Both by judgement.
GROUP_SIZE = 15
SERIAL = 0.5
"""Ids whose order follows the date or the price this closely number the records, not the land."""


@dataclass(frozen=True)
class ParcelNumbers:
    width: Annotated[int, Stored("width")]
    """In letters and digits."""
    group: Annotated[int, Stored("group")]
    """So many of the first are shared by a neighbourhood's worth of sales."""

    @classmethod
    def fit(cls, sales: Homes) -> "ParcelNumbers | None":
        """None unless the ids have one form, and homes with like ids have like prices."""
        ids = _characters(sales)
        if ids.count() < max(0.9 * len(ids), 10 * GROUP_SIZE):
            return None
        widths = ids.drop_nulls().str.len_chars().to_numpy()
        width = int(np.quantile(widths, 0.95, method="lower"))
        if np.mean(np.abs(widths - width) <= 2) < 0.9:
            return None
        ids = cls(width, 0).aligned(sales)
        table = sales.facts.select(
            "price", "date", id=ids, unit=pl.Series(sized_log_prices(sales))
        ).unique("id", maintain_order=True)
        table = table.sort("id").select(pl.col("price", "date", "unit").rank()).with_row_index()
        by_price, by_date, alike = table.select(
            pl.corr("index", "price").abs(),
            pl.corr("index", "date").abs().alias("date"),
            pl.corr("unit", pl.col("unit").shift()).alias("alike"),
        ).fill_nan(0).fill_null(0).row(0)  # fmt: skip
        if by_date > SERIAL or by_price > 0.9 or not 0.1 + 2 / len(table) ** 0.5 < alike < 0.98:
            return None
        lengths = (
            k for k in range(width, 0, -1) if ids.str.head(k).n_unique() * GROUP_SIZE < len(ids)
        )
        return cls(width, next(lengths, 1))

    def aligned(self, homes: Homes) -> pl.Series:
        """Of one width, as a spreadsheet drops leading zeros. Null for an id of another kind."""
        ids = _characters(homes)
        is_alike = (ids.str.len_chars().cast(pl.Int64) - self.width).abs() <= 2
        return ids.str.pad_start(self.width, "0").str.head(self.width).set(~is_alike, None)


def sized_log_prices(sales: Homes) -> Floats:
    """Less the usual effect of the area, so that mostly the place is left."""
    sizes = np.log(sales.numbers("area"))
    sizes = np.nan_to_num(sizes - (np.nanmean(sizes) if sales.has("area") else 0))
    return np.asarray(np.log(sales.numbers("price")) - 0.7 * sizes)


def _characters(homes: Homes) -> pl.Series:
    layout = homes.layout
    if not layout.ids_name_homes or layout.ids_are_private:
        return pl.Series(dtype=pl.String).clear(len(homes))
    # The model's own sales keep their ids among the facts alone.
    name = homes.roles.id or ""
    ids = homes.table[name] if name in homes.table else homes.facts["id"]
    return ids.cast(pl.String).str.to_lowercase().str.replace_all(r"[\W_]", "")
