"""Roles, the columns kept out of models, screening and repairs."""

import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import simulate

import comparand as cp

SALES = simulate(400).drop("truth")
PRICE, ROW = pl.col("price"), pl.int_range(pl.len())


@pytest.mark.parametrize(
    "headers",
    [
        ("SalePrice", "GrLivArea", "Sale Date"),
        ("Prix de vente (€)", "Surface habitable", "Date de vente"),
        ("Kaufpreis", "Wohnfläche", "Datum"),
        ("PRECIO", "Superficie", "FECHA"),
        ("总价（万元）", "建筑面积", "成交时间"),
        ("sale_pirce", "living_aera", "sale_dat"),
    ],
)
def test_roles_in_five_languages_and_misspelt(headers):
    roles = cp.read_sales(
        SALES.rename(dict(zip(("price", "area", "sale_date"), headers, strict=True)))
    ).roles
    assert (roles.price, roles.area, roles.date) == headers


def test_two_equal_candidates_are_both_named():
    table = SALES.rename({"price": "Sale Price"}).with_columns(
        (pl.col("Sale Price") + 1).alias("Sold Price")
    )
    with pytest.raises(cp.ComparandError, match=r"'Sale Price' and 'Sold Price'.*price="):
        cp.read_sales(table)


def test_a_header_must_suit_its_values():
    assert cp.read_sales(SALES.with_columns(area="district")).roles.area is None


def test_a_unit_price_gives_the_total_or_a_warning():
    unit = SALES.with_columns(PRICE / pl.col("area"))
    assert "unit_price=" in cp.read_sales(unit).notices[0]
    for sales in (
        cp.read_sales(unit, unit_price="price"),
        cp.read_sales(unit.rename({"price": "Price per m2"})),
    ):
        np.testing.assert_allclose(sales.facts["price"], SALES["price"])


@pytest.mark.parametrize(
    "leak",
    [
        (PRICE / pl.col("area")).round(),
        (PRICE / pl.col("area") / 10.764e4).round(4),
        pl.col("area") / PRICE,
        PRICE / pl.col("bedrooms"),
        PRICE.log(),
        (0.0005 * PRICE - 30).round(),
        PRICE.rank() / 400,
        PRICE * pl.lit(1.2).pow(2024 - pl.col("sale_date").dt.year()),
        pl.format("band {}", (PRICE / 80_000).floor().cast(int)),
        pl.when(ROW % 3 > 0).then(PRICE / pl.col("area")),
        pl.when(ROW % 100 > 0).then(PRICE / pl.col("area")).otherwise(1),
    ],
)
def test_a_column_computed_from_the_price_is_caught_by_its_values(leak):
    sales = cp.read_sales(SALES.with_columns(innocent=leak))
    assert sales.ignored == {"innocent": "computed from the price"}


def test_honest_columns_are_kept_even_without_noise():
    assert (
        cp.read_sales(
            simulate(400, noise=0).drop("truth").with_columns(floor_m=pl.col("area") * 0.9)
        ).ignored
        == {}
    )


@pytest.mark.parametrize(
    "header",
    [
        "Assessed Value",
        "Annual Taxes",
        "List Price",
        "Days on Market",
        "Zestimate",
        "pct_black",
        "Religion",
    ],
)
def test_columns_left_out_by_name(header):
    assert list(cp.read_sales(SALES.with_columns(pl.col("age").alias(header))).ignored) == [header]


@pytest.mark.parametrize(
    "header", ["lot_sf", "Tax Class", "assessment_area", "Owner Occupied", "Terrace"]
)
def test_columns_not_left_out_by_name(header):
    assert cp.read_sales(SALES.with_columns(pl.col("age").alias(header))).ignored == {}


def test_keep_overrules_all_but_protected_traits():
    table = SALES.with_columns(assessed=pl.col("age"), race=pl.col("kind"))
    assert "assessed" in cp.read_sales(table, keep=["assessed"]).layout.features
    with pytest.raises(cp.ComparandError, match="fairness audit"):
        cp.read_sales(table, keep=["race"])


def test_screening_lists_each_row_and_can_be_overruled():
    table = pl.concat([SALES, SALES[5]]).with_columns(
        valid=pl.lit("Y"), property_type=pl.lit("House with garage")
    )
    table[0, "price"], table[1, "price"] = None, 10
    table[2, "valid"], table[3, "property_type"] = "N", "Parking"
    assert cp.read_sales(table).excluded.rows() == [
        (1, "no price"),
        (2, "a nominal price"),
        (3, "marked as not a valid sale"),
        (4, "not a home"),
        (401, "a duplicate of an earlier row"),
    ]
    assert cp.read_sales(table, keep_rows=[2, "3-4"], drop_rows=[9]).excluded["row"].to_list() == [
        1,
        9,
        401,
    ]
    assert cp.read_sales(table, as_is=True).excluded["row"].to_list() == [1]


