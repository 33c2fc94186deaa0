"""Addresses and parcel numbers as location, in markets whose truth is known."""

import numpy as np
import polars as pl
import pytest
from markets import changes, coverage, error, simulate, towns, unsold, width
from polars.testing import assert_frame_equal

import comparand as cp

PARTS = ["truth", "town", "street", "number"]
ADDRESS = pl.col("address")


@pytest.fixture(scope="module")
def sales():
    return towns(2500).drop(PARTS)


@pytest.fixture(scope="module")
def model(sales):
    return cp.fit(sales)


@pytest.fixture(scope="module")
def homes():
    return towns(600, 1)


def valued(model, homes, **options):
    return model.value(homes.drop("price", *PARTS, strict=False), own_dates=True, **options)


def test_the_town_street_and_floor_are_all_found(model, homes):
    # Streets alone differ by 12% on average, and floors by 7%.
    values = valued(model, homes)
    assert error(values, homes["truth"]) < 0.03
    assert 0.86 < coverage(values, homes["price"]) < 0.95
    low, high = (
        valued(
            model,
            homes.filter(ADDRESS.str.contains("Apt")).with_columns(
                ADDRESS.str.replace(r"Apt \d+", unit)
            ),
        )
        for unit in ("Apt 301", "Apt 1301")
    )
    assert np.median(changes(high, low)) == pytest.approx(0.15, abs=0.02)


@pytest.mark.parametrize("kind", [" Rd.", ""])
def test_another_spelling_is_the_same_address(model, homes, kind):
    retyped = ADDRESS.str.replace(" Road", kind).str.replace("Apt", "Unit").str.to_uppercase()
    assert_frame_equal(valued(model, homes.with_columns(retyped)).table, valued(model, homes).table)


def test_a_row_is_valued_alone_as_among_others(model, homes):
    together = valued(model, homes).table.drop("row")
    for row in (0, 7, 311):
        assert_frame_equal(valued(model, homes[row]).table.drop("row"), together[row])


def test_a_new_street_takes_after_its_town(model, homes):
    moved = homes.with_columns(ADDRESS.str.replace(r" \w+ Road", " Newly Built Road"))
    values = valued(model, moved)
    assert values["note"].is_null().all()
    assert error(values, homes["truth"]) < 0.15
    assert width(values) > 1.5 * width(valued(model, homes))
    # These sales have no street of one sale, from which the range could be calibrated.
    assert coverage(values, homes["price"]) > 0.7


@pytest.mark.parametrize(
    ("address", "note"), [(None, "address not given"), ("9 Far Lane, Elsewhere", "in no place")]
)
def test_a_home_that_cannot_be_placed_says_so_and_gets_a_wide_range(model, homes, address, note):
    values = valued(model, homes.with_columns(address=pl.lit(address, pl.String)))
    assert values["note"].str.contains(note).all()
    assert width(values) > 2.5 * width(valued(model, homes))
    assert coverage(values, homes["price"]) > 0.75


def test_an_unknown_address_alone_gets_no_value(model, homes):
    values = model.value([{"address": "9 Far Road, Elsewhere"}, {"address": homes["address"][0]}])
    assert values["value"].is_null().to_list() == [True, False]


def test_a_sales_own_address_does_not_give_away_its_price(sales, model):
    """Not even through its resale, or through its share of its street's effect."""
    chosen = pl.int_range(pl.len()) % 50 == 0
    dear = sales.with_columns(pl.col("price") * (1 + 0.2 * chosen))
    resold = dear.filter(chosen).with_columns(
        pl.col("sale_date") + pl.duration(days=9), ADDRESS.str.replace("Road", "Rd")
    )
    rows, other = sales.filter(chosen), cp.fit(pl.concat([dear, resold]))
    # With neither price nor area, only the address says which home it is.
    for homes in (rows, rows.select("address", "sale_date")):
        before, after = (m.value(homes, own_dates=True) for m in (model, other))
        assert abs(np.mean(changes(after, before))) < 0.015
        assert not after["note"].str.contains("own sale").any()
    assert model.accuracy.mdape > 0.9 * 100 * 0.6745 * 0.06


