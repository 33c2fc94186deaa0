"""Files as their publishers export them. They are not redistributed, so these tests may skip."""

import json

import polars as pl
import pytest
from markets import shared

import comparand as cp
from comparand.options import TableReading
from comparand.reading.formats.files import read_raw

EXPECTED = {
    "lianjia_nanjing_raw.csv": (3258, 250.5, 15),
    "beijing_listings_gbk.csv": (16_210, 57_473, 7),
    "nyc_bronx_rolling_sales.xlsx": (5745, None, 20),
    "redfin_reston_sold.csv": (350, 475_000, 9),
    "france_dvf_raw.txt": (172, None, 35),
    "france_dvf_lots.csv": (17_725, None, 16),
    "toronto_condos.csv": (1012, 649_000, 18),
    "uk_price_paid_no_header.csv": (3000, 55_500, 30),
    "taiwan_sindian.xlsx": (414, None, 12),
}


def read(name):
    return cp.read_sales(shared(f"exports/{name}"))


@pytest.mark.parametrize("name", EXPECTED)
def test_each_export_is_read_and_appraised(name):
    rows, median, worst_error = EXPECTED[name]
    result = cp.appraise(read(name), quick=rows > 4000)
    found = result.sales.to_dict()
    assert (
        found["rows"]
        == found["kept"] + sum(found["excluded"].values())
        == len(result.values)
        == rows
    )
    assert median is None or found["median_price"] == pytest.approx(median, rel=0.01)
    assert result.model.accuracy.mdape < worst_error
    assert "<h2>Comparables of a typical home" in result.report().html()


def test_lianjia():
    found = read("lianjia_nanjing_raw.csv").to_dict()
    assert (found["roles"]["price"], found["median_area"]) == ("总价", 89)
    assert "单价" not in found["features"]


def test_beijing():
    sales = read("beijing_listings_gbk.csv")
    assert sales.table.select("NAME", "DISTRICT").row(0) == ("10AM新坐标", "方庄")
    assert "per unit of area" in sales.notices[0]


def test_bronx():
    sales = read("nyc_bronx_rolling_sales.xlsx")
    assert (sales.exclusions()["price"] <= 1000).sum() == 1937
    assert (sales.to_dict()["first_date"], sales.to_dict()["last_date"]) == (
        "2023-03-01",
        "2024-02-29",
    )


def test_redfin():
    sales = read("redfin_reston_sold.csv")
    assert "$/SQUARE FEET" not in sales.layout.features
    assert sales.facts["date"].null_count() == 27


def test_france():
    assert set(read("france_dvf_raw.txt").everyone.facts["date"].dt.strftime("%Y-%m")) == {
        "2020-01"
    }
    assert read("france_dvf_lots.csv").table["id_mutation"].is_duplicated().mean() < 0.005


def test_toronto():
    table = read("toronto_condos.csv").table
    assert table.select("Condo Fees", "Bedrooms", "Bedrooms extra").row(1) == (2254, 2, 1)


def test_taiwan():
    sales = read("taiwan_sindian.xlsx")
    assert str(sales.facts["date"][0]) == "2012-12-01"
    assert "per unit of area" in sales.notices[0]


@pytest.mark.parametrize("recipe", [None, "none"])
def test_the_publishers_examples_with_and_without_their_recipes(recipe):
    france = cp.read_sales(shared("exports/france_dvf_lots.csv"), recipe=recipe).table[
        "id_mutation"
    ]
    assert ((france == "2024-518618").sum(), len(france) <= 7036) == (1, True)
    assert recipe or "2024-523266" not in france
    bronx = cp.read_sales(shared("exports/nyc_bronx_rolling_sales.xlsx"), recipe=recipe).table
    assert bronx.filter(pl.col("SALE PRICE") == 2_650_000, BLOCK="3252").is_empty()


CASES = ("dubai_land_department", "japan_transactions", "taiwan_actual_prices", "korea_apartments")
CASES += ("bengaluru_listings", "hartford_sales", "philadelphia_roll", "milwaukee_sales")
CASES += ("surat_listings", "sweden_sold")


@pytest.mark.parametrize(
    "name", [*(f"cases/{n}.csv" for n in CASES), *(f"exports/{n}" for n in EXPECTED)]
)
def test_with_no_recipe_and_then_no_headers_a_role_is_right_or_absent(name):
    path, options = shared(name), {"encoding": "cp949"} if "korea" in name else {}
    known = cp.read_sales(path, **options).roles
    stated = json.loads(shared("cases/expected.json").read_text("utf-8")).get(path.name, {})
    for role, headers in stated.get("roles", {}).items():
        assert getattr(known, role) in (headers if isinstance(headers, list) else [headers])
    cells = read_raw(path, TableReading(**options)).cells
    names = {h: h if h == known.price else f"c{i}" for i, h in enumerate(cells.columns, 1)}
    plain = cp.read_sales(path, recipe="none", **options).roles
    nameless = cp.read_sales(cells.rename(names)).roles
    for role in ("date", "area", "latitude", "longitude"):
        assert getattr(plain, role) == getattr(known, role)
        assert getattr(nameless, role) in (None, names.get(getattr(known, role)))
