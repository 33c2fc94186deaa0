"""Recipes, the options that are shorthand for them, and the publishers' own."""

import datetime as dt
import tomllib

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import simulate
from polars.testing import assert_frame_equal

import comparand as cp
from comparand.cli import run
from comparand.options import HomesReading
from comparand.reading import lexicon, read_homes, recipe_file
from comparand.reading.conditions import Condition
from comparand.reading.publisher import publishers
from comparand.reading.reasons import Excluded

ROW = pl.int_range(pl.len())
SALES = (
    simulate(300)
    .drop("truth")
    .with_columns(
        qualification=pl.when(ROW < 20).then(pl.lit("U")).otherwise(pl.lit("Q")),
        use=pl.when(ROW.is_between(20, 29)).then(pl.lit("Shop")).otherwise(pl.lit("House")),
        assessed=pl.col("age") * 1000,
        q=ROW % 4,
    )
)


def test_a_saved_recipe_gives_each_reason_and_reads_the_same(tmp_path):
    sales = cp.read_sales(SALES)
    sales.save_recipe(tmp_path / "recipe.toml")
    text = (tmp_path / "recipe.toml").read_text("utf-8")
    assert '"qualification!=U",  # the labels say so' in text
    assert 'assessed = "ignore"  # another price' in text
    again = cp.read_sales(SALES, recipe=tmp_path / "recipe.toml")
    assert_frame_equal(again.table, sales.table)
    assert tomllib.loads(again.recipe) == tomllib.loads(text)


def test_every_edit_is_obeyed():
    text = cp.read_sales(SALES).recipe
    for old, new in {
        '  "qualification!=U",  # the labels say so\n': "",
        'assessed = "ignore"': 'assessed = "number"',
        'q = "number"': 'q = "category"',
        'age = "number"': 'age = "ignore"',
        'id = "parcel_id"': 'id = ""',
        'area = "m2"': 'area = "sqft"',
        "where = []": 'where = ["bedrooms>=2"]',
    }.items():
        assert old in text
        text = text.replace(old, new)
    sales = cp.read_sales(SALES, recipe=text)
    assert len(sales) == len(SALES.filter(pl.col("bedrooms") >= 2, use="House"))
    assert "assessed" in sales.layout.features and "age" not in sales.layout.features
    assert (sales.table["q"].dtype, sales.roles.id, sales.layout.units["area"]) == (
        pl.String,
        None,
        "sqft",
    )


def test_next_years_file_may_lack_an_ignored_column_and_gain_a_role():
    text = cp.read_sales(SALES.drop("latitude", "longitude")).recipe
    assert cp.read_sales(SALES.drop("assessed"), recipe=text).roles.latitude == "latitude"
    with pytest.raises(cp.ComparandError, match="'age', which the recipe names"):
        cp.read_sales(SALES.drop("age"), recipe=text)


def test_an_order_of_dates_that_the_file_disproves_is_refused():
    table = SALES.with_columns(pl.col("sale_date").dt.strftime("%d/%m/%Y"))
    with pytest.raises(cp.ComparandError, match="are day-first, not month-first"):
        cp.read_sales(table, date_order="month-first")


def test_options_overrule_a_recipe():
    text = cp.read_sales(SALES).recipe
    sales = cp.read_sales(
        SALES, recipe=text, valid=["qualification=U"], keep=["assessed"], area="age"
    )
    assert (len(sales), sales.roles.area) == (20, "age")
    assert "assessed" in sales.layout.features


def test_naming_one_columns_codes_leaves_the_others_to_be_found():
    sales = cp.read_sales(SALES, valid="q=0|1|9")
    assert len(sales) == len(SALES.filter(pl.col("q") < 2, qualification="Q", use="House"))


