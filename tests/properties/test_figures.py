"""The value is a median, the ranges are calibrated, and the grid multiplies out."""

import math
import re

import numpy as np
import polars as pl
import pytest
from markets import coverage, unsold

DATED = {"as_of_column": "sale_date"}
KNOWN = {
    "all": pl.all(),
    "few": pl.col("sqft_living", "latitude", "longitude", "sale_date"),
    "no place": pl.exclude("latitude", "longitude", "district"),
}


@pytest.mark.parametrize("known", KNOWN)
@pytest.mark.parametrize("level", [0.5, 0.9])
def test_half_the_prices_lie_below_and_the_range_holds_its_share(door, model, homes, known, level):
    values = door.value(model, unsold(homes).select(KNOWN[known]), level=level, **DATED)
    assert (homes["price"] < values["value"]).mean() == pytest.approx(0.5, abs=0.05)
    assert coverage(values, homes["price"]) == pytest.approx(
        level, abs=0.06 if level < 0.9 else 0.04
    )


@pytest.mark.parametrize("known", KNOWN)
@pytest.mark.parametrize("options", [{}, {"own_sales": True, "equity": 1}, {"held_out": True}])
def test_each_step_of_the_grid_follows_from_its_comparables(door, model, sales, known, options):
    home = unsold(sales)[7].select(KNOWN[known])
    grid = door.explain(model, home, **options)
    factors, comparables = {s["name"]: s["factor"] for s in grid["steps"]}, grid["comparables"]
    assert grid["value"] == door.value(model, home, **options)["value"][0]
    assert grid["base"] * math.prod(factors.values()) == pytest.approx(grid["value"], rel=1e-10)
    assert grid["base"] == pytest.approx(math.prod(s["price"] ** s["weight"] for s in comparables))
    for name in comparables[0]["adjustments"]:
        mean = math.prod(sale["adjustments"][name] ** sale["weight"] for sale in comparables)
        assert factors[name] == pytest.approx(mean)
        assert name in (*home.columns, "date") or mean == 1
    for sale in comparables:
        assert sale["price"] == sales["price"][sale["row"] - 1]


def test_the_summary_gives_both_ends_of_a_lopsided_range(model, homes):
    values = model.value(homes.select("bedrooms"))
    below, above = re.search(
        r"(\d+)% below the value to (\d+)% above", values.sentences()[0]
    ).groups()
    assert int(below) == np.round(100 - 100 * (values["low"] / values["value"]).median())
    assert int(above) == np.round(100 * (values["high"] / values["value"]).median() - 100)
    assert int(above) > int(below) + 10
