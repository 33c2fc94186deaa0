"""Vertical equity, in a market where a known part of each home's worth is hidden from the file."""

import numpy as np
import polars as pl
import pytest
from markets import coverage, error, simulate, unsold

import comparand as cp
from comparand.evidence.equity_trade import EquityTrade
from comparand.stats.ratios import statistics

HIDDEN = 0.18


def hiding(count, seed, first_id):
    quality = np.exp(np.random.default_rng(seed + 50).normal(0, HIDDEN, count))
    return simulate(count, seed, first_id, years=1).with_columns(pl.col("price", "truth") * quality)


@pytest.fixture(scope="module")
def leaning():
    return cp.fit(hiding(3000, 0, 1000).drop("truth"))


def test_equity_removes_its_share_of_the_bias_at_a_small_cost(leaning):
    homes = hiding(6000, 1, 10**6)
    values = [leaning.value(unsold(homes), own_dates=True, equity=e) for e in (0, 0.5, 1)]
    prices = homes["price"].to_numpy()
    none, half, full = (statistics(v["value"].to_numpy(), prices)["prb"].value for v in values)
    assert none < -0.09
    assert half == pytest.approx((none + full) / 2, abs=0.005)
    # The stretch is learned on 3,000 sales, which leaves the PRB a standard error of 0.012.
    assert full == pytest.approx(0, abs=0.035)
    assert 1 < error(values[2], homes["price"]) / error(values[0], homes["price"]) < 1.08
    assert 0.87 < coverage(values[2], homes["price"]) < 0.93


def test_the_grid_names_the_spread_and_still_adds_up(leaning, homes):
    plain, fair = (leaning.explain(unsold(homes), 2, equity=e) for e in (0, 1))
    assert fair.steps["name"][-1] == "spread for equity"
    assert fair.steps["factor"][-1] == pytest.approx(fair.value / plain.value, rel=1e-4)
    assert fair.base * fair.steps["factor"].product() == pytest.approx(fair.value)
    assert "Spread for equity" in repr(fair)


@pytest.mark.parametrize("share", [-0.1, 50, float("nan")])
def test_a_share_outside_0_to_1_is_refused(leaning, homes, share):
    with pytest.raises(cp.ComparandError, match="from 0 to 1"):
        leaning.value(homes, equity=share)


def test_the_backtest_tells_real_bias_from_noise():
    def with_resales(sales):
        again = sales.head(400).with_columns(
            pl.col("sale_date").dt.offset_by("1y"),
            price=pl.col("truth") * np.exp(np.random.default_rng(9).normal(0.08, 0.06, 400)),
        )
        return pl.concat([sales, again]).drop("truth")

    hidden = cp.backtest(with_resales(hiding(2000, 0, 1000)), origins=0).equity
    assert hidden.noise == pytest.approx(0.06, abs=0.015)
    assert hidden.real_share >= 0.7
    assert hidden.table["prb"].is_sorted()
    assert hidden.table["mean_error"][-1] > hidden.table["mean_error"][0]
    plain = cp.backtest(with_resales(simulate(2000, years=1)), origins=0).equity
    assert plain.table["prb"][0] == pytest.approx(plain.baseline, abs=0.01)


def test_the_trade_says_when_equity_cannot_remove_the_bias():
    homes = hiding(2000, 0, 1000)
    squeezed = homes.select("price", accurate=pl.col("price").pow(0.7) * 40, shift=0.0)
    assert (
        "even an equity of 1 does not remove it all" in EquityTrade.of(squeezed, 0.05).summary()[-1]
    )
