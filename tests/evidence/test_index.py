import numpy as np
import polars as pl
import pytest
from markets import GROWTH, START, shared, simulate

import comparand as cp


def boom_and_bust(years):
    return 0.15 * np.sin(1.3 * years) + 0.02 * years


def market(seed):
    """Each home sells twice, and the larger ones sell later, which fools a plain median."""
    first = simulate(2500, seed)
    worth = first["truth"] / (GROWTH * (first["sale_date"] - START).dt.total_days() / 365.25).exp()
    random = np.random.default_rng(seed)
    lateness = np.tile(first["area"].rank().to_numpy() / 2500, 2)
    days = (1825 * random.random(5000) ** (1.3 - 0.6 * lateness)).astype(int)
    prices = np.tile(worth, 2) * np.exp(boom_and_bust(days / 365.25) + random.normal(0, 0.06, 5000))
    dates = pl.lit(START) + pl.duration(days=pl.Series(days))
    return pl.concat([first, first]).drop("truth").with_columns(price=prices, sale_date=dates)


@pytest.mark.parametrize("method", ["hedonic", "repeat-sales"])
def test_a_simulated_index_is_recovered_within_its_band(method):
    inside = []
    for seed in range(4):
        periods = cp.price_index(market(seed), method=method, anchor="2022-06-30").periods
        path = boom_and_bust((periods["date"] - START).dt.total_days().to_numpy() / 365.25)
        truth = 100 * np.exp(path - path[periods["index"].index_of(100.0)])
        assert np.abs(periods["index"].to_numpy() / truth - 1).max() < 0.025
        inside.append((periods["low"].to_numpy() <= truth) & (truth <= periods["high"].to_numpy()))
    assert np.mean(inside) > 0.85
    assert np.mean([run[-1] for run in inside]) >= 0.75


def test_areas_and_thin_ones():
    table = market(0).with_columns(
        kind=pl.when(pl.int_range(pl.len()) < 5).then(pl.lit("hut")).otherwise("kind")
    )
    index = cp.price_index(table, by="kind", frequency="quarter")
    assert set(index.areas["area"]) == {"house", "terrace", "bungalow"}
    assert index.periods["period"][0] == "2020-Q1"
    assert "hut" in index.notices[0]


@pytest.mark.parametrize(
    ("dropped", "method", "message"),
    [("sale_date", "hedonic", "dates"), ("truth", "repeat-sales", "0 resales")],
)
def test_what_is_lacking_is_named(dropped, method, message):
    with pytest.raises(cp.ComparandError, match=message):
        cp.price_index(simulate(200).drop(dropped), method=method)


def test_the_two_methods_agree_on_seattle():
    sales = cp.read_sales(shared("markets/seattle/train.csv"))
    hedonic, repeat = (
        cp.price_index(sales, method=m, frequency="quarter").periods["index"].log()
        for m in ("hedonic", "repeat-sales")
    )
    assert np.corrcoef(hedonic, repeat)[0, 1] > 0.98
    assert (hedonic - repeat).std() < 0.03


def test_a_rent_that_rises_with_the_market_does_not_hide_the_rise(market):
    noise = np.exp(np.random.default_rng(3).normal(0, 0.05, len(market)))
    let = market.with_columns(monthly_rent=pl.col("truth") * noise / 250).drop("truth")
    indices = (cp.price_index(t).periods["index"][-1] for t in (let, market.drop("truth")))
    assert next(indices) == pytest.approx(next(indices), rel=1e-3)
