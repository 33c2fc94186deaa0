import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import comparand as cp
from comparand.reading.parsing import numbers

STYLES = [(",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("'", "."), ("", ","), ("", ".")]
DRESS = ["{}", "${}", "{} €", "USD {}", " {} ", "{}㎡", "{}元/平米", "C${} Monthly", "{} sq ft"]


def read(cells, **options):
    """One column as the whole reader types it."""
    table = pl.DataFrame({"price": range(1000, 1000 + len(cells)), "thing": cells})
    return cp.read_sales(table, **options).table["thing"].to_list()


@given(
    st.lists(st.integers(0, 10**11), min_size=1, max_size=8),
    st.sampled_from(STYLES),
    st.sampled_from(DRESS),
)
def test_any_style_reads_back(cents, style, dress):
    marks = str.maketrans({",": style[0], ".": style[1]})
    cells = [dress.format(f"{cent / 100:,.2f}".translate(marks)) for cent in cents]
    assert read(cells) == pytest.approx([cent / 100 for cent in cents])


@given(st.lists(st.text(max_size=12), min_size=1, max_size=8), st.sampled_from(".,"))
def test_any_text_is_a_finite_number_or_missing(cells, decimal):
    values = numbers.parse(numbers.tidy(pl.Series(cells)), decimal, None)
    assert len(values) == len(cells)
    assert values.drop_nulls().is_finite().all()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "56,789"], [1234, 56789]),
        (["2.5E+04", "1.9E+03"], [25_000, 1900]),
        (
            ["25000,5", "1900,25", "31000,5", "2000,5", "30100,5", "x1"],
            [25_000.5, 1900.25, 31_000.5, 2000.5, 30_100.5, None],
        ),
        (["1,234", "5,5"], [1.234, 5.5]),
        (["1.656", "896", "912", "704"], [1656, 896, 912, 704]),
        (["12,34,567", "1,00,000"], [1234567, 100000]),
        (["(12)", "−3", "4-", "1e3", "１２"], [-12, -3, -4, 1000, 12]),
        (["$1.2M", "$850K", "$900"], [1_200_000, 850_000, 900]),
        (["1.5亿", "300万", "250万"], [15_000, 300, 250]),
        (["0.5 acres", "7,000 sqft", "6,000 sqft"], [21_780, 7000, 6000]),
        (["Yes", "NO", "y", "true", "NA"], [1, 0, 1, 1, None]),
        (["Studio", "2", "5+", "暂无数据", "-"], [0, 2, 5, None, None]),
        (["10 TO 12", "01 TO 03"], [11, 2]),
        (["1", "2", "3", "4", "5", "six?"], [1, 2, 3, 4, 5, None]),
    ],
)
def test_spellings(cells, expected):
    assert read(cells) == pytest.approx(expected)


@pytest.mark.parametrize(
    "cells", [["02100", "10457"], ["3 ROOM", "4 ROOM"], ["1", "2"] * 20 + ["2A"] * 3]
)
def test_codes_stay_text(cells):
    assert read(cells) == cells


def test_semicolons_do_not_prove_a_decimal_comma(tmp_path):
    (path := tmp_path / "sales.csv").write_text("price;area\n309,200;102\n98,500;60\n")
    with pytest.raises(cp.ComparandError, match="decimal="):
        cp.read_sales(path)
    assert cp.read_sales(path, decimal="point").facts["price"].to_list() == [309_200, 98_500]


def test_an_open_decimal_mark_in_the_price_is_asked_about():
    table = pl.DataFrame({"price": ["215.000", "98.500"]})
    with pytest.raises(cp.ComparandError, match="decimal="):
        cp.read_sales(table)
    assert cp.read_sales(table, decimal="comma").facts["price"].to_list() == [215_000, 98_500]
    assert cp.read_sales(table, decimal="point").facts["price"].to_list() == [215, 98.5]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["€ 309.200,- v.o.n.", "€ 1.379.800 kosten koper"] * 2, [309_200, 1_379_800]),
        (["Slutpris 5 500 000 kr", "Slutpris 950 000 kr"] * 2, [5_500_000, 950_000]),
        (["â‚¹35 Lac", "â‚¹1.2 Cr"], [3_500_000, 12_000_000]),
        (["12,5 млн руб", "950 тыс. руб"], [12_500_000, 950_000]),
        (["2,5 tỷ", "900 triệu"], [2.5e9, 9e8]),
        (["1億2000万円", "3,480万円"], [12_000, 3480]),
        (["3억 5,000", "9,500만원"], [35_000, 9500]),
    ],
)
def test_prices_among_words(cells, expected):
    prices = cp.read_sales(pl.DataFrame({"price": cells})).facts["price"]
    assert prices.head(2).to_list() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["102+5", "89", "125 + 30 m²"], [102, 89, 125]),
        (["98.9/59.3/9.0", "45.5", "60/30"], [98.9, 45.5, 60]),
        (["14.5m2（4.39坪）（壁芯）", "48.8m2（14.77坪）"], [14.5, 48.8]),
        (
            ["2100 - 2850", "1200", "100 Sq. Yards", "1000 sqft", "900 sqft"],
            [2475, 1200, 900, 1000, 900],
        ),
        (["8 quux", "9 quux", "7 quux", "6 quux", "1 frob", "2 frob"], [8, 9, 7, 6, None, None]),
    ],
)
def test_areas_among_words(cells, expected):
    areas = cp.read_sales(pl.DataFrame({"price": 1000, "area": cells})).facts["area"]
    assert areas.to_list() == pytest.approx(expected)
