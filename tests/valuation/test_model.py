import datetime
import math

import numpy as np
import polars as pl
import pytest
from markets import GROWTH, NOISE, coverage, error, simulate, unsold, width
from polars.testing import assert_frame_equal

import comparand as cp


def test_values_recover_the_truth(model, homes):
    values = model.value(unsold(homes), as_of_column="sale_date")
    assert error(values, homes["truth"]) < 0.35 * NOISE
    assert abs((values["value"] / homes["truth"]).median() - 1) < 0.005


@pytest.mark.parametrize("level", [0.5, 0.9, 0.98])
def test_ranges_hold_their_share_of_prices(model, homes, level):
    values = model.value(unsold(homes), as_of_column="sale_date", level=level)
    assert coverage(values, homes["price"]) == pytest.approx(
        level, abs=0.05 if level < 0.9 else 0.03
    )


def test_fsd_and_confidence_describe_the_errors(model, homes):
    values = model.value(unsold(homes), as_of_column="sale_date")
    ratios = homes["price"] / values["value"]
    assert values["fsd"].mean() == pytest.approx(100 * ratios.log().std(), rel=0.1)
    assert values["confidence"].mean() == pytest.approx(
        100 * ratios.is_between(0.9, 1.1).mean(), abs=3
    )


@pytest.mark.parametrize("row", [1, 17, 400])
def test_the_grid_multiplies_out_to_the_value(model, homes, row):
    grid = model.explain(unsold(homes), row).to_dict()
    factors = {step["name"]: step["factor"] for step in grid["steps"]}
    sales = grid["comparables"]
    assert grid["value"] == model.value(unsold(homes))["value"][row - 1]
    assert grid["base"] * math.prod(factors.values()) == pytest.approx(grid["value"], rel=1e-12)
    assert grid["base"] == pytest.approx(math.prod(s["price"] ** s["weight"] for s in sales))
    adjusted = math.prod(s["adjusted_price"] ** s["weight"] for s in sales)
    assert adjusted * factors["boosted correction"] == pytest.approx(grid["value"], rel=1e-9)
    assert abs(factors["boosted correction"] - 1) < 0.06
    for sale in sales:
        assert sale["price"] * math.prod(sale["adjustments"].values()) == pytest.approx(
            sale["adjusted_price"]
        )


def test_one_home_alone_gets_its_value_in_a_large_file(model):
    many = unsold(simulate(9000, seed=3, first_id=10**7))
    many = many.with_columns(pl.when(pl.int_range(pl.len()) % 3 > 0).then("area"))
    together = model.value(many).table.drop("row")
    for row in (0, 1, 4095, 4096, 8999):
        assert_frame_equal(
            model.value(many[row]).table.drop("row"), together[row], check_exact=True
        )


def test_the_same_seed_gives_the_same_model_from_pandas_or_polars(model, market, homes):
    again = cp.fit(market.drop("truth").to_pandas())
    assert_frame_equal(
        again.value(unsold(homes).to_pandas()).table, model.value(unsold(homes)).table
    )


def test_a_homes_date_is_used_only_on_request(model, homes):
    assert_frame_equal(
        model.value(unsold(homes)).table, model.value(unsold(homes).drop("sale_date")).table
    )


def test_beyond_the_sales_the_trend_is_damped_and_the_range_widens(model, homes):
    dates = [model.last_date + datetime.timedelta(365 * years) for years in (0, 1, 2, 6)]
    now, next_year, later, far = (model.value(unsold(homes), as_of=date) for date in dates)
    assert 0.4 * GROWTH < (next_year["value"] / now["value"]).log().median() < 1.3 * GROWTH
    assert (far["value"] / now["value"]).log().median() < 6 * GROWTH
    assert width(now) < width(next_year) < width(later) < width(far)


def test_a_past_date_is_called_retrospective_once_and_not_on_every_row(model, homes):
    values = model.value(unsold(homes), as_of="2021-06-30")
    assert values["note"].equals(model.value(unsold(homes))["note"])
    assert str(values).count("retrospective") == 1
    assert "until=" in str(values)


def test_until_uses_nothing_later(market, homes):
    sales = market.drop("truth").head(600)
    later = pl.col("sale_date") > datetime.date(2022, 1, 1)
    spoilt = sales.with_columns(price=pl.col("price") * pl.when(later).then(3).otherwise(1))
    first, second = (cp.fit(table, until="2022-01-01") for table in (sales, spoilt))
    assert first.last_date <= datetime.date(2022, 1, 1)
    assert_frame_equal(first.value(unsold(homes)).table, second.value(unsold(homes)).table)


def test_mistyped_prices_are_listed_and_do_not_spread(market, homes):
    slip = pl.when(pl.int_range(pl.len()) % 50 == 0).then(10).otherwise(1)
    model = cp.fit(market.drop("truth").with_columns(pl.col("price") * slip))
    assert set(range(1, 2500, 50)) <= set(model.unusual["row"])
    values = model.value(unsold(homes), as_of_column="sale_date")
    assert error(values, homes["truth"]) < 0.4 * NOISE
    assert np.abs(np.log(values["value"] / homes["truth"]).to_numpy()).max() < 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 90}, "between 0 and 1"),
        ({"as_of": "soon"}, "not a clear date"),
        ({"as_of": "01/02/2024"}, "not a clear date"),
        ({"as_of_column": "sale_dat"}, "Did you mean 'sale_date'"),
        ({"as_of_column": "kind"}, "holds no dates"),
        ({"as_of": "2024-01-01", "as_of_column": "sale_date"}, "only one"),
    ],
)
def test_bad_terms_are_named(model, homes, options, message):
    with pytest.raises(cp.ComparandError, match=message):
        model.value(unsold(homes), **options)
