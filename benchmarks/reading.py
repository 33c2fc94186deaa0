"""A million-row CSV: read, typed and screened, beside pandas' read, date parse and de-duplication."""

import pandas as pd
import polars as pl

import comparand as cp
from benchmarks.measure import call, table


def run(data, scratch, options):
    rows = []
    for market in ("singapore", "king", "valencia"):
        sales = pl.read_csv(data / "markets" / market / "train.csv", infer_schema=False)
        sales = sales.sample(1_000_000, with_replacement=True, seed=0)
        row = pl.int_range(pl.len())
        sales = sales.with_columns(pl.col("price").cast(pl.Float64) + row % 9973)
        if "parcel_id" in sales:
            sales = sales.with_columns(pl.format("{}{}", "parcel_id", row % 97).alias("parcel_id"))
        path = scratch / "million.csv"
        sales.write_csv(path)

        def with_pandas(path=path):
            frame = pd.read_csv(path)
            frame["sale_date"] = pd.to_datetime(frame["sale_date"])
            return frame.drop_duplicates()

        _, ours = call(lambda path=path: cp.read_sales(path))
        _, theirs = call(with_pandas)
        times = {
            "ours, s": ours.wall,
            "pandas, s": theirs.wall,
            "times faster": theirs.wall / ours.wall,
        }
        rows.append({"columns of": market, **times, "in CPU time": theirs.cpu / ours.cpu})
    table("Reading a million rows", rows)