def test_the_model_keeps_its_recipe_and_refuses_what_that_calls_no_home(tmp_path):
    cp.fit(SALES, home_type=["q=0|1|2"]).save(tmp_path / "model")
    model = cp.load(tmp_path / "model")
    assert "q=0|1|2" in tomllib.loads(model.recipe)["rows"]["home_type"]
    homes = SALES.tail(4).with_columns(
        q=pl.Series([1, 3, None, 1]), use=pl.Series(["House"] * 3 + ["Office"])
    )
    assert model.value(homes)["value"].is_null().to_list() == [False, True, False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("price = \n", "not valid TOML"),
        ('price = "price"\n', r"belongs under \[roles\]"),
        ('[roles]\nprize = "price"', "Did you mean 'price'"),
        ('[roles]\nprice = "cost"', "no column 'cost'"),
        ('[columns]\nagee = "ignore"', "Did you mean 'age'"),
        ('[columns]\nkind = "number"', "cannot be a number"),
        ('[rows]\nwhere = "kind=house"', "must be a list"),
        ("[rows]\nwhere = [\"__import__('os').remove('x')\"]", "cannot be read"),
        ('[format]\nscores = "/etc/passwd"', "names no file"),
        ('[format]\ncrs = "+init=/etc/passwd"', "must be a code"),
        ('[format]\njoin = ["other.csv"]', "no use for 'join'"),
        ("recipe = 2\n", "Upgrade"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(text, message):
    with pytest.raises(cp.ComparandError, match=message):
        cp.read_sales(SALES, recipe=text)


@given(st.text(min_size=1, max_size=8).filter(lambda text: text.strip() and text.isprintable()))
def test_any_header_and_label_survive_the_recipe(text):
    condition = Condition("a", "!=", (text.strip(), "b|c\\"))
    assert Condition.parse(str(condition)) == condition
    table = SALES.head(30).select("price", pl.col("kind").alias(f"k {text}\n# = [x]"))
    sales = cp.read_sales(table)
    assert cp.read_sales(table, recipe=sales.recipe).layout.features == sales.layout.features


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["KIND=House|terrace"], pl.col("kind").is_in(["house", "terrace"])),
        (
            ["kind!=house", "price>=250k"],
            (pl.col("kind") != "house") & (pl.col("price") >= 250_000),
        ),
        (["kind~ung"], pl.col("kind") == "bungalow"),
        (["sale_date<1 March 2022"], pl.col("sale_date") < dt.date(2022, 3, 1)),
        (
            ["sale_date>=2022", "sale_date<=2022-07"],
            pl.col("sale_date").is_between(dt.date(2022, 1, 1), dt.date(2022, 7, 31)),
        ),
        (["sale_date>2022Q1"], pl.col("sale_date") >= dt.date(2022, 4, 1)),
        (["q=1.0"], pl.col("q") == 1),
    ],
)
def test_where(where, expected, model):
    table = SALES.drop("qualification", "use")
    rows = table.with_row_index("row", 1).filter(expected)["row"].to_list()
    sales = cp.read_sales(table, where=where)
    assert sales.facts["row"].to_list() == rows
    assert set(sales.excluded["reason"]) == {Excluded.UNWANTED}
    assert model.value(table, where=where)["row"].to_list() == rows
    assert cp.ratio_study(table.with_columns(value="price"), where=where, trim="none").to_dict()[
        "n"
    ] == len(rows)


def test_a_mistyped_label_is_refused():
    with pytest.raises(cp.ComparandError, match="Did you mean 'terrace'"):
        cp.read_sales(SALES, where="kind=house|terace")
    with pytest.raises(cp.ComparandError, match="Separate labels with"):
        cp.read_sales(SALES, valid="q=1,2")


def test_an_option_that_would_be_ignored_is_refused(model, tmp_path, capsys):
    for call in (
        lambda: model.value(SALES, drop_rows=[1]),
        lambda: model.value(SALES, unit_price="q"),
        lambda: cp.ratio_study(SALES, "assessed", keep=["q"]),
        lambda: cp.solvency(SALES, area="area"),
        lambda: cp.batch("model", "homes", out=tmp_path, keep_rows=[1]),
    ):
        with pytest.raises(cp.ComparandError, match="no effect"):
            call()
    assert run(["ratios", "file.csv", "--drop-rows", "1"]) == 2
    assert "--drop-rows" in capsys.readouterr().err


def test_no_output_overwrites_a_recipe_or_a_table_of_scores(tmp_path):
    SALES.write_csv(sales := tmp_path / "sales.csv")
    (scores := tmp_path / "scores.csv").write_text(text := "column,value,score\nkind,house,2\n")
    assert run(["segment", str(sales), "--scores", str(scores), "--out", str(scores)]) == 2
    assert run(["inspect", str(sales), "--save-recipe", str(sales)]) == 2
    assert scores.read_text() == text


