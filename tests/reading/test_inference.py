"""The values decide, with the header as a prior. Each market is simulated, so the answer is known."""

import datetime as dt
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markets import simulate

import comparand as cp
from comparand.reading.reasons import Excluded, LeftOut

SALES = simulate(500).drop("truth")
PRICE, AREA, DATE = pl.col("price"), pl.col("area"), pl.col("sale_date")
ROW = pl.int_range(pl.len())


def noise(deviation, seed=1):
    return pl.Series(np.random.default_rng(seed).lognormal(0, deviation, len(SALES)))


def days(low, high, seed=2):
    return pl.duration(days=pl.Series(np.random.default_rng(seed).integers(low, high, len(SALES))))


def nameless(table, *kept):
    names = {name: f"c{place}" for place, name in enumerate(table.columns) if name not in kept}
    return table.rename(names), names


def excluded(table, **options):
    sales = cp.read_sales(table, **options)
    return {row - 1: reason for row, reason in sales.excluded.rows()}


# Roles


@pytest.mark.parametrize(
    "headers",
    [
        ("成交總價", "建物面積", "交易日期"),
        ("Valor da transação", "Área construída", "Data da transação"),
        ("Prezzo di vendita", "Superficie", "Data di vendita"),
        ("Koopsom", "Woonoppervlakte", "Verkoopdatum"),
        ("Slutpris", "Boarea", "Såld datum"),
        ("Købspris", "Boligareal", "Salgsdato"),
        ("Kauppahinta", "Pinta-ala", "Kauppapäivä"),
        ("Kaupverð", "Flatarmál", "Dagsetning"),
        ("Cena transakcyjna", "Powierzchnia użytkowa", "Data transakcji"),
        ("Цена сделки", "Общая площадь", "Дата сделки"),
        ("Satış fiyatı", "Brüt alan", "Satış tarihi"),
        ("取引価格（総額）", "面積（㎡）", "取引時期"),
        ("거래금액(만원)", "전용면적(㎡)", "계약일자"),
        ("TOTALSALEPRICE", "FINISHEDLIVINGAREA", "SALEDT"),
        ("Price (incl. tax)", "FLOOR_AREA", "Date of Sale (dd/mm/yyyy)"),
    ],
)
def test_roles_in_many_languages_need_no_guess(headers):
    sales = cp.read_sales(
        SALES.rename(dict(zip(("price", "area", "sale_date"), headers, strict=True)))
    )
    assert (sales.roles.price, sales.roles.area, sales.roles.date) == headers
    assert sales.to_dict()["check"] == []


def test_a_price_per_area_is_not_taken_for_the_price():
    table = SALES.with_columns(sale_price=(PRICE / AREA).round(2)).rename({"price": "qzx"})
    sales = cp.read_sales(table)
    assert sales.roles.price == "qzx"
    assert sales.ignored == {"sale_price": LeftOut.FROM_PRICE}


def test_a_valuation_is_the_price_only_in_a_register_of_transfers():
    table = SALES.with_columns(PRICE.round_sig_figs(3)).rename({"price": "valor_avaliacao"})
    assert "valuation" in cp.read_sales(table).to_dict()["check"][0]
    with pytest.raises(cp.ComparandError, match="no price column"):
        cp.read_sales(table.drop("sale_date"))


def test_an_assessment_is_not_the_total_of_a_price_and_a_ratio():
    ratio = (90 * noise(0.15)).round(1)
    assert cp.read_sales(SALES.with_columns(q=ratio, z=PRICE * ratio)).roles.price == "price"


def test_with_no_headers_the_living_area_is_told_from_a_lot_and_a_tax():
    table = SALES.with_columns(
        lot=(AREA.sqrt() * 40 * noise(0.5)).round(), tax=(PRICE * 0.006 * noise(0.1, 3)).round()
    ).with_columns(pl.col("longitude") - 100)
    table, names = nameless(table, "price")
    sales = cp.read_sales(table)
    found = (sales.roles.area, sales.roles.date, sales.roles.latitude, sales.roles.longitude)
    assert found[0] in (names["area"], None)
    assert found[1:] == tuple(names[name] for name in ("sale_date", "latitude", "longitude"))
    assert sales.ignored[names["tax"]] is LeftOut.MONEY
    assert sales.brief()[1].startswith("Check: ")


def test_coordinates_that_fit_both_ways_round_are_not_guessed():
    table, _ = nameless(
        SALES.with_columns(longitude=pl.col("longitude") - pl.mean("longitude") + 9), "price"
    )
    sales = cp.read_sales(table)
    assert sales.roles.latitude is None
    assert "either could be the latitude" in sales.to_dict()["check"][0]


