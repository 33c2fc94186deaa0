"""Whether shortlists made from earlier Singapore sales hold up in the following year."""

import numpy as np
import polars as pl

import comparand as cp
from benchmarks.measure import table

PLACE = ["town", "building"]


def run(data, scratch, options):
    sales = pl.read_csv(data / "markets/singapore/train.csv", try_parse_dates=True)
    cut = sales.select(pl.col("sale_date").max().dt.offset_by("-1y")).item()
    earlier, later = (
        sales.filter(pl.col("sale_date") <= cut),
        sales.filter(pl.col("sale_date") > cut),
    )
    recent = earlier.filter(pl.col("sale_date") > pl.lit(cut).dt.offset_by("-1y"))
    stock = cp.locate(earlier, levels=PLACE, resamples=0).stock
    random, trials = np.random.default_rng(0), []
    while len(trials) < 4 * 60:
        home = recent.row(int(random.integers(len(recent))), named=True)
        budget = round(home["price"] * random.uniform(0.95, 1.2), -3)
        wishes = {
            f"area>={home['area'] - 5}": pl.col("area") >= home["area"] - 5,
            f"storey>={home['storey']}": pl.col("storey") >= home["storey"],
            f"flat_type={home['flat_type']}": pl.col("flat_type") == home["flat_type"],
            f"lease_commence_date>={home['lease_commence_date'] - 5}": pl.col("lease_commence_date")
            >= home["lease_commence_date"] - 5,
            f"town={home['town']}": pl.col("town") == home["town"],
        }
        want = list(random.permutation(list(wishes))[: random.integers(1, 4)])
        suits = pl.all_horizontal(pl.col("price") <= budget, *(wishes[wish] for wish in want))
        counted = recent.filter(suits).group_by(PLACE).len().sort("len", *PLACE, descending=True)
        lists = {"counting the last year's matches": (counted.head(20).select(PLACE), None)}
        for method in ("rank", "pca", "ann"):
            found = cp.locate(stock, budget=budget, want=want, method=method, resamples=1)
            places = found.places.select(town="landmark", building="building")
            lists[method] = places, found.stability.get("shortlist_overlap")
        for method, (places, overlap) in lists.items():
            supplied = later.filter(suits).join(places, PLACE)
            hits = supplied.select(PLACE).n_unique() / max(len(places), 1)
            trials.append(
                {
                    "method": method,
                    "places": len(places),
                    "% of places with a match": 100 * hits,
                    "matching sales": len(supplied),
                    "stability": overlap,
                }
            )
    means = pl.DataFrame(trials).group_by("method", maintain_order=True).mean().to_dicts()
    table(
        "Shortlists, over 60 sets of wishes",
        [{k: "" if v is None else v for k, v in row.items()} for row in means],
    )
    predictability(stock, earlier, later)


def predictability(stock, earlier, later):
    model = cp.fit(earlier)
    values = model.value(later.drop("price")).table
    later = later.with_columns(values["value"], gap=(later["price"] / values["value"]).log())
    growth = later.group_by(landmark="town").agg(pl.median("gap")).join(stock.growth, "landmark")
    # A bargain is real if the building's next sales do not share its low price.
    later = later.with_columns(pl.col("gap") - pl.col("gap").median().over("sale_date"))
    is_early = pl.col("sale_date") <= pl.col("sale_date").median()
    first, second = later.filter(is_early), later.filter(~is_early)
    cheapest = first.filter(pl.col("gap") < pl.col("gap").quantile(0.05))
    pairs = cheapest.join(second.group_by(PLACE).agg(after=pl.mean("gap")), PLACE)
    found = {
        "correlation of a town's past growth with its next year's": growth.select(
            pl.corr("growth", "gap")
        ).item(),
        "the cheapest 5% against their values": f"{pairs['gap'].mean():+.1%}",
        "their buildings' next sales": f"{pairs['after'].mean():+.1%}",
    }
    table("Growth and bargains", [found])