def test_ids_and_carried_columns_reach_the_values(model):
    homes = (
        SALES.head(3)
        .drop("parcel_id", "use")
        .with_columns(
            pl.Series("Application No", ["007", "8", "9"]),
            value=pl.Series(["1", "2", "3"]),
            zip=pl.lit("02100"),
        )
    )
    table = model.value(homes, carry="value,zip").table
    assert table.columns[-3:] == ["as_of", "value (carried)", "zip"]
    assert table.select("id", "as_of", "value (carried)", "zip").row(0) == (
        "007",
        model.last_date,
        1,
        "02100",
    )
    assert model.value(homes.rename({"Application No": "Account"}))["id"][0] == "007"


# The data files


def test_every_language_uses_only_the_lists_that_english_explains():
    english, *others = (
        tomllib.loads((lexicon.FOLDER / f"{code}.toml").read_text("utf-8"))
        for code in lexicon.languages()
    )
    wanted = {
        "zh",
        "zh_Hant",
        "es",
        "pt",
        "fr",
        "de",
        "it",
        "nl",
        "sv",
        "nb",
        "da",
        "fi",
        "is",
        "pl",
        "ru",
        "tr",
        "ja",
        "ko",
    }
    assert wanted <= set(lexicon.languages())
    for file in others:
        for table in ("headers", "labels", "cells"):
            assert file[table].keys() <= english[table].keys()
        assert {"price", "area", "date", "protected", "person"} <= file["headers"].keys()


@pytest.mark.parametrize("publisher", publishers(), ids=lambda publisher: publisher.name)
def test_every_publishers_layout_is_a_valid_recipe(publisher):
    assert recipe_file.of_publisher(publisher).price in publisher.headers


# The publishers' rules


def reasons(table, **options):
    sales = cp.read_sales(table, **options)
    found = dict(sales.excluded.rows())
    return sales, [found.get(row + 1) for row in range(len(sales.everyone))]


def test_dvf_a_house_on_two_lots_is_one_sale_and_identical_flats_are_several():
    house, flat = ("Vente", 300_000, "Maison", 90), ("Vente", 900_000, "Appartement", 30)
    rows = [
        ("a", *house, "sols", 400),
        ("a", *house, "jardins", 400),
        *[("b", *flat, None, None)] * 3,
    ]
    rows += [
        ("c", "Echange", 200_000, "Maison", 80, "sols", 300),
        ("d", "Vente", 90_000, None, None, "prés", 9000),
    ]
    headers = "id_mutation nature_mutation valeur_fonciere type_local surface_reelle_bati "
    headers += "nature_culture surface_terrain"
    table = pl.DataFrame(rows, headers.split(), orient="row").with_columns(
        date_mutation=pl.lit("03/01/2024")
    )
    sales, found = reasons(table)
    assert found == [
        None,
        Excluded.DUPLICATE,
        *[Excluded.SEVERAL_LOTS] * 3,
        Excluded.REJECTED,
        Excluded.NOT_A_HOME,
    ]
    assert (sales.publisher, sales.facts["date"][0]) == ("the French DVF", dt.date(2024, 1, 3))


def test_nyc_a_price_repeated_on_one_block_is_a_bulk_sale():
    table = pl.DataFrame({"BLOCK": [3252, 3252, 17, 18], "LOT": [1001, 1002, 5, 5]}).with_columns(
        pl.lit(value).alias(name)
        for name, value in {
            "BOROUGH": 2,
            "BUILDING CLASS CATEGORY": "13 CONDOS - ELEVATOR APARTMENTS",
            "GROSS SQUARE FEET": None,
            "SALE PRICE": 650_000,
            "SALE DATE": "2023-05-05",
        }.items()
    )
    assert reasons(table)[1] == [Excluded.SEVERAL_LOTS] * 2 + [None] * 2


