"""Writes the saved model of the current format, and its values. Never rerun it for a released format."""

from pathlib import Path

import polars as pl

import comparand as cp
from comparand.valuation.correction_fit import EFFORTS, Budget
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
    # Small, yet with every optional part: drift, estimated areas and a second opinion.
    EFFORTS["best"] = Budget(210, 1, (16, 8), 12, 20)
    has_area = pl.when(pl.int_range(pl.len()) % 5 > 0).then("Gr_Liv_Area")
    model = cp.fit(ames[::8].with_columns(has_area), effort="best")
    model.save(folder / f"format_{FORMAT}.comparand")
    # Some of these homes are among the sales, and some lack an area.
    homes = ames[::140].with_columns(has_area)
    values = model.value(homes, as_of="2008-01-01", equity=0.5).table
    homes.hstack(values.select("value", "low", "high")).write_csv(folder / f"format_{FORMAT}.csv")
