"""Numbers that a whole kind of home lacks, and levels that only one sale has."""

import numpy as np
import polars as pl
import pytest
from markets import shared, simulate

import comparand as cp
from comparand.stats import em


@pytest.fixture(scope="module")
def sales():
    sales = simulate(1500, years=1)
    land = np.exp(np.random.default_rng(5).normal(6, 0.4, len(sales)))
    land = pl.when(pl.col("kind") != "terrace").then(pl.Series(land))
    price = pl.col("price") * (land / 400).pow(0.2).fill_null(1)
    return sales.with_columns(land=land, price=price).drop("truth")


def coefficient(study, term):
    return study.to_dict()["coefficients"][term]


def test_a_number_that_one_kind_never_has_is_not_filled_in(sales):
    study = cp.hedonic(sales, "log(price) ~ log(area) + age + kind + district + log(land)")
    assert "A blank land goes with kind terrace" in repr(study)
    assert coefficient(study, "log(land)")["estimate"] == pytest.approx(0.2, abs=0.025)
    terraces = sales.filter(kind="terrace").with_columns(kind=pl.lit("TERRACE"))
    ratios = study.predict(terraces.drop("price"))["value"] / terraces["price"]
    assert ratios.null_count() == 0
    assert ratios.median() == pytest.approx(1, abs=0.03)


def test_it_is_a_gap_while_the_kind_is_not_in_the_model(sales):
    assert "goes with" not in repr(cp.hedonic(sales, "log(price) ~ log(area) + log(land)"))


def test_a_level_with_one_sale_is_as_uncertain_with_gaps_as_without(sales):
    row = pl.int_range(pl.len())
    odd = sales.with_columns(kind=pl.when(row == 1).then(pl.lit("windmill")).otherwise("kind"))
    gappy = odd.with_columns(pl.when(row % 10 > 0).then("age"))
    formula = "log(price) ~ log(area) + age + kind"
    errors = [
        coefficient(cp.hedonic(t, formula), "kind[T.windmill]")["std_error"] for t in (odd, gappy)
    ]
    assert errors[1] == pytest.approx(errors[0], rel=0.05)


def test_the_automatic_formula_sheds_what_em_cannot_fit(sales, monkeypatch):
    monkeypatch.setattr(em, "MOST_STEPS", 3)
    gappy = sales.with_columns(pl.when(pl.int_range(pl.len()) % 4 > 0).then("age"))
    assert "age, as EM could not work through its gaps" in " ".join(repr(cp.hedonic(gappy)).split())
    with pytest.raises(cp.ComparandError, match="did not converge"):
        cp.hedonic(gappy, "log(price) ~ age")


def test_new_york_where_flats_have_no_areas():
    study = cp.hedonic(shared("exports/nyc_bronx_rolling_sales.xlsx"))
    assert 0.1 < coefficient(study, "log(`GROSS SQUARE FEET`)")["estimate"] < 0.6


def test_without_gaps_ems_robust_errors_are_those_of_least_squares(sales):
    formula, few = "log(price) ~ log(area) + age + district", sales.head(120)
    plain = cp.hedonic(few, formula)
    sigma = (plain.fit.estimates.rss / (plain.n - plain.fit.estimates.parameters)) ** 0.5
    by_em = cp.hedonic(few, formula, sigma=sigma)
    np.testing.assert_allclose(by_em.tidy()["std_error"], plain.tidy()["std_error"], rtol=1e-6)
