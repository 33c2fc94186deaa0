"""What every machine-learning peer is given: log price, on the same columns.

The parcel id and free text go only to a peer that asks for them, since the others have no use for them.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import call

PARCEL = "parcel_id"
PLACE = ["longitude", "latitude"]
TEXTS = ("address", "description")


def features(train, test, also=()):
    """Parcels are numbered from 0; a row with no id is a parcel of its own."""
    both = pd.concat([train, test], ignore_index=True)
    rows = both.index.to_series().map("row {}".format)
    both[PARCEL] = pd.factorize(both.get(PARCEL, rows).fillna(rows))[0]
    unused = [name for name in ("price", PARCEL, *TEXTS) if name not in also]
    both = both.drop(columns=unused, errors="ignore")
    if "sale_date" in both:
        dates = pd.to_datetime(both["sale_date"])
        both["sale_date"], both["month"] = (dates - dates.min()).dt.days, dates.dt.month
    for name in both.select_dtypes(exclude="number"):
        is_text = name in TEXTS
        both[name] = (
            both[name].fillna("").astype(object) if is_text else both[name].astype("category")
        )
    return both[: len(train)], both[len(train) :]


def run(fit, also=()):
    """Time `fit(rows, log_prices, is_validation)`, which returns a predictor, on the market named."""
    train, test = (
        pd.read_csv(Path(sys.argv[1], f"{part}.csv"), dtype={PARCEL: str})
        for part in ("train", "test")
    )
    rows, homes = features(train, test, also)
    is_validation = np.random.default_rng(0).random(len(rows)) < 0.15
    if "sale_date" in train and test["sale_date"].min() >= train["sale_date"].max():
        is_validation = (rows["sale_date"] > rows["sale_date"].quantile(0.85)).to_numpy()
    predict, fitting = call(lambda: fit(rows, np.log(train["price"].to_numpy()), is_validation), 1)
    values, valuing = call(lambda: predict(homes), 2)
    error = 100 * np.mean(np.abs(np.asarray(values) - np.log(test["price"].to_numpy())))
    print(json.dumps({"error": error, "fit": fitting.cpu, "value": valuing.cpu}))
