"""A sale never helps to value itself."""

import numpy as np
import polars as pl
import pytest
from markets import simulate, unsold

import comparand as cp


def tripled(sales, row, price="price", factor=3.0):
    return sales.with_columns(
        pl.col(price) * pl.when(pl.int_range(pl.len()) == row).then(factor).otherwise(1)
    )


def own_value(sales, row):
    # Three identical rows at thrice the price would otherwise be excluded as one bulk sale.
    model = cp.fit(sales, recipe="[rows]\nbulk = false")
    return model.value(sales[row], own_dates=True, own_sales=True)["value"][0]


@pytest.mark.parametrize("row", [0, 700, 1900])
def test_tripling_a_price_moves_its_own_value_by_under_one_percent(model, market, row):
    before = model.value(market[row], own_dates=True)["value"][0]
    assert own_value(tripled(market.drop("truth"), row), row) == pytest.approx(before, rel=0.01)


def test_the_same_holds_on_real_sales():
    sales = pl.read_csv(cp.ames())
    after = own_value(tripled(sales, 1234, "Sale_Price"), 1234)
    assert after == pytest.approx(own_value(sales, 1234), rel=0.01)


def test_nor_through_a_rare_category_or_an_identical_row():
    sales = simulate(1200).drop("truth", "parcel_id", "latitude", "longitude")
    sales[[0, 1, 2], "kind"] = "lighthouse"
    tables = (tripled(sales, 0, factor=factor) for factor in (1 / 3, 1.0, 3.0))
    low, plain, high = (own_value(pl.concat([t, t[0], t[0]]), 0) for t in tables)
    # A leak would follow the price. Three outliers of either kind only unsettle the covariance.
    assert high == pytest.approx(low, rel=0.005)
    assert high == pytest.approx(plain, rel=0.025)


@pytest.mark.parametrize("dropped", [[], ["parcel_id"], ["parcel_id", "price"]])
def test_the_sales_file_passed_as_homes_gets_held_out_values(model, market, dropped):
    values = model.value(market.drop(dropped), own_dates=True)
    np.testing.assert_allclose(values["value"], model.facts["held_out_value"], rtol=1e-5)


def test_sold_and_unsold_homes_are_valued_equally_well(model, market, homes):
    def miss(table):
        values = model.value(unsold(table), as_of_column="sale_date")
        return (values["value"] / table["price"]).log().abs().mean()

    assert miss(market) == pytest.approx(miss(homes), rel=0.1)


@pytest.mark.parametrize("header", ["loan id", "id"])
def test_another_kind_of_id_is_not_taken_for_a_parcels(model, market, homes, header):
    # The numbers happen to be those of sold parcels, on the other side of the town.
    far = market.filter(pl.col("longitude") < 10.97)["parcel_id"].head(40)
    book = homes.drop("price", "truth", "parcel_id").filter(pl.col("longitude") > 11.03).head(40)
    for rows in (book, book.drop("latitude", "longitude"))[: 1 + (header == "loan id")]:
        named = model.value(rows.with_columns(far.alias(header)), own_sales=True)
        assert named["id"].equals(far, check_names=False)
        assert named["value"].equals(model.value(rows, own_sales=True)["value"])


def test_values_can_carry_a_loan_number_while_the_parcel_still_finds_its_sales(model, market):
    book = market.drop("price", "truth").head(20).with_columns(area=pl.col("area") + 1)
    loans = book.with_columns(loan=pl.format("L{}", pl.int_range(20)))
    named = model.value(loans, id="loan", own_sales=True)
    assert named["id"].to_list() == loans["loan"].to_list()
    assert named["value"].equals(model.value(book, own_sales=True)["value"])
    assert not named["value"].equals(model.value(book)["value"])
