"""The full ratio study of Cook County, beside assesspy's statistics with 100 bootstrap draws."""

import polars as pl

import comparand as cp
from benchmarks.measure import call, script, table


def run(data, scratch, options):
    path = data / "ratios" / "cook_county.csv"
    sales = pl.read_csv(path, infer_schema_length=None, null_values="NA")
    _, ours = call(lambda: cp.ratio_study(sales).to_dict())
    theirs, _ = script("peers.assesspy_study", path, python=options.peer_python)
    table(
        "Ratio study",
        [
            {
                "sales": len(sales),
                "ours, CPU s": ours.cpu,
                "assesspy, CPU s": theirs,
                "times faster": theirs / ours.cpu,
            }
        ],
    )
