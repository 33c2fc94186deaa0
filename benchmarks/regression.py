"""Hedonic studies beside R, each with its data already in memory."""

from pathlib import Path

import numpy as np
import polars as pl

import comparand as cp
from benchmarks.measure import call, command, table

LINEAR = "log(price) ~ log(area) + storey + lease_commence_date + town + flat_type + flat_model"
SMOOTH = (
    "log(price) ~ s(area) + s(storey) + s(lease_commence_date) + s(longitude, latitude) + flat_type"
)
GAPS = "price ~ area + roomnumber + bathnumber + haslift + constructionyear + floorclean"


def resampled(path, count):
    sales = pl.read_csv(path, infer_schema_length=None)
    noise = np.exp(np.random.default_rng(0).normal(0, 0.02, count))
    return sales.sample(count, with_replacement=count > len(sales), seed=0).with_columns(
        pl.col("price") * noise
    )


def beside(job, sales, formula, scratch, **options):
    sales.write_csv(scratch / "regression.csv")
    read = cp.read_sales(sales, as_is=True)

    def study():
        result = cp.hedonic(read, formula, **options)
        return result.tidy(), result.r2, result.smooths

    _, ours = call(study, 5 if len(sales) < 100_000 else 2)
    script = Path(__file__).parent / "peers" / "regression.R"
    theirs = float(command("Rscript", script, job, scratch / "regression.csv", formula)[0])
    name = job + " and our HC3" * (options.get("se") == "hc3")
    return {
        "R": name,
        "rows": len(sales),
        "ours, CPU s": ours.cpu,
        "R, CPU s": theirs,
        "times faster": theirs / ours.cpu,
    }


def run(data, scratch, options):
    rows = []
    for count in (2000, 226_000, 2_200_000):
        sales = resampled(data / "markets/singapore/train.csv", count).drop("building", "sale_date")
        # This model is also a flat type, which would be collinear.
        sales = sales.filter(pl.col("flat_type") != "MULTI-GENERATION")
        rows += [beside("lm", sales, LINEAR, scratch, se=se) for se in ("classical", "hc3")]
        rows.append(beside("bam", sales, SMOOTH, scratch, smoothing="reml"))
        if count < 1_000_000:
            rows.append(beside("gam", sales, SMOOTH, scratch))
    valencia = data / "markets/valencia/train.csv"
    for count in (2000, 22_000):
        sales = resampled(valencia, count).drop(
            "constructionyear",
            "floorclean",
            "flatlocationid",
            "builttypeid_3",
            "isparkingspaceincludedinprice",
            "sale_date",
        )
        formula = "log(price) ~ " + " + ".join(sales.drop("price").columns)
        rows.append(beside("step", sales, formula, scratch, select="aic", se="classical"))
    for count in (20_000, 1_000_000):
        sales = resampled(valencia, count).select(GAPS.replace("~", "+").split(" + "))
        sales = sales.with_columns(pl.col("price", "area").log(), pl.col("constructionyear") / 100)
        rows.append(beside("lavaan", sales, GAPS, scratch, se="classical"))
    table("Regression", sorted(rows, key=lambda row: row["R"]))
