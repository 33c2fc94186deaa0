"""Sales, parcels and buildings in separate tables read as one table of homes does."""

import polars as pl
import pytest
from markets import simulate
from polars.testing import assert_frame_equal

import comparand as cp

ROW = pl.int_range(pl.len())
WHOLE = simulate(300).drop("truth", "district").unique("parcel_id", maintain_order=True)
WHOLE = WHOLE.with_columns(pl.col("area").round() * 4, parcel_id=pl.format("012-{}", 1000 + ROW))
SALES = WHOLE.select("parcel_id", "sale_date", "price")
PARCELS = WHOLE.select("latitude", "longitude", PIN=12_000 * 10 + 1000 + ROW).reverse()
MAIN = WHOLE.select("parcel_id", "area", "bedrooms", "age", "kind", card=1)
SMALLER = MAIN.head(40).with_columns(pl.col("area") / 4, bedrooms=1, age=99, card=2)
BUILDINGS = pl.concat(
    [
        SMALLER,
        MAIN.with_columns(
            pl.col("area") * pl.when(ROW < 40).then(0.75).otherwise(1),
            pl.col("bedrooms") - (ROW < 40),
        ),
    ],
    how="vertical_relaxed",
)


def assert_whole(sales):
    clean = cp.read_sales(WHOLE)
    assert_frame_equal(sales.facts, clean.facts)
    assert_frame_equal(sales.attributes, clean.attributes, check_column_order=False)


def test_ids_are_found_however_they_are_written_and_buildings_are_summed():
    sales = cp.read_sales(SALES, join=[PARCELS, BUILDINGS])
    assert_whole(sales)
    assert "40 parcels are summed" in " ".join(sales.notices)
    assert_whole(cp.read_sales(SALES, join=[PARCELS, BUILDINGS], recipe=sales.recipe))
    assert_whole(cp.read_sales(SALES, join=[PARCELS, BUILDINGS.drop("card")]))


def test_an_id_in_two_halves():
    halves = {"Major": 500 + ROW // 3, "Minor": ROW % 3}
    table = WHOLE.drop(SALES.columns).with_columns(**halves).reverse()
    for options in ({}, {"join_on": "major,minor"}):
        sales = cp.read_sales(SALES.with_columns(**halves), join=table, **options)
        assert sales.facts["area"].equals(WHOLE["area"])
    sales = cp.read_sales(SALES.drop("parcel_id").with_columns(**halves), join=table)
    assert (sales.roles.id, sales.facts["id"][1]) == ("Major,Minor", "500, 1")
    assert "Minor" not in sales.layout.features
    assert cp.fit(sales).value(table)["id"][-1] == "500, 0"
    with pytest.raises(cp.ComparandError, match="'Minor' tells apart"):
        cp.read_sales(SALES.with_columns(**halves), join=table, join_on="major")


def test_a_parcel_with_no_building_gets_no_value():
    model = cp.fit(SALES, join=[PARCELS, BUILDINGS])
    values = model.value(PARCELS.reverse(), join=MAIN[5:])
    assert values["value"].is_null().arg_true().to_list() == list(range(5))
    assert "no building" in values["note"][0] and "lacks 5 rows" in values.notices[0]
    with pytest.raises(cp.ComparandError, match="made with another table"):
        cp.read_sales(SALES, recipe=model.recipe)


def test_ids_that_differ_only_in_where_they_are_split_are_two_parcels():
    ids = pl.Series(
        "parcel_id",
        [f"{i // 2}-1{i // 2}" if i % 2 else f"{i // 2}1-{i // 2}" for i in range(2, 62)],
    )
    sales = cp.read_sales(SALES.head(60).with_columns(ids), join=MAIN.head(60).with_columns(ids))
    assert sales.facts["area"].equals(MAIN["area"].head(60))


def test_a_parcels_years_are_not_summed_as_buildings():
    years = pl.concat(
        [MAIN.with_columns(pl.col("area") / 2, tax_year=2021), MAIN.with_columns(tax_year=2022)]
    )
    assert_whole(cp.read_sales(SALES, join=[PARCELS, years.drop("card")]))


def test_a_parcels_last_sale_is_not_this_sale():
    parcels = MAIN.with_columns(price=1_000_000, sale_price=2_000_000)
    sales = cp.read_sales(SALES.with_columns(pl.when(ROW > 0).then("price")), join=parcels)
    assert sales.facts["price"].equals(WHOLE["price"][1:].cast(pl.Float64))


def test_a_row_that_the_table_lacks_is_kept_and_counted():
    sales = cp.read_sales(SALES, join=MAIN[10:])
    assert (len(sales), sales.facts["area"].null_count()) == (len(SALES), 10)
    assert "lacks 10 rows" in sales.notices[0]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (MAIN.with_columns(parcel_id=pl.format("z{}", ROW)), {}, "no ids in common"),
        (
            MAIN.with_columns(parcel_id=pl.format("z{}", ROW)),
            {"join_on": "parcel_id"},
            "'012-1000' and 'z0'",
        ),
        (MAIN, {"join_on": "pin"}, "do not both have"),
        (MAIN.with_columns(pl.col("parcel_id").first()), {"join_on": "parcel_id"}, "too many"),
        (BUILDINGS.select("parcel_id", "age"), {}, "several rows for the id"),
    ],
)
def test_a_join_that_cannot_be_right_is_refused(table, options, message):
    with pytest.raises(cp.ComparandError, match=message):
        cp.read_sales(SALES, join=table, **options)


def test_the_assessors_whole_job(tmp_path):
    for name, table in {"sales": SALES[:200], "parcels": PARCELS, "buildings": BUILDINGS}.items():
        table.write_csv(tmp_path / f"{name}.csv")
    sales, parcels, buildings = (
        tmp_path / f"{name}.csv" for name in ("sales", "parcels", "buildings")
    )
    values = cp.appraise(sales, parcels, join=[parcels, buildings], quick=True).values["value"]
    expected = cp.appraise(
        WHOLE[:200], WHOLE.drop("price", "sale_date").reverse(), quick=True
    ).values["value"]
    assert (values / expected - 1).abs().max() < 0.03
