"""Homes with only an area and a position, beside a model that was fitted on only those."""

import polars as pl

import comparand as cp
from benchmarks.measure import table


def score(model, homes, prices):
    values = model.value(homes, as_of_column="sale_date" if "sale_date" in homes else None)
    misses = 100 * (values["value"] / prices).log()
    covered = prices.is_between(values["low"], values["high"]).fill_null(False)
    return {"error": misses.abs().mean(), "bias": misses.median(), "holds": 100 * covered.mean()}


def run(data, scratch, options):
    rows = []
    for name in options.markets:
        sales, test = (
            pl.read_csv(data / "markets" / name / f"{part}.csv", infer_schema_length=None)
            for part in ("train", "test")
        )
        known = [
            column for column in ("area", "latitude", "longitude", "sale_date") if column in test
        ]
        if "area" not in known and "latitude" not in known:
            continue
        ours, theirs = (
            score(cp.fit(table), test.select(known), test["price"])
            for table in (sales, sales.select("price", *known))
        )
        rows.append({"market": name, **ours, **{f"its {key}": x for key, x in theirs.items()}})
    table("With an area and a position, beside a model of only those", rows)