def test_land_registry_records_are_replaced_and_deleted_and_addresses_are_ids(tmp_path):
    def line(number, price, house, kind="T", category="A", status="A", year=2020):
        place = f"{house},,HIGH ST,,LEEDS,LEEDS,W"
        return f"{{{number:036}}},{price},{year}-01-15 00:00,LS1 4AB,{kind},N,F,{place},{category},{status}"

    lines = [
        line(1, 100_000, 1),
        line(2, 200_000, 2),
        line(3, 300_000, 3, kind="O"),
        line(4, 150_000, 4, category="B"),
    ]
    lines += [
        line(1, 110_000, 1, status="C"),
        line(2, 200_000, 2, status="D"),
        line(5, 130_000, 1, year=2023),
    ]
    (tmp_path / "pp.csv").write_text("\n".join(lines))
    sales, found = reasons(tmp_path / "pp.csv")
    assert found == [
        *[Excluded.REPLACED] * 2,
        Excluded.NOT_A_HOME,
        Excluded.REJECTED,
        None,
        Excluded.REJECTED,
        None,
    ]
    assert sales.facts.select("id", "price").rows() == [
        ("1, HIGH ST, LS1 4AB", p) for p in (110_000, 130_000)
    ]
    assert cp.read_sales(tmp_path / "pp.csv", recipe="none").publisher is None


def test_redfin_listings_among_the_sold_are_no_sales():
    table = pl.DataFrame(
        {"STATUS": ["Sold", "Active", "Pending", None], "MLS#": list("abcd")}
    ).with_columns(
        pl.lit(value).alias(name)
        for name, value in {
            "SALE TYPE": "PAST SALE",
            "SOLD DATE": None,
            "PROPERTY TYPE": "Townhouse",
            "PRICE": 400_000,
            "$/SQUARE FEET": 300,
        }.items()
    )
    assert reasons(table)[1] == [None, Excluded.REJECTED, Excluded.REJECTED, None]


def test_taiwan_counts_from_1911_under_a_second_header(tmp_path):
    lines = [
        "交易標的,交易年月日,建物移轉總面積平方公尺,總價元,備註",
        "transaction sign,transaction date,building area,total price NTD,the note",
    ]
    lines += ["房地(土地+建物),1081130,80.5,9500000,", "房地(土地+建物),991231,70.5,8500000,"]
    lines += [
        "土地,1081201,0,5000000,",
        "房地(土地+建物),1081202,90.5,3000000,親友、員工或其他特殊關係間之交易",
    ]
    (tmp_path / "a.csv").write_text("\n".join(lines), "utf-8")
    sales, found = reasons(tmp_path / "a.csv")
    assert found == [None, None, Excluded.NOT_A_HOME, Excluded.REJECTED]
    assert sales.facts["date"].to_list() == [dt.date(2019, 11, 30), dt.date(2010, 12, 31)]


def test_lianjia_homes_as_people_type_them():
    listing = {
        "房屋户型": "2室1厅1厨1卫",
        "所在楼层": "高楼层 (共7层)",
        "房屋朝向": "南 北",
        "配备电梯": "有",
    }
    other = {
        "房屋户型": "3室2厅1厨2卫",
        "所在楼层": "低楼层 (共21层)",
        "房屋朝向": "东南南",
        "配备电梯": None,
    }
    table = pl.DataFrame([listing, other, listing | {"房屋朝向": "北"}]).with_columns(
        总价=300, 建筑面积=80
    )
    sales = cp.read_sales(table)
    names = (
        "bedrooms",
        "halls",
        "floor_band",
        "storeys",
        "faces_south",
        "faces_north",
        "faces_south_east",
        "配备电梯",
    )
    assert sales.table.select(names).row(1) == (3, 2, "低楼层", 21, 1, 0, 1, 0)
    typed = [
        {"房屋户型": "两室一厅", "所在楼层": "5/7", "房屋朝向": "南北", "配备电梯": "无"},
        {"房屋户型": "3室", "所在楼层": "高楼层", "房屋朝向": "朝南", "配备电梯": "有"},
    ]
    homes = read_homes(typed, sales.layout, HomesReading())
    assert homes.table.select(names).rows() == [
        (2, 1, "高楼层", 7, 1, 1, 0, 0),
        (3, None, "高楼层", None, 1, 0, 0, 1),
    ]
    assert homes.repairs.is_empty()