@pytest.mark.parametrize(
    ("other", "date"),
    [
        ("list_date", DATE - days(30, 200)),
        ("recording_date", DATE + days(1, 30)),
        ("renovation_date", DATE - days(400, 9000)),
        ("Date Exported", pl.lit(dt.date(2026, 1, 1))),
    ],
)
def test_the_sales_date_beats_any_other(other, date):
    table = SALES.select(date.alias(other), pl.all())
    assert (
        cp.read_sales(table.rename({"sale_date": "last_sold_date"})).roles.date == "last_sold_date"
    )
    table, names = nameless(table, "price")
    allowed = (names["sale_date"], None) if other == "recording_date" else (names["sale_date"],)
    assert cp.read_sales(table).roles.date in allowed


def test_a_second_date_is_an_attribute_in_years(tmp_path):
    table = SALES.with_columns(renovated=DATE - days(400, 9000)).with_columns(
        PRICE * (pl.col("renovated").dt.year() - 2000).mul(0.02).exp()
    )
    cp.fit(table).save(tmp_path / "model")
    homes = [
        table.drop("price", "parcel_id").row(0, named=True) | {"renovated": day}
        for day in ("1 May 2000", "2015-05-01")
    ]
    old, new = cp.load(tmp_path / "model").value(homes)["value"]
    assert np.log(new / old) == pytest.approx(0.3, abs=0.1)


def test_a_month_and_a_day_make_a_date():
    table = SALES.with_columns(계약년월=DATE.dt.strftime("%Y%m"), 계약일=DATE.dt.day()).drop(
        "sale_date"
    )
    assert cp.read_sales(table).facts["date"].equals(SALES["sale_date"])


def test_of_two_ids_the_one_that_picks_out_homes_is_taken():
    table = SALES.select(pl.format("B{}", ROW % 8).alias("mls"), pl.all()).rename(
        {"parcel_id": "mls_id"}
    )
    assert cp.read_sales(table).roles.id == "mls_id"
    assert cp.read_sales(SALES.with_columns(pin="parcel_id")).roles.id == "parcel_id"


def test_every_ambiguity_is_in_one_message():
    table = pl.DataFrame(
        {
            "Sale Price": [100, 200],
            "Sold Price": [150, 210],
            "date": ["01/02/2024", "03/04/2024"],
            "area": ["1.200", "1.350"],
        }
    )
    with pytest.raises(cp.ComparandError, match="3 things") as error:
        cp.read_sales(table)
    assert set(error.value.options) == {"price", "date_order", "decimal"}


# Rows


@pytest.mark.parametrize(
    ("label", "is_home"),
    [
        *((label, True) for label in ("Single Storey", "Detached, garage", "Restored farmhouse")),
        *(
            (label, True)
            for label in ("House with garage", "Residential Land(Land and Building)", "House, Shop")
        ),
        *(
            (label, True)
            for label in ("房地(土地+建物)+車位", "Wohnung mit Stellplatz", "宅地(土地と建物)")
        ),
        *(
            (label, False)
            for label in ("Residential Land(Land Only)", "GARAGE - RESIDENTIAL", "MIXED USE")
        ),
        *(
            (label, False)
            for label in ("43 CONDO OFFICE BUILDINGS", "Dépendance", "商铺", "Гараж", "Terreno")
        ),
    ],
)
def test_kinds_are_whole_words_read_clause_by_clause(label, is_home):
    table = SALES.with_columns(
        property_type=pl.when(ROW < 10).then(pl.lit(label)).otherwise(pl.lit("Semi"))
    )
    assert excluded(table) == ({} if is_home else dict.fromkeys(range(10), Excluded.NOT_A_HOME))


def test_an_apartment_building_is_a_flats_kind_unless_it_is_far_larger():
    kinds = (
        pl.when(ROW < 20).then(pl.lit("Apartment building")).otherwise(pl.lit("Flat above shop"))
    )
    table = SALES.with_columns(property_type=kinds)
    assert excluded(table) == {}
    whole = table.with_columns(pl.col("price", "area") * pl.when(ROW < 20).then(6).otherwise(1))
    assert set(excluded(whole)) == set(range(20))


def test_flats_that_nobody_measured_are_still_homes():
    table = SALES.select("price", pl.when(ROW >= 100).then(AREA), type=pl.format("k{}", ROW < 100))
    assert excluded(table) == {}


