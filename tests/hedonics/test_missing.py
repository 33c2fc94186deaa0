import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import shared, simulate
from scipy import optimize, special, stats

import comparand as cp
from comparand.hedonics.gaps import fit_em
from comparand.stats import em

TABLE = simulate(900).drop("truth", "district", "parcel_id")
ROW = pl.int_range(pl.len())
FORMULA = "log(price) ~ log(area) + age + kind + bedrooms"


def holed(**steps):
    return TABLE.with_columns(pl.when(ROW % step > 0).then(name) for name, step in steps.items())


def test_with_nothing_missing_em_is_least_squares():
    result = cp.hedonic(TABLE, FORMULA, se="classical")
    problem, ols = result.fit.problem, result.fit.estimates
    found, _ = fit_em(
        problem.design, problem.holes, problem.encodings.names, "classical", None, None
    )
    np.testing.assert_allclose(found.coefficients, ols.coefficients, rtol=1e-9)
    np.testing.assert_allclose(
        found.covariance, ols.covariance * (900 - 6) / 900, rtol=1e-7, atol=1e-16
    )
    assert found.log_likelihood == pytest.approx(ols.log_likelihood)


@given(st.integers(0, 999), st.floats(0.05, 0.6), st.booleans())
def test_the_likelihood_never_falls(seed, share, with_category):
    random = np.random.default_rng(seed)
    rows = np.column_stack(
        [np.ones(150), random.random(150) < 0.4, random.normal(size=(150, 3)).cumsum(axis=1)]
    )
    rows[:, 2 - with_category : 4][random.random((150, 2 + with_category)) < share] = np.nan
    data = em.Incomplete.of(rows, 3, (slice(1, 2),) * with_category)
    assert np.diff(em.fit_chain(data)[2]).min() > -1e-8


def test_a_missing_category_and_number_match_direct_maximisation():
    random = np.random.default_rng(0)
    z = random.normal(size=400)
    c = random.random(400) < special.expit(z)
    x = 0.5 * z + c + random.normal(size=400)
    y = 20 + z + 2 * c + x + random.normal(size=400)
    no_c, no_x = random.random((2, 400)) < 0.3

    def loss(p):
        total = 0
        for level in (0, 1):
            mean_x, rest = p[4] + p[5] * z + p[6] * level, p[0] + p[1] * z + p[2] * level
            spread_x, spread_y = np.exp(p[7:9])
            seen = stats.norm.pdf(x, mean_x, spread_x) * stats.norm.pdf(
                y, rest + p[3] * x, spread_y
            )
            unseen = stats.norm.pdf(y, rest + p[3] * mean_x, np.hypot(spread_y, p[3] * spread_x))
            prior = special.expit((2 * level - 1) * (p[9] + p[10] * z))
            total = total + prior * np.where(no_x, unseen, seen) * (no_c | (c == level))
        return -np.log(total).sum()

    best = optimize.minimize(loss, [20, 1, 2, 1, 0, 0.5, 1, 0, 0, 0, 1]).x
    steps = 1e-3 * np.eye(11)
    hessian = [
        [
            loss(best + a + b) - loss(best + a - b) - loss(best - a + b) + loss(best - a - b)
            for a in steps
        ]
        for b in steps
    ]
    errors = np.sqrt(np.diag(np.linalg.inv(np.array(hessian) / 4e-6)))
    table = pl.DataFrame(
        {
            "price": y,
            "z": z,
            "c": np.where(no_c, "", np.where(c, "b", "a")),
            "w": np.where(no_x, np.nan, x),
        }
    )
    found = cp.hedonic(table, "price ~ z + c + w", missing="em", se="classical").tidy()
    np.testing.assert_allclose(found["estimate"], best[:4], atol=1e-3)
    np.testing.assert_allclose(found["std_error"], errors[:4], rtol=1e-3)


