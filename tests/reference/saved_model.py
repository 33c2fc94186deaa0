"""Writes the saved model of the current format, and its values. Never rerun it for a released format."""

from pathlib import Path

import polars as pl

import comparand as cp
from comparand.valuation.storage import FORMAT

COLUMNS = [
    "Sale_Price",
    "Year_Sold",
    "Mo_Sold",
    "Gr_Liv_Area",
    "Year_Built",
    "Bldg_Type",
    "Latitude",
    "Longitude",
]

if __name__ == "__main__":
    folder, ames = Path(__file__).parent, pl.read_csv(cp.ames()).select(COLUMNS)
    model = cp.fit(ames[::8])
    model.save(folder / f"format_{FORMAT}.comparand")
    # Some of these homes are among the sales, and some lack an area.
    homes = ames[::140].with_columns(pl.when(pl.int_range(pl.len()) % 5 > 0).then("Gr_Liv_Area"))
    values = model.value(homes, as_of="2011-01-01").table
    homes.hstack(values.select("value", "low", "high")).write_csv(folder / f"format_{FORMAT}.csv")