def test_a_kind_with_nothing_that_a_home_has_is_none_whatever_its_code():
    is_land = ROW < 30
    table = SALES.with_columns(
        pl.when(~is_land).then(pl.col("area", "bedrooms")), use_code=1 + 6 * is_land
    )
    assert set(excluded(table)) == set(range(30))


def test_land_is_told_under_any_header_and_numbered_uses_are_flagged():
    is_land = ROW < 30
    table = SALES.with_columns(
        pl.when(~is_land).then(pl.col("area", "bedrooms")),
        PRICE * pl.when(is_land).then(0.3).otherwise(1),
        year_built=pl.when(~is_land).then(2020 - pl.col("age")),
        qzx=pl.format("k{}", is_land),
        use_code=ROW % 5,
    )
    assert set(excluded(table)) == set(range(30))
    assert any(
        "'use_code'" in line for line in cp.read_sales(table.drop("kind")).to_dict()["check"]
    )


def test_a_purpose_says_what_a_row_is_only_where_nothing_else_does():
    table = SALES.drop("kind").with_columns(
        purpose=pl.when(ROW < 30).then(pl.lit("Office")).otherwise(pl.lit("House"))
    )
    assert set(excluded(table)) == set(range(30))
    assert excluded(table.with_columns(use=pl.lit("House"))) == {}


def test_prices_in_another_currency_are_not_used():
    marks = pl.when(ROW < 40).then(pl.lit("EUR")).otherwise(pl.lit("TL"))
    sales = cp.read_sales(SALES.with_columns(price=pl.format("{} {}", PRICE.cast(int), marks)))
    assert sales.excluded["row"].to_list() == list(range(1, 41))
    assert "40 cells of 'price' cannot be read" in sales.to_dict()["check"][0]
    signs = pl.when(ROW < 40).then(pl.lit("€")).otherwise(pl.lit("$"))
    assert set(
        excluded(SALES.with_columns(price=pl.format("{}{}", signs, PRICE.cast(int))))
    ) == set(range(40))
    assert set(excluded(SALES.with_columns(moneda=marks))) == set(range(40))


def test_what_a_garage_or_a_zone_is_called_excludes_nothing():
    labels = pl.Series(["detached", "no garage", "attached", "detached", "carport"] * 100)
    assert (
        excluded(SALES.with_columns(q=labels, zoning=labels.replace({"carport": "Commercial"})))
        == {}
    )


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("sale_qual", "Q", "U"),
        ("deed_type", "Warranty", "Sheriff's deed"),
        ("qzx", "Sales", "Mortgages"),
        ("status", "Sold", "Active"),
        ("Proporção Transmitida (%)", "100", "50"),
        ("tran_rodzaj_trans", "wolnyRynek", "sprzedazWPostepowaniuEgzekucyjnym"),
        ("purpose", "For Sale", "For Rent"),
        ("Not Full Market Price", "No", "Yes"),
        ("해제사유발생일", None, "20230621"),
    ],
)
def test_words_that_reject_a_sale(header, good, bad):
    table = SALES.with_columns(
        pl.when(ROW < 40).then(pl.lit(bad)).otherwise(pl.lit(good)).alias(header)
    )
    assert excluded(table) == dict.fromkeys(range(40), Excluded.REJECTED)
    assert header not in cp.read_sales(table).layout.features


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("status", ["Active", "Pending"]),
        ("udział", ["1/40", "3/97"]),
        ("financing", ["Cash", "Mortgage"]),
        ("sale_code", ["0", "7"]),
    ],
)
def test_words_and_codes_that_reject_none(header, labels):
    assert excluded(SALES.with_columns(pl.Series(header, labels * 250))) == {}


@pytest.mark.parametrize("header", ["SalesValidityID", "sale_type", "qzx"])
def test_a_code_whose_prices_stray_is_rejected(header):
    table = SALES.with_columns(
        pl.when(ROW < 60).then(PRICE * 0.5 * noise(0.45)).otherwise(PRICE).alias("price"),
        pl.when(ROW < 60).then(25).when(ROW < 120).then(3).otherwise(1).alias(header),
    )
    sales = cp.read_sales(table)
    assert sales.excluded["row"].to_list() == list(range(1, 61))
    assert header in sales.to_dict()["check"][0]


def test_a_status_that_never_has_a_date_is_unsold():
    table = SALES.with_columns(pl.when(ROW >= 40).then(DATE), status=pl.format("k{}", ROW < 30))
    assert excluded(table) == dict.fromkeys(range(30), Excluded.REJECTED)


