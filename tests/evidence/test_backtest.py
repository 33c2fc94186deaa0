import polars as pl
import pytest
from markets import NOISE, simulate

import comparand as cp

SALES = simulate(1200).drop("truth")


@pytest.fixture(scope="module")
def result():
    return cp.backtest(SALES, by="kind")


def test_it_reports_the_known_noise(result):
    found = result.to_dict()
    assert 67.4 * NOISE < found["mdape"] < 95 * NOISE
    assert 85 < found["coverage"] < 98
    assert (
        sum(row["n"] for row in found["by"]["kind"])
        == found["n"]
        == pytest.approx(0.36 * 1200, abs=5)
    )
    assert {"ppe10", "cod", "prd", "prb", "hit_rate"} <= set(found)


def test_the_future_cannot_be_used(result):
    """Later prices jump, and a column gives them away. Neither may reach a tested sale's value."""
    start = result.sales["date"].sort()[-100]
    later = pl.col("sale_date") >= start
    planted = SALES.with_columns(price=pl.col("price") * pl.when(later).then(5).otherwise(1))
    planted = planted.with_columns(hint=pl.when(later).then("price"))
    found = cp.backtest(planted).sales
    assert found["value"].equals(result.sales["value"])
    assert (
        found.filter(pl.col("date") >= start)
        .select((pl.col("value") / pl.col("price")).max())
        .item()
        < 0.3
    )


def test_without_dates_a_parcel_stays_in_one_fold():
    once = SALES.drop("sale_date").head(300)
    single, doubled = (
        cp.backtest(once),
        cp.backtest(pl.concat([once, once.with_columns(pl.col("price") + 1)])),
    )
    assert (single.method, len(single.sales)) == ("held out at random", 300)
    assert doubled.overall["mdape"] > 0.85 * single.overall["mdape"]


def test_too_few_sales():
    with pytest.raises(cp.ComparandError, match="needs 40 sales"):
        cp.backtest(SALES.head(30))
