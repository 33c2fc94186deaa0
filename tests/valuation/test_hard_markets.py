"""Long histories, missing areas and places, and sharp steps, in markets whose truth is known."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from markets import START, coverage, error, simulate, unsold

import comparand as cp

YEARS = 24
DRIFT = 0.02


def drifting(count, seed, first_id):
    """The east gains on the market by 2% a year, and the west loses as much."""
    years = (pl.col("sale_date") - START).dt.total_days() / 365.25
    side = ((pl.col("longitude") - 11) * 74.4 / 2).tanh()
    sales = simulate(count, seed, first_id, years=YEARS)
    return sales.with_columns(
        pl.col("price", "truth") * (DRIFT * side * years).exp(),
        pl.col("sale_date").dt.offset_by(f"-{YEARS}y"),
    )


@pytest.fixture(scope="module")
def long_model():
    return cp.fit(drifting(4000, 0, 1000).drop("truth"))


def test_districts_that_drift_apart_are_valued_well_in_every_year(long_model):
    homes = drifting(3000, 1, 10**6)
    for years in (homes["sale_date"].dt.year() > 2017, homes["sale_date"].dt.year() < 1999):
        some = homes.filter(years)
        assert error(long_model.value(unsold(some), own_dates=True), some["truth"]) < 0.04


@pytest.mark.parametrize("side", [-1, 1])
def test_an_old_comparable_is_moved_by_its_own_districts_growth(long_model, side):
    home = unsold(simulate(1, 3, 10**6)).with_columns(latitude=48.0, longitude=11 + side * 0.055)
    grid = long_model.explain(home)
    ago = (grid.as_of - grid.comparables["date"]).dt.total_days().to_numpy() / 365.25
    change = np.log(grid.comparables["adjustments"].struct.field("date").to_numpy())
    assert np.median((change / np.maximum(ago, 1))[ago > 10]) == pytest.approx(
        0.08 + side * DRIFT, abs=0.005
    )
    assert abs(np.log(grid.steps["factor"][-1])) < 0.05


def estates(count, seed, first_id):
    """Each district's homes are of its own size, which nothing else in the file tells."""
    homes = simulate(count, seed, first_id)
    noise = np.random.default_rng(seed).normal(0, 0.03, count)
    size = 0.5 * (pl.col("latitude") * 150).sin() * (pl.col("longitude") * 100).sin()
    area = (4.6 + size + noise).exp().round(1)
    return homes.with_columns(
        pl.col("price", "truth") * (area / pl.col("area")) ** 0.8, area=area
    ).drop("bedrooms")


def blanked(homes, share, *columns):
    kept = pl.Series(np.random.default_rng(len(columns)).random(len(homes)) >= share)
    return homes.with_columns(pl.when(kept).then(pl.col(columns)))


def test_a_missing_area_is_estimated_from_the_neighbours():
    model = cp.fit(blanked(estates(3000, 0, 1000), 0.5, "area").drop("truth"))
    homes = estates(500, 1, 10**6)
    bare = unsold(homes).with_columns(area=None)
    values = model.value(bare, own_dates=True)
    assert error(values, homes["truth"]) < 0.055
    assert 0.85 < coverage(values, homes["price"]) < 0.95
    grid = model.explain(bare, 1)
    assert abs(np.log(grid.steps["factor"][-1])) < 0.05
    told = float(grid.notices[-1].split()[-1].rstrip("."))
    assert told == pytest.approx(homes["area"][0], rel=0.15)
    assert grid.value == model.value(bare)["value"][0]


@pytest.mark.parametrize("dropped", [(), ("district",)])
def test_sales_without_coordinates_do_not_spoil_the_others(market, homes, model, dropped):
    sales = blanked(market, 0.2, "latitude", "longitude").drop("truth", *dropped)
    patchy = cp.fit(sales)
    placed = patchy.value(unsold(homes), own_dates=True)
    whole = model.value(unsold(homes), own_dates=True)
    assert error(placed, homes["truth"]) < 1.3 * error(whole, homes["truth"])
    lost = patchy.value(unsold(homes).with_columns(latitude=None, longitude=None), own_dates=True)
    assert 0.85 < coverage(lost, homes["price"]) < 0.97


def test_trees_are_kept_where_a_step_is_blurred_by_the_smooth_parts():
    def tangled(homes):
        odd = (pl.col("age") > 40) & (pl.col("area") > 110)
        return homes.with_columns(pl.col("price", "truth") * (1 + 0.25 * odd))

    sales, homes = tangled(simulate(1500)).drop("truth"), tangled(simulate(500, 1, 10**6))
    best = cp.fit(sales, effort="best")
    engine = best.fitted.engine
    smooth = replace(engine.correction, boosters=(), network_weight=1.0)
    without = replace(best, fitted=replace(best.fitted, engine=replace(engine, correction=smooth)))
    values = [m.value(unsold(homes), own_dates=True) for m in (best, without, cp.fit(sales))]
    assert error(values[0], homes["truth"]) < 0.97 * error(values[1], homes["truth"])
    assert values[0].table.equals(values[2].table)
    again = best.value(sales, own_dates=True)["value"].to_numpy()
    np.testing.assert_allclose(again, best.facts["held_out_value"], rtol=1e-4)


def test_a_smooth_market_gets_no_trees(model):
    assert not model.fitted.engine.correction.boosters


def test_a_home_sold_before_it_was_built_does_not_cheapen_the_finished_ones():
    def with_lots(homes):
        year = pl.col("sale_date").dt.year()
        built = (
            pl.when(pl.col("age") < 8)
            .then(year + 1 - pl.col("age") // 4 * 2)
            .otherwise(2015 - pl.col("age"))
        )
        homes = homes.with_columns(year_built=built).drop("age")
        return homes.with_columns(
            pl.col("price", "truth") / (1 + 2 * (pl.col("year_built") > year))
        )

    model = cp.fit(with_lots(simulate(2000)).drop("truth"))
    homes = with_lots(simulate(2000, 1, 10**6)).filter(pl.col("year_built") > 2015)
    assert error(model.value(unsold(homes), own_dates=True), homes["truth"]) < 0.07
