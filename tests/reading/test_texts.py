"""Finding a home's address and description, and handing over their text."""

import tomllib

import polars as pl
import pytest
from markets import simulate
from polars.testing import assert_frame_equal

import comparand as cp
from comparand.options import HomesReading
from comparand.reading import as_homes, read_homes

ROW = pl.int_range(pl.len())
BASE = simulate(120).drop("truth")


def cycled(*labels):
    return pl.lit(pl.Series(labels)).gather(ROW % len(labels))


NUMBER = 12 + ROW * 7 % 400
STREET = cycled("Main", "Elm", "Oak", "Mill", "Park", "Lake", "Hill")
ADDRESS = pl.format("{} {} St", NUMBER, STREET)
REMARKS = pl.format("Bright home with a new kitchen and a deck, {} steps from the park", ROW)
WHOLE = BASE.with_columns(address=ADDRESS, remarks=REMARKS)
PARTS = BASE.with_columns(
    unit=pl.when(ROW % 3 == 0).then(pl.format("000{}", 4 + ROW % 5)),
    street_name=STREET,
    street_type=cycled("St", "Ave"),
    street_dir=cycled("N", None),
    house_number=NUMBER.cast(pl.Float64),
    house_suffix=cycled("A", None, None, None),
)
IN_ORDER = "house_number,house_suffix,street_dir,street_name,street_type,unit"


def homes_of(sales, rows, **options):
    return read_homes(rows, sales.layout, HomesReading(**options))


def test_the_facts_always_have_both():
    sales = cp.read_sales(BASE)
    for homes in (sales, sales.everyone, homes_of(sales, WHOLE)):
        assert homes.facts.schema["address"] == homes.facts.schema["description"] == pl.String
        assert not homes.has("address")
        assert not homes.has("description")
    assert not {"address", "description"} & sales.to_dict()["roles"].keys()


def test_both_are_roles_with_their_text_as_written_and_no_attributes():
    written = {0: "12 MAIN  st.", 1: "12 Main St", 2: " ", 3: "N/A"}
    sales = cp.read_sales(WHOLE.with_columns(address=ROW.replace_strict(written, default=ADDRESS)))
    assert sales.facts["address"][:4].to_list() == ["12 MAIN  st.", "12 Main St", None, None]
    assert sales.facts["description"].equals(WHOLE["remarks"])
    shown = sales.to_dict()
    assert (shown["roles"]["address"], shown["roles"]["description"]) == ("address", "remarks")
    assert shown["features"] == cp.read_sales(BASE).to_dict()["features"]
    assert not shown["ignored"]
    assert sales.columns()["use"][-2:].to_list() == ["address", "description"]


def test_parts_are_put_in_the_order_in_which_they_are_said():
    sales = cp.read_sales(PARTS.with_columns(postcode=cycled("02100", "02101")))
    assert sales.roles.address == IN_ORDER
    assert sales.layout.combined == {IN_ORDER: IN_ORDER.split(",")}
    assert sales.facts["address"][:2].to_list() == ["12A N Main St, Unit 4", "19 Elm Ave"]
    assert "postcode" in sales.layout.features


