"""A market that rises while the model's sales last, and then falls."""

import datetime

import numpy as np
import polars as pl
import pytest
from markets import GROWTH, START, changes, coverage, simulate, unsold, width

import comparand as cp

TURN, FALL = 4.0, -0.10
LATER = datetime.date(2025, 6, 15)


def level(day):
    years = (day - START).days / 365.25
    return GROWTH * min(years, TURN) + FALL * max(years - TURN, 0)


def published(first=datetime.date(2015, 1, 15), last=LATER, wander=lambda years: 0):
    days = pl.date_range(first, last, "1mo", eager=True)
    logs = [level(day) + wander((day - START).days / 365.25) for day in days]
    return pl.DataFrame({"month": days.dt.strftime("%Y-%m"), "hpi": 100 * np.exp(logs)})


@pytest.fixture(scope="module")
def few(homes):
    return unsold(homes).head(50)


def test_the_index_removes_the_bias_and_narrows_the_range(model, homes):
    years = (homes["sale_date"] - START).dt.total_days() / 365.25
    prices = homes["price"] * np.exp(level(LATER) - GROWTH * years)
    projected = model.value(unsold(homes), as_of=LATER)
    followed = model.value(unsold(homes), as_of=LATER, index=published())
    assert (projected["value"] / prices).log().mean() > 0.15
    assert abs((followed["value"] / prices).log().mean()) < 0.012
    assert 0.87 < coverage(followed, prices) < 0.95
    assert width(followed) < 0.95 * width(projected)
    assert "the price level follows" in followed.notices[-1]


def test_the_past_is_untouched_and_the_value_continuous(model, few):
    last, day = model.last_date, datetime.timedelta(1)
    days = [datetime.date(2019, 6, 1), datetime.date(2022, 1, 1), last, last + day]
    dated = few[[0] * 4].with_columns(on=pl.Series(days))
    plain, followed = (model.value(dated, as_of_column="on", index=i) for i in (None, published()))
    assert followed.table.head(3).equals(plain.table.head(3))
    for name in ("value", "low", "high"):
        assert followed[name][3] == pytest.approx(followed[name][2], rel=0.002)


def test_the_default_date_is_the_latest_period_and_later_ones_are_projected(model, few):
    at_end = model.value(few, index=published())
    assert at_end["as_of"].unique().to_list() == [LATER]
    assert "the index's latest period" in at_end.sentences()[0]
    next_day, next_year = (
        model.value(few, index=published(), as_of=day) for day in ("2025-06-16", "2026-06-15")
    )
    assert np.abs(changes(next_day, at_end)).max() < 0.002
    assert FALL < changes(next_year, at_end).mean() < -0.01
    assert width(next_year) > 1.1 * width(at_end)
    assert "projected from there" in next_year.notices[-1]


def test_the_range_answers_to_how_the_index_tracked(model, few):
    good, short, bad = (
        model.value(few, index=index)
        for index in (
            published(),
            published(first=datetime.date(2023, 12, 15)),
            published(wander=lambda years: 0.1 * np.sin(2 * years)),
        )
    )
    assert width(good) < width(short) < width(bad)
    assert ["badly" in values.notices[-1] for values in (good, short, bad)] == [False, False, True]


@pytest.mark.parametrize("terms", [{}, {"own_sales": True}, {"held_out": True, "equity": 1}])
def test_every_mode_moves_alike_and_the_grid_multiplies_out(model, market, terms):
    sold, terms = unsold(market).head(20), terms | {"as_of": LATER}
    steeper = published(wander=lambda years: 0.1 * (years > 5))
    values, higher = (model.value(sold, index=index, **terms) for index in (published(), steeper))
    assert changes(higher, values) == pytest.approx(0.1, abs=1e-4)
    grid, plain = (model.explain(sold, 3, index=index, **terms) for index in (published(), None))
    assert grid.value == values["value"][2]
    assert grid.base * grid.steps["factor"].product() == pytest.approx(grid.value, rel=1e-9)
    moved = (grid.steps["factor"] / plain.steps["factor"]).to_list()
    assert moved == pytest.approx([grid.value / plain.value, *[1] * (len(moved) - 1)], rel=1e-4)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"index": published(first=datetime.date(2024, 3, 15))}, "from an earlier date"),
        ({"index": published(last=datetime.date(2023, 12, 15))}, "Download a newer one"),
        ({"index": published(), "as_of": "2023-01-01"}, "no effect"),
        ({"index": published(), "own_dates": True}, "no effect"),
        ({"index_series": "York"}, "no effect without index="),
    ],
)
def test_an_index_that_cannot_help_is_refused(model, few, terms, message):
    with pytest.raises(cp.ComparandError, match=message):
        model.value(few, **terms)


def test_appraise_follows_an_index_and_keeps_its_file(tmp_path):
    sales = simulate(150).drop("truth")
    published().write_csv(path := tmp_path / "values.csv")
    result = cp.appraise(sales, index=path, quick=True)
    assert result.values["as_of"].unique().to_list() == [LATER]
    assert {grid.as_of for grid in result.samples.values()} == {LATER}
    for write in (
        lambda: cp.appraise(sales, index=path, out=tmp_path),
        lambda: result.save(tmp_path),
        lambda: result.values.save(path),
    ):
        with pytest.raises(cp.ComparandError, match="overwrite an input"):
            write()
    with pytest.raises(cp.ComparandError, match="no dates"):
        cp.appraise(sales.drop("sale_date"), index=path)


def test_batch_follows_an_index_and_redoes_its_parts_for_a_new_one(model, few, tmp_path):
    model.save(tmp_path / "model")
    files = {tmp_path / "old.csv": datetime.date(2022, 1, 1), tmp_path / "new.csv": LATER}
    for path, day in files.items():
        few.with_columns(on=day).write_csv(path)
    terms = {"index": tmp_path / "index.csv", "as_of_column": "on"}
    for last in (datetime.date(2024, 9, 15), LATER):
        published(last=last).write_csv(terms["index"])
        done = cp.batch(tmp_path / "model", list(files), out=tmp_path / "out", workers=1, **terms)
        expected = model.value(list(files), **terms)
        assert done.reused == 0
        assert done.scan().collect()["value"].equals(expected["value"])
        assert done.notices == expected.notices[-1:]
