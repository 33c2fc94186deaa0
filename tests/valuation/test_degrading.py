"""With less to go on, the values still come, and the ranges say how much was lost."""

import polars as pl
import pytest
from markets import coverage, error, simulate, unsold, width

import comparand as cp

PLACE = ["latitude", "longitude"]


def valued(model, homes):
    return model.value(homes.drop("price", "truth", strict=False), own_dates=True)


@pytest.mark.parametrize(
    ("dropped", "worst"),
    [
        (PLACE, 0.075),
        ([*PLACE, "district"], 0.115),
        (["sale_date"], 0.09),
        (["area"], 0.14),
        ([*PLACE, "district", "sale_date", "area", "bedrooms", "age", "kind", "parcel_id"], 0.3),
    ],
)
def test_sales_without_some_columns(model, market, homes, dropped, worst):
    values = valued(cp.fit(market.drop("truth", *dropped).head(1500)), homes)
    assert error(values, homes["truth"]) < worst
    assert 0.85 < coverage(values, homes["price"]) < 0.95
    assert width(values) > width(valued(model, homes))


def test_missing_cells_everywhere(market, homes):
    def holed(table):
        row = pl.int_range(pl.len())
        holes = {"area": 3, "age": 4, "kind": 7, "latitude": 5, "sale_date": 31}
        return table.with_columns(
            pl.when(row % step > 0).then(name) for name, step in holes.items()
        )

    homes = holed(homes).drop_nulls("sale_date")
    values = valued(cp.fit(holed(market.drop("truth"))), homes)
    assert 0.85 < coverage(values, homes["price"]) < 0.96
    no_area = homes["area"].is_null()
    assert width(values.table.filter(no_area)) > 1.5 * width(values.table.filter(~no_area))


@pytest.mark.parametrize("count", [20, 30, 60])
def test_a_handful_of_sales(model, homes, count):
    values = valued(cp.fit(simulate(count).drop("truth")), homes)
    kept = values["value"].is_not_null()
    assert kept.mean() > 0.98
    assert error(values.table.filter(kept), homes["truth"].filter(kept)) < 0.17
    assert coverage(values, homes["price"]) > 0.8
    assert width(values) > width(valued(model, homes))


def test_one_price_for_every_sale(market):
    model = cp.fit(market.drop("truth").head(100).with_columns(price=250_000))
    assert model.value(unsold(market.tail(5)))["value"].to_list() == pytest.approx(
        [250_000] * 5, rel=0.01
    )


@pytest.mark.parametrize("dropped", [["area"], PLACE, [*PLACE, "district"], ["age", "kind"]])
def test_homes_without_a_column_that_the_model_leans_on(model, homes, dropped):
    values = valued(model, homes.drop(dropped))
    assert any(dropped[0] in notice and "leans on" in notice for notice in values.notices)
    assert values["note"].str.contains("not given").all()
    assert coverage(values, homes["price"]) > 0.85
    assert width(values) > width(valued(model, homes))


def test_an_unseen_category_is_noted_and_another_spelling_is_not(model, homes):
    home = unsold(homes.filter(pl.col("kind") == "terrace").head(1))
    known, retyped, new = (
        model.value(home.with_columns(kind=pl.lit(k))) for k in ("terrace", " TERRACE", "igloo")
    )
    assert retyped.table.equals(known.table)
    assert new["note"][0] == "no sale has kind igloo"
    assert width(new) > width(known)


@pytest.mark.parametrize(
    ("change", "has_value", "note"),
    [
        ({"latitude": 48.09}, True, "km from the nearest sale"),
        ({"latitude": 52.5}, False, "km from the nearest sale"),
        ({"area": 600}, True, "area is outside"),
        ({"area": 9000}, False, "area is far outside"),
        ({"area": pl.lit("big")}, True, "area is not usable"),
    ],
)
def test_a_home_far_outside_the_sales(model, homes, change, has_value, note):
    values = model.value(unsold(homes.head(1)).with_columns(**change))
    assert (values["value"][0] is not None) == has_value
    assert note in values["note"][0]


def test_a_row_with_nothing_keeps_its_place(model, homes):
    table = pl.concat(
        [unsold(homes[0]), pl.DataFrame({"parcel_id": ["X"]}), unsold(homes[1])], how="diagonal"
    )
    values = model.value(table).table
    assert values["value"].is_null().to_list() == [False, True, False]
    assert values.row(1)[:2] == (2, "X")


def test_a_file_with_none_of_the_columns_is_refused(model):
    with pytest.raises(cp.ComparandError, match="none of the columns"):
        model.value(pl.DataFrame({"colour": ["red"]}))


@pytest.mark.parametrize("header", ["Area (sq ft)", "sqft", "Living Area SF", "area_ft2"])
def test_a_homes_file_in_another_unit_is_converted(market, homes, header):
    model = cp.fit(market.head(60).drop("truth").rename({"area": "Area (m²)"}))
    expected = model.value(homes.head(20).rename({"area": "area sqm"}))["value"]
    in_feet = homes.head(20).with_columns(pl.col("area") / 0.3048**2).rename({"area": header})
    assert model.value(in_feet)["value"].to_list() == pytest.approx(expected.to_list(), rel=1e-4)


def test_a_label_with_a_full_stop_is_the_same_label(model, homes):
    retyped = homes.head(20).with_columns(pl.col("kind", "district") + ".")
    assert model.value(retyped).table.equals(model.value(homes.head(20)).table)
