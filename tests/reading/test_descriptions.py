import random

import polars as pl
import pytest

from comparand.reading.parsing import cldr, descriptions


def words(text: str | None) -> str | None:
    found = descriptions.words(pl.Series([text], dtype=pl.String)).to_list()[0]
    return found and " ".join(found)


CASES = {
    "Sunny, SUNNY corner lot; new roof!": "sunny corner lot new roof",
    "<p>Pool&nbsp;&amp;amp; spa</p><script>hidden()</script>&lt;br&gt;Caf&eacute;": "pool spa café",
    "3BR walk-in, 120m², fire damage": "walk in fire damage",
    "White cabinets, family room, children's den": "cabinets room",
    "Pool. 55+ adult community, near a church; Section 8 vouchers": "pool",
    "Großer Balkon, kinderfreundlich, nahe Kirche": "großer balkon",
    "Appartement neuf, près de l'église": "appartement neuf",
    "Piscina privada, ideal familias": "piscina privada",
    "Светлая квартира, рядом церковь": "светлая квартира",
    "남향 아파트, 신혼부부 추천": "남향 아파트",
    "南北通透，近教堂 loft": "南北 北通 通透",
    "駅近、ファミリー向け": "駅近",
    "บ้านสวย": "บ้า าน นส สว วย",
    "Pool. Call Some Person at 555-0100 or someone@example.com, www.example.com/a": "pool",
    "LISTED BY SOME B. PERSON. Pool": "pool",
    "Ask Mr. Somebody for keys": "ask for keys",
    "Listing agent, Some Person, has keys. Pool": "pool",
    "精装，联系人某某": "精装",
}
PRICES = [
    *(
        "$450,000",
        "US$ 1.2M",
        "R$ 450.000,00",
        "450 k",
        "€450 000",
        "٤٥٠٠٠٠",
        "४५ लाख",
        "Rs. 45 lakhs",
    ),
    *("nine hundred thousand dollars", "half a million", "one point two million pounds"),
    *("three hundred and fifty-five grand", "a quarter of a million", "two crore rupees"),
    *(
        "dreihundertfünfzigtausend Euro",
        "tweehonderdvijfenzeventigduizend",
        "trecentocinquantamila",
    ),
    *("neuf cent quatre-vingt-dix-neuf mille euros", "doscientos cincuenta y cinco mil pesos"),
    *(
        "quinhentos e vinte mil reais",
        "två miljoner femhundratusen kronor",
        "fire millioner kroner",
    ),
    *(
        "kaksisataaviisikymmentätuhatta euroa",
        "pięćset dwadzieścia tysięcy złotych",
        "pět milionů korun",
    ),
    *(
        "пять миллионов двести тысяч рублей",
        "beş yüz bin lira",
        "dua miliar lima ratus juta rupiah",
    ),
    *(
        "ba tỷ năm trăm triệu đồng",
        "خمسمائة ألف ريال",
        "三百万元",
        "4,500万円",
        "삼억오천만원",
        "สามล้านบาท",
    ),
]


@pytest.mark.parametrize("text", CASES)
def test_a_description_is_read(text):
    assert words(text) == CASES[text]


@pytest.mark.parametrize(
    "text", [None, "", " - ", "N/A", "None.", "No description", "$450,000", "<br>"]
)
def test_nothing_said_is_null(text):
    assert words(text) is None


@pytest.mark.parametrize("price", PRICES)
def test_a_price_leaves_no_trace(price):
    assert words(f"Offered at {price} with pool") == "offered at with pool"


@pytest.mark.parametrize("price", ["450万", "四百五十万元", " 4,500,000 元 ", "三点五亿", "¥450万"])
def test_nor_does_it_among_characters(price):
    assert words(f"售价{price}精装") == "售价 价精 精装"


def test_case_spacing_and_numbers_do_not_count():
    rng = random.Random(0)
    for text in [text for text in CASES if "<" not in text and "ß" not in text] * 20:
        pieces = text.split()
        pieces.insert(rng.randint(0, len(pieces)), rng.choice([*PRICES, str(rng.random() * 1e6)]))
        changed = rng.choice([" ", "  ", "\n"]).join(pieces)
        assert words(rng.choice([changed, changed.upper()])) == CASES[text], changed


def test_no_language_keeps_its_thousands_or_millions():
    assert [word for word in cldr.multiples() if words(word)] == ["京"]  # Far more often a capital.


def test_accents_hide_nothing():
    assert words("chúrch, eglise, ninos, fämily, thrée pool") == "pool"


def test_any_text_reads_the_same_alone_and_in_a_batch():
    rng = random.Random(0)
    pieces = [*" ".join([*CASES, *PRICES]).split(), *"<>&#;@\0\n ่", "&#" + "9" * 5000, "a" * 30_000]
    texts = [
        rng.choice(["", " "]).join(rng.choices(pieces, k=rng.randint(0, 9))) for _ in range(500)
    ]
    together = descriptions.words(pl.Series(texts))
    assert together.dtype == pl.List(pl.String)
    assert [found and " ".join(found) for found in together.to_list()] == list(map(words, texts))
    assert not together.list.join("").str.contains(r"\d").any()


@pytest.mark.parametrize(
    "more",
    [
        "Popular with Hispanic families.",
        "Section 8 vouchers welcome!",
        "Keine Ausländer.",
        "回族聚居。",
        "Firstname Surname, Realtor.",
    ],
)
def test_a_sentence_about_people_goes_whole(more):
    found = descriptions.words(pl.Series([f"White cabinets. {more} No pool."]))
    assert found.to_list() == [["cabinets", "no-pool"]]