def test_an_attribute_that_makes_homes_cheap_is_no_code():
    table = SALES.with_columns(
        PRICE * pl.when(ROW < 60).then(0.6).otherwise(1), qzx=pl.format("k{}", ROW < 60)
    )
    assert excluded(table) == {}


@pytest.mark.parametrize("yearly", [0.004, 0.04])
def test_rents_among_the_sales_are_a_mode_of_their_own(yearly):
    table = SALES.with_columns(PRICE * pl.when(ROW < 150).then(yearly).otherwise(1) / 2)
    assert excluded(table) == dict.fromkeys(range(150), Excluded.NOMINAL)


def test_old_prices_under_inflation_are_no_tokens_but_a_token_still_is():
    dates = pl.date(1985 + ROW % 40, 1 + ROW % 12, 1 + ROW % 28)
    table = SALES.with_columns(PRICE * pl.lit(1.3).pow(ROW % 40), sale_date=dates)
    table[39, "price"] = 300_000
    assert excluded(table) == {39: Excluded.NOMINAL}


def in_bulk(table, rows):
    return table.with_columns(
        pl.when(rows > ROW).then(PRICE.head(rows).sum()).otherwise(PRICE).alias("price"),
        pl.when(rows > ROW).then(DATE.first()).otherwise(DATE).alias("sale_date"),
    )


