"""Not known is not the same as rare: a home is worth what homes with its known facts sell for."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import changes, coverage, error, unsold, width
from polars.testing import assert_frame_equal

import comparand as cp

DATED = {"as_of_column": "sale_date"}
FEW = [
    ("sqft_living", "latitude", "longitude"),
    ("sqft_living", "district"),
    ("bedrooms", "bathrooms", "latitude", "longitude"),
    ("sqft_living", "grade", "roof"),
]


@pytest.fixture(scope="module", params=FEW, ids=" ".join)
def specialist(request, sales, homes):
    """Some columns, and the values of a model that was fitted on them alone."""
    known = [*request.param, "sale_date"]
    model = cp.fit(sales.select("price", *known))
    return known, model.value(homes.select(known), **DATED)


def test_few_facts_do_as_well_as_a_model_of_those_facts(door, model, homes, specialist):
    known, ideal = specialist
    values = door.value(model, homes.select(known), **DATED)
    assert error(values, homes["price"]) < 1.06 * error(ideal, homes["price"])
    assert abs(np.median(changes(values, ideal))) < 0.2 * error(ideal, homes["price"])
    assert 0.86 < coverage(values, homes["price"]) < 0.94


@pytest.mark.parametrize("name", ["roof", "grade", "sqft_lot", "waterfront"])
def test_a_blank_that_no_sale_has_is_averaged_over(door, model, homes, name):
    complete = door.value(model, unsold(homes))
    blank = door.value(model, unsold(homes).with_columns(pl.lit(None).alias(name)))
    assert abs(np.mean(changes(blank, complete))) < 0.012
    assert width(blank) > width(complete)
    assert blank["value"].equals(door.value(model, unsold(homes).drop(name))["value"])
    assert blank["note"].str.contains(f"{name} not given").all()


def test_a_blank_that_the_sales_have_is_a_level_only_where_the_column_is(door, model, homes):
    without = unsold(homes).filter(pl.col("alley").is_null())
    blank, absent = (door.value(model, table) for table in (without, without.drop("alley")))
    # A fifth of the homes have an alley, which takes off 10%.
    assert np.mean(changes(absent, blank)) == pytest.approx(-0.02, abs=0.012)
    assert blank["note"].is_null().all()


@pytest.fixture(scope="module")
def lotless_terraces(sales):
    return cp.fit(sales.with_columns(pl.when(pl.col("kind") != "terrace").then("sqft_lot")))


def test_a_blank_is_a_level_only_for_the_kinds_of_home_that_have_it(door, lotless_terraces, homes):
    def valued(kind, lot):
        some = unsold(homes).filter(kind=kind).head(4).drop("sqft_lot")
        return door.value(lotless_terraces, some.with_columns(**lot))

    blank = {"sqft_lot": None}
    assert valued("house", blank).equals(valued("house", {}))
    assert set(valued("terrace", blank)["note"]) == {"sqft_lot not given, as in some sales"}
    for unusable in (-1, 99_999_999, pl.lit("50x120")):
        found = valued("terrace", {"sqft_lot": unusable})
        assert found["value"].equals(valued("terrace", {})["value"])


def test_no_lot_is_made_up_for_a_kind_that_has_none(lotless_terraces, homes):
    terraces = unsold(homes).filter(kind="terrace").with_columns(sqft_lot=None)
    grid = lotless_terraces.explain(terraces).comparables
    alike = grid.filter(pl.col("adjustments").struct.field("kind") == 1)
    assert set(alike["adjustments"].struct.field("sqft_lot")) == {1}


def test_an_unseen_label_is_not_known(door, model, homes):
    some = unsold(homes).head(100)
    unseen = door.value(model, some.with_columns(roof=pl.lit("glass")))
    assert unseen["value"].equals(door.value(model, some.drop("roof"))["value"])
    assert set(unseen["note"]) == {"no sale has roof glass"}


def test_known_facts_tell_of_the_unknown(door, model, homes):
    """Larger homes have higher grades, so size counts for more when the grade is not given."""
    ungraded = door.value(model, unsold(homes).drop("grade"), **DATED)
    misses = np.log(ungraded["value"] / homes["truth"])
    assert abs(np.polyfit(np.log(homes["sqft_living"]), misses, 1)[0]) < 0.04  # Else -0.14.


def test_a_key_left_out_of_one_record_is_not_known(model, homes):
    records = unsold(homes).filter(pl.col("alley").is_null()).head(3).to_dicts()
    del records[1]["alley"]
    records[2]["SqFt Living"] = records[2].pop("sqft_living")
    together = model.value(records)["value"].to_list()
    assert together == [model.value([record])["value"][0] for record in records]
    assert together[1] != model.value([records[1] | {"alley": None}])["value"][0]


@given(seed=st.integers(0, 999), share=st.floats(0.1, 0.9))
def test_any_gaps_give_one_answer_alone_in_company_and_in_the_grid(model, homes, seed, share):
    random, some = np.random.default_rng(seed), unsold(homes)[seed : seed + 4]
    gappy = some.with_columns(
        pl.when(pl.Series(random.random(len(some)) > share)).then(name)
        for name in some.drop("parcel_id", "bedrooms").columns
    )
    alone = model.value(gappy[0]).table
    assert_frame_equal(alone, model.value(gappy).table[0], check_exact=True)
    grid = model.explain(gappy)
    assert grid.low < grid.value == alone["value"][0] < grid.high
    assert grid.base * grid.steps["factor"].product() == pytest.approx(grid.value, rel=1e-10)
