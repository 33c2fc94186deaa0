import polars as pl
import pytest
from markets import GROWTH, shared, simulate

import comparand as cp

TABLE = simulate(4000).with_columns(
    street=pl.format("{} {}", "district", pl.col("age") % 4),
    rent=pl.col("area") * 12 + pl.int_range(pl.len()) % 200,
)
WISHES = {"budget": "450k", "want": ["beds>=3", "kind = House|bungalow"]}


@pytest.fixture(scope="module")
def stock():
    return cp.locate(TABLE.drop("truth"), levels="district,street", resamples=0).stock


@pytest.mark.parametrize("method", ["rank", "pca", "ann"])
def test_every_place_offers_what_was_asked(stock, method):
    found = cp.locate(stock, method=method, **WISHES)
    years = (pl.col("sale_date").max() - pl.col("sale_date")).dt.total_days() / 365.25
    suiting = TABLE.filter(
        pl.col("bedrooms") >= 3,
        pl.col("kind") != "terrace",
        pl.col("price") * (GROWTH * years).exp() < 465_000,
    )
    counts = dict(suiting["street"].value_counts().rows())
    assert len(found.places) > 0
    assert all(
        0 < matches <= counts[name]
        for name, matches in found.places.select("building", "matches").rows()
    )
    assert found.places["median_price"].max() <= 450_000
    assert found.places["score"].is_sorted(descending=True)
    assert 0 <= found.stability["shortlist_overlap"] <= 1
    assert found.plot().data


def test_the_tree_reproduces_its_table(stock):
    found = cp.locate(stock, method="pca", **WISHES)
    rows = found.choice.truth_table
    for step in found.choice.path:
        rows = rows.filter(pl.col(step.split()[0]) == ("above" in step))
    assert set(rows["best landmark"]) == set(found.places["landmark"]) == {found.choice.landmark}


def test_growth_and_yield(stock):
    places = cp.locate(stock, weight="yield=1").places
    assert places["growth"].to_list() == pytest.approx([8.3] * 20, abs=2)
    assert places["gross_yield"].is_sorted(descending=True)


def test_when_nothing_fits_the_advice_works(stock):
    found = cp.locate(stock, budget=300_000, want="area>=200")
    assert found.places.is_empty()
    dearer, smaller = (float(line.split("to ")[-1][:-1].replace(",", "")) for line in found.advice)
    assert len(cp.locate(stock, budget=dearer + 1, want="area>=200").places) == 1
    assert len(cp.locate(stock, budget=300_000, want=f"area>={smaller}").places) == 1


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ("__import__('os')", "cannot be read"),
        ("area>big", "needs a number"),
        ("kind>house", "only = and !="),
        ("kind=hous", "Did you mean 'house'"),
    ],
)
def test_wishes_are_only_parsed(stock, wish, message):
    with pytest.raises(cp.ComparandError, match=message):
        cp.locate(stock, want=wish)


def test_an_underpriced_listing_comes_first(market, model, homes):
    listings = homes.head(100).select(
        pl.exclude("price", "truth"), asking_price=pl.col("truth") * 1.1
    )
    listings[41, "asking_price"] = listings[41, "asking_price"] / 2
    assert cp.locate(market.drop("truth"), listings=listings, model=model).bargains["row"][0] == 42


@pytest.mark.parametrize(
    ("name", "levels", "budget"),
    [
        ("beijing", "neighbourhood,community", 5e6),
        ("singapore", "town,building", 6e5),
        ("king", (), 5e5),
    ],
)
def test_real_markets(name, levels, budget):
    stock = cp.read_sales(shared(f"markets/{name}/train.csv"))
    for method in ("rank", "pca", "ann"):
        found = cp.locate(
            stock, levels=levels, budget=budget, want="area>=90", method=method, resamples=1
        )
        stock = found.stock
        assert 0 < found.places["median_price"].max() <= budget