@pytest.mark.parametrize("header", ["LegalReference", "qzx"])
def test_a_deed_for_several_homes_by_its_reference(header):
    deeds = pl.when(ROW < 8).then(ROW // 2).otherwise(ROW)
    table = SALES.with_columns(
        PRICE.first().over(deeds), DATE.first().over(deeds), pl.format("D-{}", deeds).alias(header)
    )
    assert excluded(table) == dict.fromkeys(range(8), Excluded.SEVERAL_LOTS)


def test_a_bulk_sale_with_no_reference_must_be_far_above_the_usual():
    table = SALES.with_columns(block=pl.format("B{}", ROW // 6))
    assert excluded(in_bulk(table, 6)) == dict.fromkeys(range(6), Excluded.BULK)
    twins = table.with_columns(
        pl.when(ROW < 6).then(pl.col(name).first()).otherwise(name).alias(name)
        for name in table.columns
        if name != "parcel_id"
    )
    assert excluded(twins) == {}


def test_a_parcels_buildings_are_one_home():
    cards = SALES.with_columns(card=1, lot_size=500 + ROW)
    sheds = cards.head(30).with_columns(
        AREA / 4, card=2, bedrooms=pl.lit(1, cards["bedrooms"].dtype)
    )
    table = pl.concat([sheds, cards], how="vertical_relaxed")
    sales = cp.read_sales(table)
    assert dict(sales.excluded.rows()) == dict.fromkeys(range(1, 31), Excluded.BUILDING)
    expected = cards.head(30).select(AREA * 1.25, pl.col("bedrooms") + 1, "lot_size")
    np.testing.assert_allclose(sales.table.head(30).select(expected.columns), expected)
    values = cp.fit(sales).value(table.drop("price", "sale_date"))
    assert values["value"].head(30).is_null().all() and values["value"].count() == len(cards)


# Columns


@pytest.mark.parametrize(
    "money",
    [
        pl.when(ROW % 3 > 0).then(PRICE * 0.7 * noise(0.15)).otherwise(0).round(),
        (PRICE * 0.3 * noise(0.25)).round_sig_figs(4),
        (PRICE * 0.012 * noise(0.1)).round(),
    ],
    ids=["a loan or none", "land's share", "a tax"],
)
def test_money_that_follows_the_price_is_left_out_under_any_header(money):
    assert cp.read_sales(SALES.with_columns(sfh=money)).ignored == {"sfh": LeftOut.MONEY}


def test_a_size_under_an_unknown_header_is_no_money():
    assert cp.read_sales(SALES.with_columns(qzx=(AREA * 60 * noise(0.3)).round())).ignored == {}


def test_what_is_computed_from_another_price_is_left_out_too():
    asked = (PRICE * noise(0.05)).round_sig_figs(4)
    sales = cp.read_sales(SALES.with_columns(list_price=asked, q=asked.log(), z=PRICE / asked))
    assert set(sales.ignored) == {"list_price", "q", "z"}


PEOPLE = [
    "national_origin",
    "familial_status",
    "applicant_age",
    "language",
    "credit_score",
    "borrower_income",
]


@pytest.mark.parametrize(
    "header", [*PEOPLE, "Religión", "Национальность", "性別", "Race price", "valid sex"]
)
def test_nothing_about_people_sets_a_value(header):
    table = SALES.with_columns(pl.col("age").alias(header))
    assert cp.read_sales(table).ignored == {header: LeftOut.PROTECTED}
    for options in (
        {"keep": [header]},
        {"category": [header]},
        {"recipe": f'[columns]\n"{header}" = "number"'},
    ):
        with pytest.raises(cp.ComparandError, match="never set a value"):
            cp.read_sales(table, **options)
    study = cp.hedonic(table, f"log(price) ~ log(area) + `{header}`", ignore=[header])
    with pytest.raises(cp.ComparandError, match="about people"):
        study.predict(table)


def test_a_status_that_is_no_listings_and_the_start_of_a_postcode_are_attributes():
    postcodes = pl.format("{} A{}", 1100 + ROW % 7, pl.Series(list("ABCDEFGHIJKLMNOPQRST") * 25))
    sales = cp.read_sales(
        SALES.with_columns(status=pl.Series(["good", "renew"] * 250), postcode=postcodes)
    )
    assert {"status", "postcode prefix"} <= set(sales.layout.features)
    assert sales.table["postcode prefix"][1] == "1101"


def test_people_are_known_by_their_labels_too():
    table = SALES.with_columns(qzx=pl.Series(["Male", "Female"] * 250))
    assert cp.read_sales(table).ignored == {"qzx": LeftOut.PROTECTED}


@pytest.mark.parametrize("yes", ["yes", "有", "X", 1])
def test_a_yes_or_a_blank_is_a_switch(yes):
    has = ROW % 5 > 0
    table = SALES.with_columns(
        PRICE * pl.when(has).then(1.2).otherwise(1), lift=pl.when(has).then(pl.lit(yes))
    )
    effect = cp.hedonic(table).to_dict()["coefficients"]
    assert "lift" in effect
    study = cp.hedonic(table, "log(price) ~ log(area) + lift").to_dict()
    assert study["coefficients"]["lift"]["estimate"] == pytest.approx(np.log(1.2), abs=0.07)


# Whatever is read can be fitted

_COUNT = 40
_SMALL = st.integers(0, 6)
_CELLS = st.sampled_from(
    [
        _SMALL,
        st.floats(-1e7, 1e7),
        st.booleans(),
        st.dates(dt.date(1950, 1, 1), dt.date(2025, 1, 1)),
        st.dates(dt.date(1990, 1, 1), dt.date(2025, 1, 1)).map(lambda day: f"{day:%d.%m.%Y}"),
        st.datetimes(dt.datetime(1990, 1, 1), dt.datetime(2025, 1, 1)),
        st.times(),
        st.sampled_from(["yes", "Flat", "N/A", "", "2A", "SW1A 1AA"]),
        st.just("yes"),
        _SMALL.map("{}+1".format),
        _SMALL.map("{}室2厅".format),
        _SMALL.map("{}/9".format),
        _SMALL.map("POINT (-7{0}.1 4{0}.25)".format),
        st.integers(1, 900).map("${},000 or near".format),
        st.integers(10**7, 10**12).map(str),
        st.text(max_size=6),
    ]
)
_NAMES = """q,z,area,lot,date,renovated,previous sale date,year,month,id,parcel,deed,card,block,floor,rooms,
year built,type,status,valid,tax,address,latitude,longitude,x,y,rent,row,refusal,value,label,count"""
_HEADERS = st.sampled_from([name.strip() for name in _NAMES.split(",")])
_COLUMN = _CELLS.flatmap(
    lambda cells: st.lists(cells, min_size=1, max_size=12).flatmap(
        lambda pool: st.sampled_from([pool, [*pool, None], [*pool, *[None] * 30]])
    )
)


@settings(max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(_HEADERS, _COLUMN, max_size=6), st.booleans())
def test_every_file_that_is_read_with_20_sales_fits(columns, as_text):
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"price": rng.lognormal(12, 0.3, _COUNT).round(-2)}).with_columns(
        pl.Series(name, [pool[i] for i in rng.integers(len(pool), size=_COUNT)])
        for name, pool in columns.items()
    )
    try:
        sales = cp.read_sales(table.cast(pl.String) if as_text else table)
    except cp.ComparandError as error:
        assert re.search("could|cannot be|settling|No row", str(error))
        return
    assert cp.read_sales(
        table.cast(pl.String) if as_text else table, recipe=sales.recipe
    ).table.equals(sales.table)
    if len(sales) >= 20:
        assert len(cp.fit(sales).value(sales.everyone, as_is=True)) == _COUNT
