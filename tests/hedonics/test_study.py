import formulaic
import numpy as np
import polars as pl
import pytest
from markets import shared, simulate

import comparand as cp

TABLE = simulate(1500).drop("truth")
SALES = cp.read_sales(TABLE)


@pytest.mark.parametrize(
    "formula",
    [
        "log(price) ~ log(area) * kind + I(age**2)",
        "price ~ C(kind, contr.treatment(base='terrace')) + np.sqrt(area)",
        "price ~ 0 + kind + area:kind",
    ],
)
def test_terms_are_named_and_coded_as_formulaic_does(formula):
    y, x = formulaic.model_matrix(formula, TABLE.to_pandas())
    expected = dict(
        zip(x.columns, np.linalg.lstsq(x.to_numpy(float), y.to_numpy()[:, 0])[0], strict=True)
    )
    assert dict(
        cp.hedonic(SALES, formula).tidy().select("term", "estimate").rows()
    ) == pytest.approx(expected)


def test_with_no_formula_it_finds_the_true_form_and_effects():
    result = cp.hedonic(SALES)
    effects = {row["term"]: row for row in result.tidy().to_dicts()}
    assert result.forms.sort(result.forms.columns[1])["form"][0] == "log-log"
    assert effects["log(area)"]["estimate"] == pytest.approx(
        0.8, abs=3 * effects["log(area)"]["std_error"]
    )
    assert effects["kind[T.terrace]"]["percent"] == pytest.approx(100 * np.expm1(-0.12), abs=1.5)
    assert "distance_to_centre" in result.formula
    assert result.importance["variable"][0] == "area"
    assert result.importance["percent"].sum() == pytest.approx(100)


def test_a_spatial_surface_removes_the_residuals_autocorrelation():
    base = "log(price) ~ log(area) + age + kind + date"
    flat, surface = (cp.hedonic(SALES, base + extra) for extra in ("", " + s(longitude, latitude)"))
    assert flat.diagnostics["morans_i"] > 0.6
    assert abs(surface.diagnostics["morans_i"]) < 0.08
    np.testing.assert_allclose(np.log(surface.predict(TABLE)["value"]), surface.fitted, atol=1e-4)


def test_a_smooth_shrinks_to_few_values_and_a_useless_one_is_not_significant():
    table = TABLE.with_columns(noise=np.random.default_rng(3).random(1500), flag=pl.col("age") % 2)
    smooths = cp.hedonic(
        table, "log(price) ~ s(area) + s(noise) + s(bedrooms) + s(flag)", smoothing="reml"
    ).smooths
    assert smooths["p_value"][0] < 1e-10 < 0.05 < smooths["p_value"][1]
    assert smooths["edf"][3] == pytest.approx(1)


def test_selection_by_f_tests_keeps_what_matters_as_blocks():
    noise = {f"n{k}": np.random.default_rng(k).random(1500) for k in range(10, 14)}
    formula = "log(price) ~ log(area) + age + kind + district + n10 + n11 + n12 + n13"
    result = cp.hedonic(TABLE.with_columns(**noise), formula, select="p", se="classical")
    assert {"log(area)", "age", "kind", "district"} <= set(result.tests["term"])
    assert len(result.tests) < 8
    assert result.tests["p_value"].max() < 0.15
    assert any("p-values ignore" in line for line in result.assumptions)


def test_an_unseen_category_is_never_priced_as_the_baseline():
    homes = TABLE.head(3).with_columns(kind=pl.Series(["igloo", "HOUSE", None]))
    predicted = cp.hedonic(SALES, "log(price) ~ log(area) + kind").predict(homes)
    assert predicted["note"].to_list() == ["no sale has kind igloo", None, "no kind"]
    assert predicted["value"].is_null().to_list() == [True, False, True]
    assert predicted["mean"][1] > predicted["value"][1]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (
            "price ~ area + age + I(area + 2 * age)",
            r"I\(area \+ 2 \* age\) is collinear with area and age",
        ),
        ("price ~ aera", "Did you mean 'area'"),
        ("price ~ log(age)", r"cannot be computed .* age is 0"),
        ("price ~ log(kind)", "needs numbers"),
        ("price ~ parcel_id + area", "but only 1,500 rows"),
        ("price ~ C(kind, base='hut')", "no sale has that level"),
        ("price area", "cannot be read"),
        ("price ~ s(area):kind", "cannot be in an interaction"),
        ("price ~ {open(area)}", "cannot use 'open'"),
        ("price ~ I(area.__class__)", "cannot use"),
    ],
)
def test_bad_formulas_are_explained(formula, message):
    with pytest.raises(cp.ComparandError, match=message):
        cp.hedonic(SALES, formula)


def test_latex_keeps_text_as_text(tmp_path):
    cp.hedonic(
        TABLE.with_columns(pl.col("kind").replace("terrace", r"x\input{a}&")), "price ~ kind"
    ).save(tmp_path / "t.tex")
    assert r"x\textbackslash{}input\{a\}\&" in (tmp_path / "t.tex").read_text()


def test_the_beijing_paper():
    sales = cp.read_sales(shared("studies/beijing_paper.csv"))
    terms = "district + school + subway + floor + bedrooms + halls + area + distance"
    log, linear = (
        cp.hedonic(sales, f"{y} ~ {terms}").to_dict() for y in ("log(unit_price)", "unit_price")
    )
    names = [
        "district[T.xicheng]",
        "school",
        "subway",
        "floor[T.low]",
        "bedrooms",
        "halls",
        "distance",
    ]
    expected = [0.2939846, 0.1715152, 0.0969904, 0.0336720, 0.0068114, 0.0815952, -0.0154932]
    assert [log["coefficients"][name]["estimate"] for name in names] == pytest.approx(
        expected, abs=1e-7
    )
    assert log["r2"] == pytest.approx(0.6477758, abs=1e-7)
    for found, shares in (
        (linear, [53.579, 21.157, 19.938, 3.948]),
        (log, [54.718, 18.471, 20.668, 4.849]),
    ):
        assert [
            found["importance"][n] for n in ("district", "school", "distance", "subway")
        ] == pytest.approx(shares, abs=1e-3)
    assert log["diagnostics"]["ncv_p"] == pytest.approx(0.000709, abs=1e-6)
    assert log["diagnostics"]["spread_power"] == pytest.approx(0.9458, abs=1e-4)
    smooth = (
        "unit_price ~ district+school+subway+floor + s(bedrooms) + s(halls) + s(area) + s(distance)"
    )
    assert 1.7405 < cp.hedonic(sales, smooth).gcv < 1.7451
