"""A million-row CSV beside pandas, and the roles that the values alone give in real files."""

import json
from collections import Counter

import pandas as pd
import polars as pl

import comparand as cp
from benchmarks.measure import call, table
from comparand.options import TableReading
from comparand.reading.formats.files import read_raw

ROLES = ("date", "area", "latitude")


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
    _without_headers(data)


def _without_headers(data):
    """The real cases are the large ones; the invented ones have a few hundred rows."""
    cases = json.loads((data / "cases" / "expected.json").read_text("utf-8"))
    paths = [path for name in cases if (path := data / "cases" / name).stat().st_size > 100_000]
    tally = Counter()
    for path in [*paths, *sorted((data / "exports").iterdir())]:
        flags = cases.get(path.name, {}).get("flags", [])
        options = {flag[2:]: value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
        known = cp.read_sales(path, **options).roles
        cells = read_raw(path, TableReading(**options)).cells
        names = {h: h if h == known.price else f"c{i}" for i, h in enumerate(cells.columns, 1)}
        plain = cp.read_sales(path, recipe="none", **options).roles
        nameless = cp.read_sales(cells.rename(names)).roles
        for role in ROLES:
            right = getattr(known, role)
            tally[role, "files with one"] += right is not None
            for way, found, wanted in (
                ("no recipe", getattr(plain, role), right),
                ("no headers", getattr(nameless, role), names.get(right)),
            ):
                tally[role, way] += found is not None and found == wanted
                tally[role, "wrong"] += found not in (None, wanted)
    kinds = ("files with one", "no recipe", "no headers", "wrong")
    rows = [{"role": role, **{kind: tally[role, kind] for kind in kinds}} for role in ROLES]
    table("Roles found in real files", rows)
