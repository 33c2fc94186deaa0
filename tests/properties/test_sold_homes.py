"""One surface for every parcel; a test never sees its answer; an own sale is evidence."""

import numpy as np
import polars as pl
import pytest
from markets import GROWTH, changes, error, unsold, width

import comparand as cp

OWN = "its own sale is among the comparables"


@pytest.fixture(scope="module")
def sold(sales):
    return sales.filter(pl.col("parcel_id").is_unique()).head(800)


def test_a_sold_home_and_its_unsold_twin_get_one_value(door, model, sold):
    own = door.value(model, unsold(sold))
    twins = unsold(sold).with_columns(pl.col("parcel_id") + "A")
    assert own.drop("note").equals(door.value(model, twins).drop("note"))
    next_door = door.value(model, twins.with_columns(pl.col("latitude") + 1e-5))
    assert np.abs(changes(own, next_door)).max() < 0.02
    assert own["note"].str.contains(OWN).all()
    assert next_door["note"].is_null().all()


def test_a_sale_counts_for_its_home_as_for_its_twin(door, model, sold):
    held_out = door.value(model, unsold(sold), held_out=True)
    twins = door.value(model, unsold(sold).with_columns(pl.col("parcel_id") + "A"))
    tested = door.value(model, sold, as_of_column="sale_date")
    surprises = np.log(sold["price"] / tested["value"])
    assert np.corrcoef(changes(twins, held_out), surprises)[0, 1] > 0.7


def test_held_out_values_are_no_better_than_those_of_unsold_homes(door, model, sold, homes):
    def miss(table, **options):
        dated = unsold(table).with_columns(on=pl.col("sale_date") + pl.duration(days=1))
        return error(door.value(model, dated, as_of_column="on", **options), table["price"])

    assert miss(sold, held_out=True) == pytest.approx(miss(homes), rel=0.1)
    assert not any("no test" in notice for notice in door.notices)
    assert miss(sold) < 0.9 * miss(sold, held_out=True)


def test_the_sales_as_homes_are_called_no_test_unless_held_out(door, model, sold):
    door.value(model, sold)
    assert any("no test of accuracy" in notice for notice in door.notices)
    for options in ({"held_out": True}, {"as_of_column": "sale_date"}):
        assert door.value(model, sold, **options)["note"].is_null().all()
        assert not any("no test" in notice for notice in door.notices)


@pytest.mark.parametrize("options", [{}, {"own_sales": True}])
def test_a_home_on_the_day_of_its_sale_is_held_out(door, model, sold, options):
    expected = model.facts.join(sold.select(id="parcel_id"), "id", maintain_order="right")
    values = door.value(model, unsold(sold), as_of_column="sale_date", **options)
    np.testing.assert_allclose(values["value"], expected["held_out_value"], rtol=1e-5)


def test_a_sale_is_known_by_its_attributes_alone_or_by_its_id_retyped(door, sold):
    row = pl.int_range(pl.len())
    table = sold.drop("latitude", "longitude")
    table = table.with_columns(parcel_id=pl.format("{}-{}", 100 + row // 10, 10 + row % 10))
    model, homes = cp.fit(table), unsold(table).head(50)
    expected = door.value(model, homes, held_out=True)
    retyped = homes.with_columns(pl.col("parcel_id").str.replace("-", ""))
    for same in (homes.drop("parcel_id"), retyped):
        assert door.value(model, same, held_out=True).equals(expected)
        assert not any("Matched" in notice for notice in door.notices)
    door.value(model, homes.select("sqft_living", "district"), held_out=True)
    assert any("Matched 0 of 50" in notice for notice in door.notices)


def test_appraise_without_homes_is_held_out(sold):
    result = cp.appraise(sold, quick=True)
    np.testing.assert_allclose(
        result.values["value"], result.model.facts["held_out_value"], rtol=1e-5
    )


def test_own_sales_move_towards_the_price_and_never_past_it(door, model, sold):
    held_out, own = (
        door.value(model, unsold(sold), **{x: True}) for x in ("held_out", "own_sales")
    )
    then = door.value(model, sold, as_of_column="sale_date")
    # The price, brought up to date, is about as far from today's value as it was from that day's.
    surprises, moves = np.log(sold["price"] / then["value"]).to_numpy(), changes(own, held_out)
    clear = np.abs(surprises) > 0.06
    assert (
        np.mean((moves[clear] / surprises[clear] > 0) & (moves[clear] / surprises[clear] < 1))
        > 0.97
    )
    assert width(own) < width(held_out)


def test_the_move_ends_between_the_held_out_value_and_the_adjusted_price(door, model, sold):
    for row in range(4):
        grid = door.explain(model, unsold(sold)[row], own_sales=True)
        (own,) = (sale for sale in grid["comparables"] if sale["own"])
        held_out = door.value(model, unsold(sold)[row], held_out=True)["value"][0]
        assert 0 < own["weight"] < 1
        expected = held_out ** (1 - own["weight"]) * own["adjusted_price"] ** own["weight"]
        assert grid["value"] == pytest.approx(expected, rel=1e-5)


def test_a_book_of_recent_buyers_gains_nothing_from_the_flips(door, model, sales):
    ago = (model.last_date - pl.col("sale_date")).dt.total_days()
    book = sales.filter(pl.col("parcel_id").is_unique(), ago.is_between(60, 180))
    paid = book.select(pl.col("price") * (GROWTH * ago / 365.25).exp()).to_series()
    values = door.value(model, unsold(book), own_sales=True)
    assert (values["value"] / paid).median() == pytest.approx(1, abs=0.015)


def test_an_earlier_sale_sharpens_the_value_of_a_resale(door, model, sales):
    waited = pl.col("sale_date").diff().over("parcel_id", order_by="sale_date").dt.total_days()
    resales = sales.filter(waited > 365)
    plain, own = (
        error(door.value(model, unsold(resales), as_of_column="sale_date", **x), resales["price"])
        for x in ({}, {"own_sales": True})
    )
    assert own < 0.8 * plain


def test_own_sales_and_held_out_are_not_both_obeyed(door, model, sold):
    with pytest.raises(cp.ComparandError, match="not both"):
        door.value(model, sold.head(1), own_sales=True, held_out=True)
