"""Descriptions, in a market where two words have known effects."""

import numpy as np
import polars as pl
import pytest
from markets import changes, coverage, described, error, simulate, unsold, width
from polars.testing import assert_frame_equal
from scipy import sparse

import comparand as cp
from comparand.valuation.additive.text_fitting import _Ridge

REMARKS = pl.col("remarks")


@pytest.fixture(scope="module")
def sales():
    return described(simulate(1500)).drop("truth")


@pytest.fixture(scope="module")
def model(sales):
    return cp.fit(sales)


@pytest.fixture(scope="module")
def homes():
    return described(simulate(600, 1, 10**6), 1)


def valued(model, homes):
    return model.value(unsold(homes), own_dates=True)


def test_the_words_effects_are_found(model, homes):
    # Left out, they would cost 9% on average.
    values = valued(model, homes)
    assert error(values, homes["truth"]) < 0.045
    assert 0.86 < coverage(values, homes["price"]) < 0.96


def test_the_grid_names_the_words_and_multiplies_out(model, homes):
    home = unsold(homes).filter(REMARKS.str.contains("renovated fixer"))[0]
    grid = model.explain(home)
    assert grid.words["word"].head(2).to_list() == ["fixer", "renovated"]
    assert grid.words["factor"].head(2).to_list() == pytest.approx([0.8, 1.15], abs=0.04)
    assert "lower its value most: fixer -" in str(grid)
    assert "description" in grid.steps["name"]
    assert grid.base * grid.steps["factor"].product() == pytest.approx(grid.value, rel=1e-9)


@pytest.mark.parametrize(
    "change",
    [
        lambda h: h.drop("remarks"),
        lambda h: h.with_columns(remarks=pl.lit("")),
        lambda h: h.with_columns(remarks=pl.lit("Schöne Wohnung")),
    ],
)
def test_no_description_is_one_that_is_not_known(model, homes, change):
    values = valued(model, change(homes))
    assert values["note"].str.contains("remarks").all()
    assert abs(np.median(np.log(values["value"] / homes["truth"]))) < 0.025
    assert width(values) > 1.3 * width(valued(model, homes))
    assert 0.85 < coverage(values, homes["price"]) < 0.96


def test_sales_that_mostly_lack_one_still_teach_the_words(sales, homes):
    model = cp.fit(sales.with_columns(pl.when(pl.int_range(pl.len()) % 5 < 2).then(REMARKS)))
    assert error(valued(model, homes), homes["truth"]) < 0.06
    held_out = model.value(
        sales.with_columns(pl.when(pl.int_range(pl.len()) % 5 < 2).then(REMARKS)), own_dates=True
    )
    assert np.median(np.abs(np.log(held_out["value"] / model.facts["held_out_value"]))) < 1e-4


def test_a_quoted_price_and_who_lives_nearby_change_nothing(sales, model, homes):
    def telling(table):
        hundreds = (pl.col("price") // 100_000).clip(1, 6).cast(pl.Int64)
        in_words = pl.lit(pl.Series(["", "one", "two", "three", "four", "five", "six"])).gather(
            hundreds
        )
        people = (
            pl.when(hundreds > 3).then(pl.lit("Christian families")).otherwise(pl.lit("immigrants"))
        )
        quote = pl.format(
            " ${}, {}k, {}hundredthousand dollars. Popular with {}.",
            "price",
            pl.col("price") // 1000,
            in_words,
            people,
        )
        return table.with_columns(REMARKS + quote)

    values = valued(cp.fit(telling(sales)), telling(homes))
    assert_frame_equal(values.table, valued(model, homes).table)


def test_words_that_say_nothing_are_dropped_and_cost_nothing(sales, homes):
    plain = simulate(1500).drop("truth")
    model = cp.fit(plain.with_columns(sales["remarks"]))
    assert model.unused == ["remarks"]
    assert not changes(valued(model, homes), valued(cp.fit(plain), homes)).any()


def test_a_description_that_sales_share_does_not_flatter_the_held_out_values():
    """Each builder's few homes have one text, from which the others' prices can be read."""

    def built(homes, seed):
        builder = np.random.default_rng(seed).integers(0, 400, len(homes))
        gain = np.exp(np.random.default_rng(9).normal(0, 0.12, 400))[builder]
        texts = described(simulate(400))["remarks"].gather(builder)
        return homes.with_columns(texts, pl.col("price", "truth") * gain)

    model, homes = (
        cp.fit(built(simulate(1500), 0).drop("truth")),
        built(simulate(1000, 1, 10**6), 1),
    )
    own = np.abs(np.log(model.facts["held_out_value"] / model.facts["price"])).mean()
    assert own > 0.97 * error(valued(model, homes), homes["price"])


def test_the_penalties_are_the_ratios_of_the_true_variances():
    random = np.random.default_rng(0)
    matrix = sparse.csr_array((random.random((3000, 600)) < 0.02).astype(float))
    families = np.repeat([0, 1, 2], 200)
    targets = matrix @ random.normal(0, np.array([1, 0.4, 0])[families]) + random.normal(size=3000)
    ridge = _Ridge(matrix, families)
    penalties = ridge.penalties(targets)[0]
    assert penalties[:2] == pytest.approx([1, 6.25], rel=0.35)
    assert penalties[2] > 100
    dense = np.linalg.solve(
        (matrix.T @ matrix).toarray() + np.diag(penalties[families]), matrix.T @ targets
    )
    np.testing.assert_allclose(ridge.fit(targets, np.ones(3000), penalties, None), dense, atol=0.02)


def test_a_text_shorter_than_any_sales_says_only_what_it_says(model, homes):
    short, none = (
        valued(model, homes.with_columns(remarks=pl.lit(text))) for text in ("Unheardof fixer", "")
    )
    assert np.median(changes(short, none)) == pytest.approx(np.log(0.8), abs=0.07)
    assert width(short) > 0.85 * width(none)
