"""Cells of a sales file that stand alone, far from the rest of their column."""

import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import simulate

import comparand as cp
from comparand.reading.screening.slips import first_code, stray_dates

SALES = simulate(400).drop("truth")


@given(count=st.integers(60, 400), days=st.integers(400, 1000), sign=st.sampled_from([-1, 1]))
def test_a_date_over_a_year_from_a_busy_market_is_stray_and_no_other(count, days, sign):
    dates = simulate(count, years=1)["sale_date"]
    stray = (dates.max() if sign > 0 else dates.min()) + sign * datetime.timedelta(days)
    assert stray_dates(dates.extend_constant(stray, 1)).arg_true().to_list() == [count]


def test_yearly_dates_and_a_thin_market_have_no_strays():
    assert not stray_dates(SALES["sale_date"].dt.truncate("1y")).any()
    assert not stray_dates(simulate(40, years=30)["sale_date"]).any()


@pytest.mark.parametrize("split", [False, True])
def test_a_stray_date_is_listed_and_its_sale_is_kept(split):
    table = SALES.clone()
    table[4, "sale_date"] = datetime.date(2026, 3, 1)
    if split:
        date = pl.col("sale_date").dt
        table = table.with_columns(year_sold=date.year(), month_sold=date.month()).drop("sale_date")
    sales = cp.read_sales(table)
    assert (len(sales), sales.facts["date"].max().year) == (400, 2023)
    assert sales.repairs["row"].to_list() == [5]
    assert cp.read_sales(table, as_is=True).facts["date"].max().year == 2026


@pytest.mark.parametrize(
    ("real", "codes"),
    [([3, 7, 13], [99]), ([40, 99, 250], [9999]), ([10, 60, 80, 99], []), ([99, 99, 999, 60], [])],
)
def test_nines_are_a_code_only_far_above_the_real_values(real, codes):
    first = first_code(pl.Series(real + codes, dtype=pl.Float64))
    assert [cell for cell in real + codes if first and cell >= first] == codes