def test_twin_flats_and_chance_matches_are_kept():
    assert len(cp.read_sales(pl.concat([SALES, SALES]).drop("parcel_id"))) == 800
    assert (
        len(cp.read_sales(SALES.with_columns(price=300_000, sale_date=datetime.date(2020, 1, 1))))
        == 400
    )


def test_a_deed_keeps_one_home_with_its_cellar_but_not_two_homes():
    table = pl.DataFrame(
        {
            "deed number": ["a", "a", "b", "b", "c"],
            "price": [200_000, 200_000, 500_000, 500_000, 90_000],
            "type local": ["Dépendance", "Appartement", "Appartement", "Appartement", "Maison"],
            "area": [None, 50, 60, 70, 80],
        }
    )
    assert cp.read_sales(table).facts["row"].to_list() == [2, 5]


def test_repairs_are_listed_cell_by_cell():
    table = SALES.with_columns(
        year_built=2020 - pl.col("age"), lift=pl.when(ROW > 0).then(ROW % 2 == 0)
    )
    table[0, "area"], table[1, "area"], table[2, "year_built"] = 0, 99_999, 19
    table[3, "latitude"], table[3, "longitude"], table[4, "sale_date"] = (
        0,
        0,
        datetime.date(1900, 1, 1),
    )
    sales = cp.read_sales(table)
    expected = [
        (1, "area"),
        (2, "area"),
        (3, "year_built"),
        (4, "latitude"),
        (4, "longitude"),
        (5, "sale_date"),
    ]
    assert sales.repairs.select("row", "column").rows() == expected
    assert all(sales.table[row - 1, column] is None for row, column in [*expected, (1, "lift")])
    assert cp.read_sales(table, as_is=True).repairs.is_empty()


def test_ids_in_exponent_notation_that_lost_no_digit_are_whole():
    ids = [128_546_521 + 7 * i for i in range(len(SALES))]
    sales = cp.read_sales(SALES.with_columns(parcel_id=pl.Series([f"{i:.8E}" for i in ids])))
    assert sales.facts["id"].to_list() == list(map(str, ids))


def test_ids_rounded_by_a_spreadsheet_are_not_repeat_sales():
    model = cp.fit(SALES.head(100).with_columns(parcel_id=pl.format("6.222{}E+11", ROW % 3)))
    assert len(set(model.fitted.parcel_index.parcels)) == 100


@given(st.lists(st.sampled_from(["", "0", "1", "abc", "-5", "250000", "$310,000"]), max_size=20))
def test_every_row_is_kept_or_listed(cells):
    prices = [*cells, *["400000"] * 30]
    sales = cp.read_sales(pl.DataFrame({"price": prices, "kind": "flat"}))
    assert sorted([*sales.facts["row"], *sales.excluded["row"]]) == list(range(1, len(prices) + 1))


LISTING = {
    "总价": ["178", "399"],
    "建筑面积": ["61.7㎡", "124㎡"],
    "套内面积": ["54.2㎡", "暂无数据"],
    "houseType": ["2室1厅1厨1卫", "3室2厅1厨2卫"],
    "所在楼层": ["高楼层 (共7层)", "低楼层 (共21层)"],
    "房屋朝向": ["南 北", "东南"],
    "装修情况": ["简装", "精装"],
    "梯户比例": ["一梯四户", "两梯二十五户"],
    "抵押信息": ["无抵押", "有抵押 60万元 交通银行 客户偿还"],
    "挂牌时间": ["2018/1/1", "2018/3/1"],
    "上次交易": ["2014/1/1", "暂无数据"],
}


def test_lianjia_fields():
    table = cp.read_sales(pl.DataFrame(LISTING)).table
    names = ("bedrooms", "bathrooms", "floor_band", "storeys", "faces_north", "faces_south_east")
    names += ("lifts_per_household", "mortgaged", "lender", "holding_years")
    assert table.select(names).rows() == [
        (2, 1, "高楼层", 7, 1, 0, 0.25, 0, "none", 4),
        (3, 2, "低楼层", 21, 0, 1, 0.08, 1, "bank", None),
    ]


def test_the_guangzhou_scores():
    table = cp.read_sales(pl.DataFrame(LISTING), scores="guangzhou").table
    names = ("房屋朝向", "装修情况", "lender", "rooms", "floor_score", "套内面积")
    assert table.select(names).rows() == [(4.5, 2, 0, 5, 8, 54.2), (8, 3, 2, 8, 11, 124)]


def test_a_users_scores_travel_with_the_model(tmp_path):
    (tmp_path / "scores.csv").write_text(
        "column,value,score\nKind,House,2\nkind,terrace,1\nkind,bungalow,2\n"
    )
    cp.fit(SALES, scores=str(tmp_path / "scores.csv")).save(tmp_path / "model")
    grid = cp.load(tmp_path / "model").explain(SALES.filter(kind="terrace").drop("price"))
    assert grid.home["attributes"]["kind"] == 1
