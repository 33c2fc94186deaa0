"""Each market with half its areas and a fifth of its coordinates blanked, beside tuned LightGBM."""

import numpy as np
import polars as pl

from benchmarks.measure import script, table
from benchmarks.valuation import ours


def blank(market, into):
    into.mkdir(parents=True)
    random = np.random.default_rng(0)
    for name in ("train.csv", "test.csv"):
        rows = pl.read_csv(market / name, infer_schema=False)
        has_area, has_place = (pl.Series(random.random(len(rows)) >= lost) for lost in (0.5, 0.2))
        rows.with_columns(
            pl.when(has_area).then("area"), pl.when(has_place).then(pl.col("latitude", "longitude"))
        ).write_csv(into / name)
    return into


def run(data, scratch, options):
    rows = []
    for name in options.markets:
        market = blank(data / "markets" / name, scratch / "blanked" / name)
        found, (theirs, _) = ours(market, scratch), script("peers.tuned_lightgbm", market)
        rows.append(
            {
                "market": name,
                "error": found["error"],
                "LightGBM": theirs["error"],
                "ratio": found["error"] / theirs["error"],
                "90% range holds": found["coverage"],
            }
        )
    table("With areas and coordinates blanked", rows, ["ratio"])
