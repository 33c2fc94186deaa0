"""The homes are checked against the sales, and what cannot be valued gets no number."""

import numpy as np
import polars as pl
import pytest
from markets import changes, unsold

import comparand as cp

SQUARE_METRES = pl.col("sqft_lot") * 0.3048**2


@pytest.fixture(scope="module")
def some(homes):
    return unsold(homes).head(60)


@pytest.mark.parametrize("count", [1, 60])
@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("sqft_lot", pl.format("{} m²", SQUARE_METRES.round(2))),
        ("sqft_lot", pl.format("{} acres", (pl.col("sqft_lot") / 43_560).round(5))),
        ("Lot size (m²)", SQUARE_METRES),
        ("lot_acres", pl.col("sqft_lot") / 43_560),
    ],
)
def test_units_in_cells_or_headers_are_converted(door, model, some, header, cells, count):
    written = some.with_columns(sqft_lot=cells).rename({"sqft_lot": header}).head(count)
    assert np.abs(changes(door.value(model, written), door.value(model, some[:count]))).max() < 2e-3


@pytest.mark.parametrize("count", [1, 60])
@pytest.mark.parametrize(
    ("name", "code"),
    [("grade", 99), ("grade", -1), ("grade", 0), ("sqft_lot", 0), ("year_built", 9999)],
)
def test_a_code_far_outside_the_sales_is_a_gap(door, model, some, name, code, count):
    coded = door.value(model, some.head(count).with_columns(pl.lit(code).alias(name)))
    assert coded["value"].equals(door.value(model, some.head(count).drop(name))["value"])
    assert coded["note"].str.contains(name).all()


def test_swapped_coordinates_are_swapped_back_row_by_row(door, model, some):
    odd = pl.int_range(pl.len()) % 2 == 1
    swapped = some.with_columns(
        latitude=pl.when(odd).then("longitude").otherwise("latitude"),
        longitude=pl.when(odd).then("latitude").otherwise("longitude"),
    )
    values = door.value(model, swapped)
    assert values.drop("note").equals(door.value(model, some).drop("note"))
    assert values["note"].to_list() == [None, "latitude and longitude were swapped back"] * 30


@pytest.mark.parametrize(
    "wrong",
    [
        pl.col("waterfront") + 1,
        SQUARE_METRES,
        pl.col("sqft_living") / 10.764,
        pl.col("grade") * 100,
        pl.col("roof").str.head(2),
    ],
    ids=lambda change: change.meta.output_name(),
)
def test_a_column_in_another_measure_stops_the_run(door, model, some, wrong):
    with pytest.raises(cp.ComparandError, match=f"{wrong.meta.output_name()}.*same measure"):
        door.value(model, some.with_columns(wrong))


def test_as_is_overrules_the_check_of_a_column(door, model, some):
    values = door.value(model, some.with_columns(waterfront=1), as_is=True)
    assert np.median(changes(values, door.value(model, some))) == pytest.approx(0.4, abs=0.08)


def test_a_flag_of_two_in_one_home_is_not_twice_the_waterfront(door, model, some):
    values = door.value(model, some[0].with_columns(waterfront=2))
    assert values["value"].equals(door.value(model, some[0].drop("waterfront"))["value"])
    assert "waterfront 2 is outside" in values["note"][0]


NO_HOUSE = dict.fromkeys(["sqft_living", "bedrooms", "bathrooms", "year_built", "grade"])
BEYOND = {
    "zeros": (dict.fromkeys(NO_HOUSE, 0), "land"),
    "blanks": (NO_HOUSE, "land"),
    "a label": ({"kind": pl.lit("Vacant Land")}, "not a home|land"),
    "a column of its own": ({"state class": pl.lit("RES VACANT LAND < 1 ACRE")}, "land"),
    "660 km away": ({"latitude": 53.95}, r"6\d\d km from the nearest sale"),
    "a palace": ({"sqft_living": 90_000}, "far outside"),
    "a cupboard": ({"sqft_living": 60}, "far outside"),
    "a ranch": ({"sqft_lot": 4_000_000}, "far outside"),
}


@pytest.mark.parametrize("case", BEYOND)
def test_no_number_for_what_cannot_be_valued(door, model, some, case):
    change, reason = BEYOND[case]
    table = pl.concat([some[0].with_columns(**change), some[1]], how="diagonal_relaxed")
    values = door.value(model, table)
    assert values.drop("note").row(0) == (None,) * 5
    assert values["note"].str.contains(reason)[0]
    assert values["value"][1] == model.value(some[1])["value"][0]
    with pytest.raises(cp.ComparandError, match="has no value"):
        door.explain(model, table)


@pytest.mark.parametrize("kind", [cp.ValuationRegressor, cp.HedonicRegressor, cp.ForestRegressor])
def test_nor_from_a_regressor(sales, some, kind):
    cases = ("zeros", "blanks", "660 km away", "a palace", "a cupboard")
    rows = [some[0].with_columns(**BEYOND[case][0]) for case in cases]
    found = kind().fit(sales.head(300)).predict(pl.concat([*rows, some[0]], how="vertical_relaxed"))
    assert np.isnan(found).tolist() == [True] * len(cases) + [False]


def test_a_column_that_called_every_sale_a_home_can_call_a_row_a_shop(door, sales, some):
    model = cp.fit(sales.head(100).with_columns(descr=pl.lit("SINGLE FAMILY")))
    uses = ["SINGLE FAMILY", "Two Storey", "COMMERCIAL", "VACANT LAND - RESIDENTIAL"]
    values = door.value(model, some.head(4).with_columns(descr=pl.Series(uses)))
    assert values["value"].is_null().to_list() == [False, False, True, True]


def test_land_gets_no_value_though_some_of_the_sales_are_land(door, sales, some):
    lots = sales.tail(30).with_columns(pl.col("price") / 5, **dict.fromkeys(NO_HOUSE, 0))
    model = cp.fit(pl.concat([sales.head(300), lots], how="vertical_relaxed"))
    assert door.value(model, unsold(lots))["value"].is_null().all()


def test_a_lot_with_no_dwelling_is_land_whatever_such_sales_fetched(door, sales):
    table = sales.head(300).select("price", "sqft_living", "sqft_lot", living_units=1)
    lots = table.head(20).with_columns(sqft_living=None, living_units=0)
    model = cp.fit(pl.concat([table, lots], how="vertical_relaxed"))
    assert set(door.value(model, unsold(lots))["note"]) == {"land with no home on it"}


def test_a_loan_books_own_headers_are_matched(door, model, some):
    theirs = {"bedrooms": "Beds", "bathrooms": "BATHS", "year_built": "YrBlt", "sqft_lot": "Lot"}
    assert door.value(model, some.rename(theirs)).equals(door.value(model, some))
    door.value(model, some.rename({"grade": "quality"}))
    assert any("Not used: quality" in notice for notice in door.notices)


def test_a_file_of_one_district_or_of_sold_mansions_is_no_other_measure(door, sales):
    row = pl.int_range(pl.len())
    table = sales.head(500).drop("latitude", "longitude").with_columns(nbhd=1 + 20 * (row % 10))
    table = table.with_columns(pl.col("price") * (pl.col("nbhd") / 500).exp())
    table = table.with_columns(
        pl.col("price", "sqft_living") * pl.when(row < 8).then(8).otherwise(1)
    )
    model = cp.fit(table)
    for part in (table.filter(nbhd=1), table.head(8)):
        assert door.value(model, unsold(part))["value"].is_not_null().all()