def test_the_result_shows_the_gaps_and_fills_them():
    result = cp.hedonic(holed(area=3, kind=5), FORMULA, missing="em", select="aic")
    assert result.n == 900
    assert dict(result.gaps.rows()) == {
        "nothing": 480,
        "log(area)": 240,
        "kind": 120,
        "log(area), kind": 60,
    }
    area = result.coefficients.row(1, named=True)
    assert 10 < area["information_lost"] < 50
    assert area["complete_case"] == pytest.approx(area["estimate"], abs=0.05)
    table = result.completed()
    assert (table["area filled"].sum(), table["kind filled"].sum(), table["area"].null_count()) == (
        300,
        180,
        0,
    )
    assert np.corrcoef(table["area"][::3], TABLE["area"][::3])[0, 1] > 0.85
    assert table["area"][1::3].equals(TABLE["area"][1::3])


def test_prediction_widens_for_what_is_missing():
    homes = holed(area=2)
    found = cp.hedonic(holed(area=3), FORMULA).predict(homes.drop("price"))
    widths = (found["high"] / found["low"]).log()
    assert widths[::2].min() > 1.1 * widths[1::2].max()
    assert ((found["low"] < TABLE["price"]) & (TABLE["price"] < found["high"]))[
        ::2
    ].mean() == pytest.approx(0.9, abs=0.04)


def test_two_attributes_never_seen_together():
    table = TABLE.with_columns(
        pl.when(ROW % 2 == 0).then("area"), pl.when(ROW % 2 == 1).then("age")
    )
    result = cp.hedonic(table, "log(price) ~ log(area) + age + kind")
    assert any("never seen together" in line for line in result.assumptions)
    assert result.tidy()["estimate"][1] == pytest.approx(0.8, abs=0.06)
    assert np.ptp(result.sensitivity.filter(term="age")["estimate"].to_numpy()) > 0.002
    assert result.coefficients["complete_case"].null_count() == 5


@pytest.mark.parametrize(
    ("table", "formula", "message"),
    [
        (TABLE.with_columns(age=pl.lit(None, pl.Float64)), FORMULA, "age is missing in every row"),
        (holed(area=3), "log(price) ~ s(area)", "EM cannot be used with smooth terms"),
        (holed(area=3), "log(price) ~ area * kind", "an interaction"),
        (TABLE.with_columns(pl.when(ROW < 4).then("age")), FORMULA, "did not converge"),
    ],
)
def test_what_em_cannot_do_is_refused(table, formula, message):
    with pytest.raises(cp.ComparandError, match=message):
        cp.hedonic(table, formula)


def test_rows_are_never_dropped_in_silence():
    assert (
        "Dropped 300 incomplete rows."
        in cp.hedonic(holed(area=3), FORMULA, missing="drop").assumptions
    )
    assert (
        "Dropped 9 incomplete rows, because"
        in cp.hedonic(holed(area=100), "price ~ s(area)").assumptions[0]
    )


def test_valencia_matches_lavaan():
    terms = "log(area) + roomnumber + bathnumber + haslift + constructionyear + floorclean"
    result = cp.hedonic(
        shared("markets/valencia/train.csv"), f"log(price) ~ {terms}", as_is=True, se="classical"
    )
    found = (
        result.coefficients[[1, 2, 4, 6]]
        .select("estimate", "std_error", "complete_case")
        .to_numpy()
    )
    expected = [(1.117068, 0.011788, 1.227752), (-0.100057, 0.002860, -0.151739)]
    expected += [(0.268813, 0.007224, 0.254615), (0.016872, 0.001159, 0.013814)]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_no_pools_or_garages_are_invented():
    result = cp.hedonic(shared("studies/ames_with_gaps.csv"))
    table = result.completed()
    assert result.n == 2930
    assert table["Pool QC"].count() == 13
    assert table.filter(pl.col("Garage Type").is_null())["Garage Yr Blt"].count() == 0
    assert table["Lot Frontage filled"].sum() == 490


def test_nanjing_runs_with_no_formula():
    result = cp.hedonic(shared("studies/lianjia_nanjing.csv"))
    assert result.n == len(result.sales)
    assert result.r2 > 0.8
