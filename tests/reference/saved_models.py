"""Saved models that must open in every later release, and the sales that they were fitted on.

Run with a release installed, this writes that release's files into `models`, each beside some homes
and their values. It overwrites nothing.
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

import polars as pl

import comparand as cp

FOLDER = Path(__file__).parent / "models"
sys.path.insert(0, str(FOLDER.parents[1]))
from markets import described, simulate, towns  # noqa: E402

TERMS = {"as_of": "2008-01-01", "equity": 0.5}
FIGURES = ["value", "low", "high"]
ROW = pl.int_range(pl.len())


def simulated():
    return simulate(300).drop("truth").with_columns(pl.col("sale_date").dt.offset_by("-15y"))


def full(scratch):
    """Every optional part: drift and estimated areas."""
    names = ["Sale_Price", "Year_Sold", "Mo_Sold", "Gr_Liv_Area", "Year_Built", "Bldg_Type"]
    ames = pl.read_csv(cp.ames()).select(*names, "Latitude", "Longitude")
    return ames[::8].with_columns(pl.when(ROW % 5 > 0).then("Gr_Liv_Area")), {"effort": "best"}


def no_coordinates(scratch):
    return simulated().drop("latitude", "longitude"), {}


def hashed_ids(scratch):
    """Addresses as ids, a sixth of them sold twice, on projected coordinates."""
    sales = simulated().with_columns(
        address=pl.format("{} Elm Road", ROW),
        x=(648_800 + (pl.col("longitude") - 11) * 74_400).round(),
        y=(5_318_200 + (pl.col("latitude") - 48) * 111_200).round(),
    )
    again = sales.head(50).with_columns(
        pl.col("sale_date").dt.offset_by("-14mo"), (pl.col("price") * 0.9).round()
    )
    table = pl.concat([sales, again]).drop("parcel_id", "latitude", "longitude")
    return table, {"id": "address", "crs": "EPSG:25832"}


def scores_and_compounds(scratch):
    scores = {"column": "kind", "value": ["house", "bungalow", "terrace"], "score": [3, 3, 1]}
    pl.DataFrame(scores).write_csv(scratch / "scores.csv")
    sales = simulated().with_columns(
        layout=pl.format("{}室{}厅", pl.col("bedrooms").cast(pl.Int64), 1 + ROW % 2),
        area=pl.format("{}㎡", "area"),
    )
    return sales.drop("bedrooms"), {"scores": str(scratch / "scores.csv")}


def texts(scratch):
    """Addresses and descriptions, with no coordinates. Since format 2."""
    sales = described(towns(300)).drop("truth", "town", "street", "number")
    return sales.with_columns(pl.col("sale_date").dt.offset_by("-15y")), {}


CASES = {
    case.__name__: case for case in (full, no_coordinates, hashed_ids, scores_and_compounds, texts)
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, case in CASES.items():
            sales, options = case(Path(scratch))
            model, saved = cp.fit(sales, **options), Path(scratch, name)
            model.save(saved)
            with zipfile.ZipFile(saved) as archive:
                version = json.loads(archive.read("manifest.json"))["format"]
            path = FOLDER / f"format_{version}_{name}.comparand"
            if not path.exists():
                path.write_bytes(saved.read_bytes())
                homes = sales[::15]
                values = model.value(homes, **TERMS).table.select(FIGURES)
                homes.hstack(values).write_csv(path.with_suffix(".csv"))
