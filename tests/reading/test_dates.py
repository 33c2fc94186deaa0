from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import comparand as cp
from comparand.reading.parsing import dates, numbers

FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%Y%m%d"),
    *("%Y%m%dT000000", "%B-%d-%Y", "%d %b %Y", "%d-%b-%y", "%b %d, %Y", "%A, %B %d, %Y"),
    *("%Y年%m月%d日", "%Y-%m-%d 23:59:00", "%Y-%m-%dT10:00:00+05:30", "%m/%d/%Y 12:00:00 AM"),
]
days = st.lists(st.dates(date(1950, 1, 1), date(2026, 1, 1)), min_size=1, max_size=6)


def read(cells, **options):
    table = pl.DataFrame({"price": 1000, "sale date": cells})
    return cp.read_sales(table, as_is=True, **options).facts["date"].to_list()


@pytest.mark.parametrize("spelling", FORMATS)
@given(days=days)
def test_any_spelling_reads_back(spelling, days):
    days = [*days, date(2021, 3, 25)]
    text = numbers.tidy(pl.Series([day.strftime(spelling) for day in days]))
    assert dates.parse(text, dates.is_day_first(text)).to_list() == days


@given(days)
def test_excel_serials_read_back(days):
    assert read([(day - date(1899, 12, 30)).days for day in days]) == days


@given(st.lists(st.text("0123456789-/. qtjanmy", max_size=12), min_size=1, max_size=8))
def test_any_text_is_a_date_or_missing(cells):
    parsed = dates.parse(numbers.tidy(pl.Series(cells)), True)
    assert (len(parsed), parsed.dtype) == (len(cells), pl.Date)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["09-2018", "2018-10", "Nov 2018", "201812"],
            [date(2018, m, 15) for m in (9, 10, 11, 12)],
        ),
        (["2013", "2013.5"], [date(2013, 1, 1), date(2013, 7, 2)]),
        (
            ["3rd quarter 2022", "2022年第1四半期", "4-й квартал 2022"],
            [date(2022, m, 15) for m in (8, 2, 11)],
        ),
        (["Såld 18 november 2022", "21 december 2019"], [date(2022, 11, 18), date(2019, 12, 21)]),
        (
            ["5 марта 2021 г.", "7 października 2021", "9 Ağustos 2021"],
            [date(2021, m, d) for m, d in ((3, 5), (10, 7), (8, 9))],
        ),
        (
            ["2023년 6월 1일", "令和4年5月2日", "108/11/30"],
            [date(2023, 6, 1), date(2022, 5, 2), date(2019, 11, 30)],
        ),
        (["2018Q3", "Q1 2019"], [date(2018, 8, 15), date(2019, 2, 15)]),
        (["3 févr. 2020", "5 de mayo de 2021"], [date(2020, 2, 3), date(2021, 5, 5)]),
        (["02/01/2020", "17/01/2020"], [date(2020, 1, 2), date(2020, 1, 17)]),
        (["01/03/2020", "01/04/2021"], [date(2020, 3, 1), date(2021, 4, 1)]),
        (["2020-02-30", "2020-02-03", "2020-02-04"], [None, date(2020, 2, 3), date(2020, 2, 4)]),
    ],
)
def test_spellings(cells, expected):
    assert read(cells) == expected


def test_an_open_order_is_asked_about():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(cp.ComparandError, match=r"'01/02/2024'.*date_order="):
        read(cells)
    assert read(cells, date_order="day-first")[0] == date(2024, 2, 1)
    assert read(cells, date_order="month-first")[0] == date(2024, 1, 2)


def test_separate_year_and_month():
    table = pl.DataFrame({"price": 1000, "Yr Sold": [2009, 2010], "Mo Sold": ["May", "Dec"]})
    assert cp.read_sales(table).facts["date"].to_list() == [date(2009, 5, 15), date(2010, 12, 15)]