def test_a_sold_home_is_found_by_its_address(model, sales):
    home = sales[3].select(ADDRESS.str.to_lowercase(), "area")
    assert "own sale" in model.value(home)["note"][0]
    grid = model.explain(home, own_sales=True)
    assert grid.comparables.filter("own")["address"].to_list() == [sales["address"][3]]
    assert grid.base * grid.steps["factor"].product() == pytest.approx(grid.value)
    assert sales["address"][3] in str(grid)


def test_flats_that_share_an_address_are_not_one_home():
    flats = towns(600).with_columns(address=pl.format("1 {} Road, {}", "street", "town"))
    assert len(set(cp.fit(flats.drop(PARTS)).fitted.parcel_index.parcels)) == len(flats)


def test_the_town_may_be_a_column_in_the_sales_and_part_of_the_address_in_the_homes(homes):
    def apart(table):
        return table.with_columns(ADDRESS.str.replace(r", \w+$", ""), suburb="town").drop(PARTS)

    model = cp.fit(apart(towns(2500)))
    given = valued(model, apart(homes))
    assert error(given, homes["truth"]) < 0.03
    np.testing.assert_allclose(valued(model, homes)["value"], given["value"])
    australian = homes.with_columns(ADDRESS + " VIC 3186")
    np.testing.assert_allclose(valued(model, australian)["value"], given["value"])
    # Every town has that street, so it cannot say which.
    assert valued(model, apart(homes).drop("suburb"))["note"].str.contains("no place").mean() > 0.9


def on_streets(homes):
    """Streets run east, every 250 metres, and are numbered along their length."""
    street = ((pl.col("latitude") - 47.9) * 445).cast(pl.Int32)
    number = ((pl.col("longitude") - 10.9) * 3720).cast(pl.Int32)
    return homes.with_columns(address=pl.format("{} West {}th Street", number, street))


def test_an_address_stands_in_for_coordinates_and_the_district():
    model, homes = (
        cp.fit(on_streets(simulate(2500)).drop("truth")),
        on_streets(simulate(500, 1, 10**6)),
    )
    lost = unsold(homes).drop("latitude", "longitude", "district")
    values = model.value(lost, own_dates=True)
    assert error(values, homes["truth"]) < 0.05
    assert error(model.value(lost.drop("address"), own_dates=True), homes["truth"]) > 0.07
    assert values["note"].str.contains("taken to be in district D").mean() > 0.9


@pytest.mark.parametrize(("by_place", "worst"), [(True, 0.05), (False, 0.14)])
def test_parcel_numbers_are_a_place_only_where_they_follow_the_map(by_place, worst):
    def numbered(homes, offset):
        sheet = ((pl.col("latitude") - 47.9) * 111).cast(pl.Int32)
        lot = (
            ((pl.col("longitude") - 10.9) * 7440).cast(pl.Int32)
            if by_place
            else pl.col("sale_date").rank("ordinal")
        )
        key = (sheet * by_place * 10**4 + lot) * 10**4 + pl.int_range(pl.len()) + offset
        ids = key.cast(pl.String).str.zfill(10)
        return homes.with_columns(parcel_id=ids).drop("latitude", "longitude", "district")

    model, homes = (
        cp.fit(numbered(simulate(2500), 0).drop("truth")),
        numbered(simulate(500, 1), 5000),
    )
    assert (model.fitted.deriver.parcel_numbers is not None) == by_place
    assert error(model.value(unsold(homes), own_dates=True), homes["truth"]) < worst


def test_a_wider_place_that_no_sale_names_is_passed_over_with_a_note(model, homes):
    values = valued(model, homes.with_columns(ADDRESS + ", Ruritania"))
    np.testing.assert_allclose(values["value"], valued(model, homes)["value"])
    assert values["note"].str.contains("names 'ruritania'").all()


def test_another_address_is_another_home_whatever_its_attributes(model, sales):
    others = sales.head(200).select("area", ADDRESS.str.replace(r"^\d+", "999"))
    assert not model.value(others, own_sales=True)["note"].str.contains("own sale").any()
