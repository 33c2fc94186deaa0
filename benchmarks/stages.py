"""What each stage of the model gains: the error with the later stages switched off."""

from dataclasses import replace

import numpy as np
import polars as pl

import comparand as cp
from benchmarks.measure import table
from comparand.valuation.valuing import value_part


def errors(model, test):
    homes, prices, fitted = test.drop("price"), np.log(test["price"].to_numpy()), model.fitted
    request = model._request(homes, {"as_of_column": "sale_date" if "sale_date" in test else None})
    engine, everyone = fitted.engine, slice(0, len(test))
    whole = value_part(fitted, request, everyone).estimate
    no_trees = replace(engine, correction=replace(engine.correction, boosters=()))
    networks = value_part(replace(fitted, engine=no_trees), request, everyone).estimate
    stages = {
        "additive": whole.kriged.logs - whole.kriged.local + engine.kriging.residuals[-1].mean(),
        "comparables": whole.kriged.logs,
        "networks": networks.log_values,
        "trees": whole.log_values,
    }
    return {name: 100 * np.abs(fitted.centre + x - prices).mean() for name, x in stages.items()}


def run(data, scratch, options):
    rows = []
    for name in options.markets:
        market = data / "markets" / name
        test = pl.read_csv(market / "test.csv", infer_schema_length=None)
        rows.append({"market": name, **errors(cp.fit(market / "train.csv"), test)})
    table("The error after each stage", rows, list(rows[0])[1:])
