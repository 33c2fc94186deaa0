"""Each market with half its areas and a fifth of its coordinates blanked, beside the expert peer."""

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
        kept = {"area": has_area, "latitude": has_place, "longitude": has_place}
        rows.with_columns(
            pl.when(is_kept).then(column) for column, is_kept in kept.items() if column in rows
        ).write_csv(into / name)
    return into


def run(data, scratch, options):
    rows = []
    for name in options.markets:
        market = blank(data / "markets" / name, scratch / "blanked" / name)
        found, (theirs, _) = ours(market, scratch), script("peers.expert", market)
        rows.append(
            {
                "market": name,
                "error": found["error"],
                "expert": theirs["error"],
                "ratio": found["error"] / theirs["error"],
                "90% range holds": found["coverage"],
            }
        )
    table("With areas and coordinates blanked", rows, ["ratio"])
