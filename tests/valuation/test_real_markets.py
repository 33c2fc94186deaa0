"""Questions that users asked of real sales, with answers checked against the raw rows."""

import datetime

import numpy as np
import polars as pl
import pytest
from markets import changes, coverage, shared, unsold

import comparand as cp


def market(name):
    path = shared(f"markets/{name}/train.csv")
    return pl.read_csv(
        path,
        try_parse_dates=True,
        schema_overrides={"parcel_id": pl.String},
        infer_schema_length=None,
    )


@pytest.fixture(scope="module")
def demo(ames):
    return pl.read_csv(cp.ames()), cp.fit(ames)


@pytest.fixture(scope="module")
def king():
    return market("king"), cp.fit(market("king"))


@pytest.fixture(scope="module")
def lucas():
    return market("lucas"), cp.fit(market("lucas"))


def test_six_columns_of_the_demo(demo):
    sales, model = demo
    six = ["Gr_Liv_Area", "Year_Built", "Bedroom_AbvGr", "Full_Bath", "Latitude", "Longitude"]
    values = model.value(sales.select(*six, "Sale_Price", "Year_Sold", "Mo_Sold"), own_dates=True)
    assert (values["value"] / sales["Sale_Price"]).median() == pytest.approx(1, abs=0.02)
    assert 0.87 < coverage(values, sales["Sale_Price"]) < 0.93


def test_an_area_and_a_neighbourhood(demo):
    sales, model = demo
    like = sales.filter(pl.col("Gr_Liv_Area").is_between(1400, 1600), Neighborhood="Gilbert")
    values = model.value([{"Gr_Liv_Area": 1500, "Neighborhood": "Gilbert"}])
    assert values["value"][0] == pytest.approx(like["Sale_Price"].median(), rel=0.04)


def test_a_blank_orientation_in_nanjing():
    rows = pl.read_csv(shared("studies/lianjia_nanjing.csv"), encoding="gbk", infer_schema=False)
    model, homes = cp.fit(rows[::4]), rows[1::20]
    blank = model.value(homes.with_columns(pl.lit(None, pl.String).alias("房屋朝向")))
    assert abs(np.nanmedian(changes(blank, model.value(homes)))) < 0.005


def test_a_sold_townhouse_and_its_twin_in_king_county(king):
    sales, model = king
    home = unsold(sales.filter(parcel_id="1732800194"))
    twin = home.with_columns(parcel_id=pl.lit("1732800195"))
    assert model.value(home)["value"][0] == model.value(twin)["value"][0]
    assert model.value(home)["value"][0] == pytest.approx(840_000, rel=0.05)


def test_a_recent_buyer_in_king_county(king):
    sales, model = king
    home = unsold(sales.filter(price=1_740_000, sale_date=datetime.date(2014, 12, 3)))
    own, held_out = (model.value(home, **{x: True})["value"][0] for x in ("own_sales", "held_out"))
    assert 1_740_000 < own < min(held_out, 2_000_000)


def test_one_sale_dated_2020_in_king_county(king):
    sales, model = king
    misdated = sales.clone()
    misdated[0, "sale_date"] = datetime.date(2020, 6, 1)
    other, homes = cp.fit(misdated), unsold(sales[::20])
    assert other.last_date == model.last_date
    assert abs(np.median(changes(other.value(homes), model.value(homes)))) < 0.003


@pytest.mark.parametrize(
    ("name", "better"),
    [
        *(("king", pl.col(column) + 1) for column in ("bathrooms", "grade", "condition")),
        ("king", pl.col("sqft_lot") * 1.5),
        ("lucas", pl.col("baths") + 1),
        ("lucas", pl.col("lotsize") * 1.5),
    ],
    ids=lambda x: x if isinstance(x, str) else x.meta.output_name(),
)
@pytest.mark.parametrize("held_out", [False, True])
def test_a_better_home_is_seldom_worth_less(request, name, better, held_out):
    sales, model = request.getfixturevalue(name)
    homes = unsold(sales[::6])
    before, after = (model.value(x, held_out=held_out) for x in (homes, homes.with_columns(better)))
    assert np.mean(changes(after, before) < np.log(0.98)) < 0.02
