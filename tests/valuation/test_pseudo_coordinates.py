"""Standing in for the map when the sales have no coordinates."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import coverage, error, simulate, unsold, width

import comparand as cp
from comparand.valuation.inputs.pseudo_coordinates import PseudoCoordinates


def by_block(count, seed, first_id):
    """Blocks are numbered along each row of districts, and most have only a sale or two."""
    homes = simulate(count, seed, first_id)
    east, north = (pl.col("longitude") - 11) * 74.4 + 5, (pl.col("latitude") - 48) * 111.2 + 5
    block = (north // 1 * 200 + east // 0.1).cast(pl.Int32)
    town = pl.lit(pl.Series(list("qwertyuiopa"))).gather((north // 1).cast(pl.Int32).clip(0, 10))
    return homes.with_columns(block=block, town=town).drop("latitude", "longitude", "district")


@pytest.fixture(scope="module")
def mapless():
    return cp.fit(by_block(1500, 0, 1000).drop("truth"))


def test_a_block_with_no_sale_is_valued_from_the_blocks_numbered_beside_it(mapless):
    homes = by_block(1500, 1, 10**6)
    homes = homes.filter(~pl.col("block").is_in(by_block(1500, 0, 1000)["block"].implode()))
    assert mapless.fitted.encoder.pseudo_coordinates.names == ("town", "block")
    # Place alone moves these prices by 10% on average.
    assert error(mapless.value(unsold(homes), own_dates=True), homes["truth"]) < 0.04


@pytest.mark.parametrize("lost", [["block"], ["block", "town"]])
def test_a_home_with_no_block_gets_an_honest_range(mapless, lost):
    homes = by_block(600, 1, 10**6)
    known, values = (mapless.value(unsold(homes).drop(gone), own_dates=True) for gone in ([], lost))
    assert width(values) > 1.3 * width(known)
    assert coverage(values, homes["price"]) > 0.83
    assert (values["value"] / homes["truth"]).median() == pytest.approx(1, abs=0.04)


@given(st.lists(st.integers(0, 99_999), min_size=5, max_size=30, unique=True))
def test_numbered_labels_are_in_numeric_order_whatever_their_case(numbers):
    labels = pl.Series("street", [f"Block {number}" for number in numbers])
    route = PseudoCoordinates.fit(labels.to_frame(), ["street"], None)
    places = route.positions(labels.str.to_uppercase().to_frame())[:, 0]
    assert np.argsort(places).tolist() == np.argsort(numbers).tolist()


def test_a_new_name_has_no_place():
    route = PseudoCoordinates.fit(
        pl.DataFrame({"town": ["Ash", "Elm", "Fir", "Oak", None]}), ["town"], None
    )
    places = route.positions(pl.DataFrame({"town": ["Elm", "Elder", None]}))
    assert np.isnan(places).all(axis=1).tolist() == [False, True, True]
