import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import GROWTH, shared, simulate
from scipy import stats

import comparand as cp
from comparand.stats import ratios

KEYS = ("n", "median", "cod", "prd", "prb", "vei", "mki")
PUBLISHED = {
    "iaao_2013_table_1_1": (36, 0.8639, 29.8177, 0.9833, 0.2323, 39.90, 1.1372),
    "iaao_2013_table_1_4": (17, 0.8200, 14.5238, 0.9766, 0.1355, None, 1.1386),
    "iaao_2013_table_d_1": (25, 0.9098, 7.5074, 1.0269, -0.1198, -9.44, 0.8380),
    "iaao_2013_table_d_2": (16, 1.0000, 7.8125, 1.0558, -0.0109, None, 0.9171),
    "iaao_2026_example": (54, 0.8678, 24.6511, 0.9928, 0.1871, 48.53, 1.0666),
    "cook_county": (346_155, 0.9243, 52.7755, 1.3439, -0.2654, -70.81, 0.8254),
}
SALES = simulate(3000).rename({"truth": "value"})


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_figures_in_any_order(name):
    table = pl.read_csv(shared(f"ratios/{name}.csv"), infer_schema=False)
    found, shuffled = (
        cp.ratio_study(t, trim="none").to_dict()
        for t in (table, table.sample(fraction=1, shuffle=True, seed=1))
    )
    for key, expected in zip(KEYS, PUBLISHED[name], strict=True):
        assert found[key] == pytest.approx(expected, abs=6e-3 if key == "vei" else 6e-5)
    assert found == shuffled


def test_published_intervals():
    found = cp.ratio_study(shared("ratios/iaao_2026_example.csv"), trim="none").to_dict()[
        "intervals"
    ]
    assert found["cod"] == pytest.approx([21.878, 28.618], abs=1e-3)
    assert found["prb"] == pytest.approx([0.0865, 0.2878], abs=1e-4)
    assert found["vei"] == pytest.approx([29.52, 67.54], abs=1e-2)


def test_intervals_cover_the_population_figure():
    random = np.random.default_rng(0)
    values = np.exp(random.normal(12, 0.5, 200_000))
    prices = values * np.exp(random.normal(0, 0.12, 200_000))
    truth = ratios.statistics(values, prices)
    samples = [
        ratios.statistics(v, p)
        for v, p in zip(values.reshape(-1, 400), prices.reshape(-1, 400), strict=True)
    ]
    for name in ("median", "cod", "prd", "prb", "mki"):
        assert (
            0.85
            < np.mean([s[name].low <= truth[name].value <= s[name].high for s in samples])
            < 0.96
        )


@given(
    st.lists(
        st.tuples(st.sampled_from([None, 0, 90, 100, 1e6]), st.sampled_from([100, 110, 5e5])),
        min_size=1,
        max_size=25,
    )
)
def test_any_small_file_gets_figures_or_a_message(rows):
    table = pl.DataFrame(
        rows, {"value": pl.Float64, "price": pl.Float64}, orient="row"
    ).with_columns(g=pl.int_range(pl.len()) % 3)
    try:
        study = cp.ratio_study(table, by="g")
    except cp.ComparandError as error:
        assert "needs 5 sales" in str(error)
    else:
        assert json.dumps(study.to_dict(), allow_nan=False)
        assert "nan" not in str(study)


def test_verdicts_and_the_target():
    assert set(cp.ratio_study(SALES, kind="uniform").verdicts.values()) == {"pass"}
    assessed = SALES.with_columns(pl.col("value") * 0.4)
    assert cp.ratio_study(assessed).verdicts["median"] == "fail"
    assert cp.ratio_study(assessed, target=0.4).verdicts["median"] == "pass"
    regressive = cp.ratio_study(SALES.with_columns(pl.col("value").pow(0.8) * 12.6))
    assert {regressive.verdicts[name] for name in ("prb", "vei", "mki")} == {"fail"}


def test_the_noise_baseline_is_what_true_values_score():
    study = cp.ratio_study(
        simulate(20_000, noise=0.15).rename({"truth": "value"}), noise=0.15
    ).to_dict()
    for name, tolerance in (("cod", 0.3), ("prd", 0.003), ("vei", 1.5)):
        assert study["noise_baseline"][0][name] == pytest.approx(study[name], abs=tolerance)


def test_the_audit_finds_a_group_valued_lower():
    low = SALES.with_columns(
        pl.col("value") * pl.when(pl.col("kind") == "terrace").then(0.98).otherwise(1)
    )
    groups = [(g["value"] / g["price"]).to_numpy() for g in SALES.partition_by("kind")]
    assert cp.ratio_study(SALES, by="kind", trim="none").level_test == pytest.approx(
        stats.kruskal(*groups).pvalue
    )
    assert cp.ratio_study(low, by="kind").level_test < 1e-6


def test_sales_chasing():
    chased = SALES.with_columns(
        pl.when(pl.col("age") < 20).then("price").otherwise("value").alias("value")
    )
    assert [cp.ratio_study(table).chasing["suspected"] for table in (SALES, chased)] == [
        False,
        True,
    ]


def test_prices_are_moved_to_the_date_of_the_values():
    years = (pl.date(2023, 1, 1) - pl.col("sale_date")).dt.total_days() / 365.25
    roll = SALES.with_columns(pl.col("value") * (GROWTH * years).exp())
    assert cp.ratio_study(roll).to_dict()["median"] > 1.06
    moved = cp.ratio_study(roll, as_of="2023-01-01").to_dict()
    assert (moved["median"], moved["cod"]) == (
        pytest.approx(1, abs=0.01),
        pytest.approx(4.8, abs=0.2),
    )
