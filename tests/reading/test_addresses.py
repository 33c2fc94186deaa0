# ruff: noqa: E501
import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from comparand.reading.parsing import addresses


def said(text: str | None) -> dict[str, object]:
    row = addresses.parse(pl.Series([text], dtype=pl.String)).row(0, named=True)
    return {name: value for name, value in row.items() if value is not None}


def expected(fields: str) -> dict[str, object]:
    """From 'street=high street; number=5; localities=soho,london'."""
    types = {"number": float, "floor": float, "localities": lambda text: text.split(",")}
    pairs = (field.split("=") for field in fields.split("; "))
    return {name: types.get(name, str)(value) for name, value in pairs}


HIGH = "street=high street; kind=street"
CASES = {
    "12 N. Main Rd": "street=north main road; kind=road; number=12",
    "12 St. John's St": "street=saint johns street; kind=street; number=12",
    "12 High St St Albans": f"{HIGH}; number=12; localities=saint albans",
    "12 C St NW": "street=c street northwest; kind=street; number=12",
    "12 The Avenue Leeds": "street=the avenue; kind=avenue; number=12; localities=leeds",
    "3333-3335 High St": f"{HIGH}; number=3333; suffix=-",
    "12 - 150 High St": f"{HIGH}; number=150; unit=12",
    "4825-A High St": f"{HIGH}; number=4825; suffix=a",
    "2/46 High St, Richmond VIC 3121": f"{HIGH}; number=46; unit=2; localities=richmond vic; postcode=3121",
    "#307 -8519 High St, M5V 2T6": f"{HIGH}; number=8519; unit=307; floor=3; postcode=M5V2T6",
    "5 High St Apt 3B New York 10001-1234": f"{HIGH}; number=5; unit=3b; floor=3; localities=new york; postcode=10001",
    "5 High St, Unit 16E, Hartford CT 06101": f"{HIGH}; number=5; unit=16e; floor=16; localities=hartford ct; postcode=06101",
    "5 High St, Unit 11": f"{HIGH}; number=5; unit=11",
    "3547 High St, Unit 3547": f"{HIGH}; number=3547; unit=3547",
    "Flat 2, 10 High Street, London SW1A 1AA": f"{HIGH}; number=10; unit=2; localities=london; postcode=SW1A1AA",
    "3rd floor, Sky Tower, 5 High St": f"{HIGH}; number=5; floor=3; name=sky tower",
    "9 Mill House, 40 High St": f"{HIGH}; number=40; unit=9; name=mill house",
    "Blk 123 Bedok Nth Ave 3 #04-123": "street=bedok north avenue 3; kind=avenue; number=123; unit=4-123; floor=4",
    "214 Oakfield, Mill Rd, CO CORK, County Cork.": "street=oakfield; number=214; localities=mill road,cork",
    "Oak Park, Dublin 7, Dublin": "localities=oak park,dublin 7,dublin",
    "The Mill 36 High St": f"{HIGH}; number=36; name=the mill",
    "83 Block B Oakfield, Cork": "street=oakfield; number=83; block=b; localities=cork",
    "Dublin 7": "localities=dublin 7",
    "Hauptstraße 5a, 2. OG, 10115 Berlin": "street=haupt strasse; kind=strasse; number=5; suffix=a; floor=2; localities=berlin; postcode=10115",
    "12 bis r de la Paix, 75002 Paris": "street=rue paix; kind=rue; number=12; suffix=bis; localities=paris; postcode=75002",
    "Calle Mayor, 5, 3º izq": "street=calle mayor; kind=calle; number=5; unit=3izq; floor=3",
    "Avda. de la Paz s/n": "street=avenue paz; kind=avenue",
    "Rua da Paz, -1": "street=rua paz; kind=rua",
    "R. 7 de Setembro, 100, apto 1502 edf Mar Azul - bloco B": "street=rua 7 setembro; kind=rua; number=100; block=b; unit=1502; floor=15; name=mar azul",
    "ul. 3 Maja 5/7, 00-950 Warszawa": "street=ulica 3 maja; kind=ulica; number=5; unit=7; localities=warszawa; postcode=00-950",
    "Keizersgracht 123, 1015 CJ Amsterdam": "street=keizers gracht; kind=gracht; number=123; localities=amsterdam; postcode=1015CJ",
    "Россия, г. Москва, ул. Мира, д. 5, корп. 2, кв. 17": "street=улица мира; kind=улица; number=5; block=2; unit=17; localities=москва,россия",
    "Bahar Cad. No:5 Kat:3 Daire:7": "street=bahar caddesi; kind=caddesi; number=5; unit=7; floor=3",
    "شارع النيل ١٢، القاهرة": "street=شارع النيل; kind=شارع; number=12; localities=القاهرة",
    "北京市朝阳区建国路88号阳光小区3栋502室": "street=建国路; kind=路; number=88; block=3; unit=502; floor=5; name=阳光小区; localities=朝阳区,北京市",
    "新北市三重區三和路四段382巷61~90號十五樓": "street=三和路4段382巷; kind=巷; number=61; suffix=-; floor=15; localities=三重區,新北市",
    "〒194-0013 東京都町田市原町田3-4-5-502": "street=原町田3丁目; kind=丁目; number=4; block=5; unit=502; floor=5; localities=原町田,町田市,東京都; postcode=194-0013",
    "서울특별시 강남구 압구정로 152 101동 502호": "street=압구정로; kind=로; number=152; block=101; unit=502; floor=5; localities=강남구,서울특별시",
}  # fmt: skip
PERSONAL = {
    "c/o Some Person, 12 High St, tel: 555 0100 123, someone@example.com": "12 High St",
    "Attn: Some Person 12 High St (555) 555-0100": "12 High St",
    "Mr Somebody, 12 High St +44 20 7946 0000": "12 High St",
    "12 High St, E-mail: someone@example.com, Soho": "12 High St, Soho",
    "建国路88号 联系人某某 电话13800000000": "建国路88号",
    "八幡1丁目2-3 某某様方": "八幡1丁目2-3",
    "C/ Olivo 5, Skyville @ Park": "C/ Olivo 5, Skyville @ Park",
}


