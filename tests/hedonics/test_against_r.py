"""The stored figures come from tests/reference/hedonic.R."""

import json

import numpy as np
import polars as pl
import pytest
from markets import ROOT

import comparand as cp

R = json.loads((ROOT / "tests/reference/hedonic.json").read_text())
ROW = pl.int_range(pl.len())
BLOCK = pl.format("{} {}", *((pl.col(a) * 300).round() for a in ("Latitude", "Longitude")))
AMES = pl.read_csv(cp.ames()).with_columns(Block=BLOCK)
AMES = AMES.with_columns(
    pl.when(pl.len().over("Block") > 1).then("Block").otherwise(pl.lit("other"))
)


@pytest.fixture(scope="module")
def sales():
    return cp.read_sales(AMES)


@pytest.mark.parametrize("model", R["models"], ids=lambda model: model["formula"])
def test_least_squares(sales, model):
    def fit(se, **options):
        return cp.hedonic(sales, model["formula"], se=se, weights=model["weights"], **options)

    def assert_same(found, expected):
        # R lists an interaction's cells in another order.
        order, theirs = (
            np.argsort(result.tidy()["estimate"].to_numpy()),
            np.argsort(model["estimate"]),
        )
        np.testing.assert_allclose(found.to_numpy()[order], np.array(expected)[theirs], rtol=1e-8)

    result = fit("classical")
    assert_same(result.tidy()["estimate"], model["estimate"])
    assert_same(result.tidy()["std_error"], model["classical"])
    assert_same(fit("hc3").tidy()["std_error"], model["hc3"])
    assert_same(fit("cluster", cluster="Neighborhood").tidy()["std_error"], model["cluster"])
    assert sorted(result.tidy()["p_value"]) == pytest.approx(sorted(model["p"]), abs=1e-8)
    found = [result.r2, result.adj_r2, result.aic, result.f_test["F"]]
    assert found == pytest.approx([model[key] for key in ("r2", "adj_r2", "aic", "f")], rel=1e-8)
    predicted = result.predict(AMES[[4, 499]]).select("value", "low", "high").to_numpy()
    predicted = np.log(predicted) if model["formula"].startswith("log") else predicted
    np.testing.assert_allclose(predicted, model["predicted"], rtol=1e-8)


def test_diagnostics(sales):
    result = cp.hedonic(sales, R["checks"]["formula"], se="classical")
    assert result.diagnostics["ncv_p"] == pytest.approx(R["checks"]["ncv_p"], rel=1e-7, abs=0)
    assert result.diagnostics["spread_power"] == pytest.approx(R["checks"]["power"], rel=1e-8)
    assert result.tests["vif"].to_list() == pytest.approx(R["checks"]["vif"], rel=1e-8)
    assert result.tests["F"].to_list() == pytest.approx(R["checks"]["f"], rel=1e-8)


def test_selection_by_aic(sales):
    result = cp.hedonic(sales, R["selection"]["formula"], select="aic")
    found, expected = (
        {frozenset(t.split(":")) for t in x}
        for x in (result.tests["term"], R["selection"]["terms"])
    )
    assert found == expected
    assert result.aic == pytest.approx(R["selection"]["aic"], rel=1e-8)


@pytest.mark.parametrize(
    "model", R["gams"], ids=lambda model: f"{model['method']} {model['formula']}"
)
def test_additive_models(sales, model):
    """A random effect is the same model as mgcv's, so only the optimisers' tolerances differ.

    A spline's basis comes from fewer knots than mgcv's, so its fit is held to an eighth of the
    residual standard deviation (0.2), about the size of the fitted values' own standard errors.
    """
    is_reml, is_exact = model["method"] == "REML", "'re'" in model["formula"]
    result = cp.hedonic(sales, model["formula"], smoothing="reml" if is_reml else "gcv")
    gap = np.sqrt(np.mean((result.fitted[::20] - model["fitted"]) ** 2))
    assert gap < (1e-4 if is_exact else 0.025)
    assert result.fit.estimates.parameters == pytest.approx(
        model["edf"], abs=0.05 if is_exact else 1
    )
    if not is_reml:
        assert result.gcv == pytest.approx(model["score"], rel=1e-6 if is_exact else 0.01)
    elif is_exact:
        assert result.to_dict()["reml"] == pytest.approx(model["score"], abs=1e-3)


@pytest.mark.parametrize(("se", "kind"), [("classical", "classical"), ("cluster", "sandwich")])
def test_em_matches_lavaan(se, kind):
    holed = AMES.select(
        price="Sale_Price",
        area=pl.when(ROW % 4 > 0).then("Gr_Liv_Area"),
        built=pl.when((ROW % 3 > 0) | (pl.col("Garage_Cars") >= 3)).then(
            pl.col("Year_Built") / 100
        ),
        cars="Garage_Cars",
        sale=ROW,
    )
    errors = {"cluster": "sale"} if se == "cluster" else {"se": se}
    table = cp.hedonic(holed, "log(price) ~ log(area) + built + cars", **errors).tidy()[1:]
    # lavaan's sandwich has no small-sample correction.
    errors = table["std_error"] * (1 if se == "classical" else np.sqrt(1 - 4 / 2930))
    assert table["estimate"].to_list() == pytest.approx(
        [row["est"] for row in R["em"][kind]], abs=1e-4
    )
    assert errors.to_list() == pytest.approx([row["se"] for row in R["em"][kind]], rel=1e-4)