@pytest.mark.parametrize(
    ("columns", "first"),
    [
        ({"street": STREET}, "Main"),
        ({"block": NUMBER, "street_name": STREET}, "12 Main"),
        ({"No": ROW + 1, "street_name": STREET}, "Main"),
        (
            {"paon": NUMBER, "saon": cycled("FLAT 2", None, None), "street": STREET},
            "12 Main, FLAT 2",
        ),
        ({"ADDRESS": ADDRESS, "APARTMENT NUMBER": cycled("4B", None, None)}, "12 Main St, Unit 4B"),
        ({"address": ADDRESS + ", 4B", "apt": cycled("4B", None, None)}, "12 Main St, 4B"),
        ({"address": ADDRESS, "house number": NUMBER, "street": STREET}, "12 Main St"),
        ({"address": ADDRESS, "unit": pl.lit("m2")}, "12 Main St"),
        ({"No voie": NUMBER, "Type de voie": cycled("RUE", "AV"), "Voie": STREET}, "12 RUE Main"),
        ({"Straße": STREET + "weg", "Hausnummer": NUMBER}, "12 Mainweg"),
        ({"번지": NUMBER + 1, "도로명": pl.format("개포로 {}", NUMBER)}, "개포로 12"),
        ({"c1": ADDRESS}, "12 Main St"),
        ({"location": ADDRESS}, "12 Main St"),
        ({"c1": pl.format("AB-{}", ROW)}, None),
        ({"street": cycled("Paved", "Gravel")}, None),
        ({"building": pl.format("{} Main St", ROW % 9)}, None),
        ({"house number": NUMBER}, None),
        ({"address": pl.format("https://example.com/{}", ROW)}, None),
        ({"Owner Address": ADDRESS, "mailing_street": ADDRESS, "Office Address": ADDRESS}, None),
    ],
)
def test_what_is_an_address(columns, first):
    assert cp.read_sales(BASE.with_columns(**columns)).facts["address"][0] == first


@pytest.mark.parametrize(
    ("header", "cells", "is_one"),
    [
        ("PublicRemarks", REMARKS, True),
        ("Objektbeschreibung", REMARKS, True),
        ("房源描述", pl.format("南北通透，采光好，精装修，距地铁{}米", ROW), True),
        ("title", pl.format("Sunny flat with {} windows", ROW), True),
        ("c2", REMARKS, True),
        ("c2", pl.format("batch {} checked", ROW), False),
        ("description", cycled("Two storey brick house", "One storey frame house"), False),
        ("description", pl.format("LOT {} BLK 2 OAK HILLS SECOND ADDITION", ROW), False),
        ("description", pl.format("https://example.com/a-new-home-by-the-park/{}", ROW), False),
        ("remarks", pl.format("Foreclosure, as the deed on page {} of the book shows", ROW), False),
        ("Legal Description", REMARKS, False),
        ("Private Remarks", REMARKS, False),
        ("Agent Remarks", REMARKS, False),
        ("Sale Remarks", REMARKS, False),
    ],
)
def test_what_is_a_description(header, cells, is_one):
    sales = cp.read_sales(BASE.with_columns(cells.alias(header)))
    assert sales.roles.description == (header if is_one else None)
    assert sales.roles.address is None


def test_a_title_and_remarks_are_joined():
    table = WHOLE.with_columns(title=pl.when(ROW > 0).then(pl.format("Sunny flat no {}", ROW)))
    texts = cp.read_sales(table).facts["description"]
    assert texts[:2].to_list() == [WHOLE["remarks"][0], WHOLE["remarks"][1] + "\nSunny flat no 1"]
    assert cp.read_sales(table, ignore="title").roles.description == "remarks"


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (WHOLE, {}),
        (PARTS, {}),
        (PARTS.rename({"street_name": "street, name"}), {}),
        (PARTS, {"ignore": "unit"}),
        (WHOLE, {"keep": "address"}),
        (WHOLE, {"id": "address"}),
        (WHOLE, {"id": "address", "ignore": "address"}),
        (WHOLE, {"ignore": "address", "description": ""}),
        (PARTS, {"recipe": '[combined]\naddress = ["house_number", "street_name"]\n'}),
    ],
)
def test_a_saved_recipe_reads_the_same(table, options):
    sales = cp.read_sales(table, **options)
    again = cp.read_sales(table, recipe=sales.recipe)
    assert (again.roles, again.layout.features) == (sales.roles, sales.layout.features)
    assert_frame_equal(again.facts, sales.facts)
    assert homes_of(sales, table).facts["address"].equals(sales.facts["address"])