@pytest.mark.parametrize("text", CASES)
def test_an_address_is_read(text):
    assert said(text) == expected(CASES[text])


@pytest.mark.parametrize(
    "spellings",
    [
        "12 N. Main Rd|12 NORTH MAIN ROAD|No. 12 North Main Rd.|12, N Main Road",
        "1 W 1st Av|1 West First Avenue|1 w 1 ave.",
        "Av. del Sol 5|Avenida del Sol, 5|AVDA SOL nº 5",
        "Hauptstr. 5|Hauptstraße 5|Haupt-Strasse 5|HAUPTSTR.5",
        "R. São João, 9, apto 0402|rua sao joao 9 ap. 402",
        "ul. Długa 3|ulica Dluga 3",
        "2/46 High St|Unit 2/46 High St|Unit 2, 46 High Street|46 High St #2",
        "Москва, Ленинский пр-т, 5|Москва, проспект Ленинский, д. 5",
        "東京都港区芝浦三丁目4番5号|東京都港区芝浦３－４－５|東京都 港区 芝浦 3丁目4-5",
        "서울특별시강남구테헤란로5길12|서울특별시 강남구 테헤란로 5길 12",
    ],
)
def test_spellings_agree(spellings):
    first, *others = map(said, spellings.split("|"))
    assert {"street", "number"} <= set(first)
    assert others == [first] * len(others)


@pytest.mark.parametrize(
    "text", [None, "", " ,", "Unknown", "N/A", "address withheld", "0", "s/n", "不详"]
)
def test_a_placeholder_says_nothing(text):
    assert said(text) == {}


@pytest.mark.parametrize("text", PERSONAL)
def test_people_are_dropped(text):
    assert addresses.cleaned(pl.Series([text])).item() == PERSONAL[text]
    assert said(text) == said(PERSONAL[text])


@pytest.mark.parametrize(
    "series", [pl.Series([], dtype=pl.String), pl.Series([None]), pl.Series([12])]
)
def test_the_columns_do_not_depend_on_the_input(series):
    assert addresses.parse(series).schema == addresses.SCHEMA
    assert addresses.cleaned(series).dtype == pl.String


def test_case_spacing_and_accents_do_not_count():
    for text in CASES:
        for changed in (
            text.upper(),
            text.lower(),
            f" {text.replace(' ', '  ')} ",
            text.replace("e", "é"),
        ):
            assert said(changed) == said(text), changed


def jumbles(count: int) -> pl.Series:
    rng = random.Random(0)
    pieces = [piece for text in (*CASES, *PERSONAL) for piece in text.split()]
    pieces += [*"#/-,;()°º½²@\n\0٣७①号楼", "7", "73", "173", "9" * 400, "floor", "unit"]
    gaps = [" ", " ", " ", "", ", "]
    texts = (
        "".join(rng.choice(pieces) + rng.choice(gaps) for _ in range(rng.randint(1, 8)))
        for _ in range(count)
    )
    return pl.Series([*texts, *CASES, "c/o 150, 150, Park ", " 5, High St, 5"])


def test_any_text_reads_the_same_alone_in_a_batch_and_cleaned():
    texts = jumbles(1500)
    together = addresses.parse(texts)
    assert_frame_equal(
        pl.concat(addresses.parse(texts[at : at + 1]) for at in range(len(texts))), together
    )
    assert_frame_equal(addresses.parse(addresses.cleaned(texts)), together)


def test_neighbours_keep_their_own_numbers():
    parsed = addresses.parse(pl.Series([f"{number} High St, Unit 2" for number in range(1, 1200)]))
    assert parsed["number"].to_list() == list(range(1, 1200))
    assert parsed.drop("number").n_unique() == 1