def test_ignoring_turns_one_off_and_an_option_overrules_the_recipe():
    sales = cp.read_sales(WHOLE.with_columns(street=STREET), ignore="address,remarks")
    assert (sales.roles.address, sales.roles.description) == (None, None)
    recipe = cp.read_sales(WHOLE).recipe.replace("[columns]", '[columns]\naddress = "ignore"')
    assert tomllib.loads(recipe)["roles"]["address"] == "address"
    assert not cp.read_sales(WHOLE, recipe=recipe).has("address")
    assert cp.read_sales(WHOLE, recipe=recipe, address="address").has("address")
    assert not cp.read_sales(PARTS, ignore="street_name").has("address")


def test_a_named_column_is_no_attribute_unless_it_is_kept():
    table = BASE.with_columns(a=ROW % 9 + 1, b=STREET)
    sales = cp.read_sales(table, address="a,b")
    assert sales.facts["address"][0] == "1 Main"
    assert not {"a", "b"} & {*sales.layout.features}
    kept = cp.read_sales(WHOLE, keep="address")
    assert kept.has("address")
    assert "address" in kept.layout.features


def test_an_id_that_is_the_address_is_private():
    sales = cp.read_sales(BASE.drop("parcel_id", strict=False).with_columns(c1=ADDRESS), id="c1")
    assert sales.roles.address == sales.roles.id == "c1"
    assert sales.layout.ids_are_private


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"address": "nowhere"}, "no column 'nowhere'"),
        ({"address": "owner address"}, "a person's"),
        ({"description": "price"}, "cannot be the description"),
        ({"address": "address", "ignore": "address"}, "Give one"),
    ],
)
def test_an_option_that_cannot_be_obeyed_is_refused(options, message):
    table = WHOLE.with_columns(ADDRESS.alias("owner address"))
    with pytest.raises(cp.ComparandError, match=message):
        cp.read_sales(table, **options)
    with pytest.raises(cp.ComparandError, match=message):
        homes_of(cp.read_sales(table), table, **options)


def test_homes_take_no_option_for_a_text_that_the_sales_lacked():
    with pytest.raises(cp.ComparandError, match="no address column"):
        homes_of(cp.read_sales(BASE), WHOLE, address="address")


@pytest.mark.parametrize("table", [WHOLE, PARTS])
@pytest.mark.parametrize(
    "home",
    [
        {"address": "7 Elm St"},
        {"Property Address": "7 Elm St", "Owner Address": "1 Oak St"},
        {"Street Address": "7 Elm St", "sale_date": "2024-01-31"},
        {"street_name": "Elm", "street_type": "St", "house_number": 7},
        {"Street": "Elm St", "Street Number": "7"},
        {"c1": "7 Elm St"},
    ],
)
def test_a_home_needs_only_an_address_in_any_form(table, home):
    sales = cp.read_sales(table)
    homes = homes_of(sales, [home])
    assert homes.facts["address"].to_list() == ["7 Elm St"]
    assert sales.roles.address not in homes.absent
    assert set(homes.spare) <= {"Owner Address"}


def test_homes_may_lack_either():
    sales = cp.read_sales(WHOLE)
    assert homes_of(sales, BASE).absent == ("address", "remarks")
    assert homes_of(sales, WHOLE, ignore="remarks").absent == ("remarks",)
    assert IN_ORDER in homes_of(cp.read_sales(PARTS), BASE).absent
    homes = homes_of(sales, [{"area": 90, "Description": "Needs work"}, {"address": "7 Elm St"}])
    assert homes.facts["description"].to_list() == ["Needs work", None]
    assert homes.lacks("address").tolist() == [True, False]
    named = homes_of(sales, [{"x1": "Rose Cottage"}], address="x1")
    assert named.facts["address"].to_list() == ["Rose Cottage"]


def test_homes_that_are_already_read_keep_their_texts():
    sales, other = cp.read_sales(WHOLE), cp.read_sales(PARTS)
    homes = as_homes(homes_of(sales, [{"address": "7 Elm St"}]), other.layout, HomesReading())
    assert homes.facts["address"].to_list() == ["7 Elm St"]
    assert IN_ORDER not in homes.absent
    assert "address" in as_homes(cp.read_sales(BASE), sales.layout, HomesReading()).absent
