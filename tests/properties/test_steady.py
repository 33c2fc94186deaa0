"""What should not move a value hardly does, and more of a good thing does not lower it."""

import datetime

import numpy as np
import polars as pl
import pytest
from markets import changes, error, unsold

import comparand as cp


def noisy(table, count):
    columns = np.random.default_rng(len(table)).normal(size=(count, len(table))).round(2)
    return table.hstack(pl.DataFrame({f"x{k}": column for k, column in enumerate(columns)}))


def misdated(sales, date):
    is_first = pl.int_range(pl.len()) == 0
    return sales.with_columns(sale_date=pl.when(is_first).then(date).otherwise("sale_date"))


REFITS = {
    "seed": lambda sales: cp.fit(sales, seed=1),
    "one more sale": lambda sales: cp.fit(
        pl.concat([sales, sales[0].with_columns(parcel_id=pl.lit("X"))])
    ),
    "a late date": lambda sales: cp.fit(misdated(sales, datetime.date(2026, 6, 1))),
    "an early date": lambda sales: cp.fit(misdated(sales, datetime.date(2013, 6, 1))),
}


@pytest.fixture(scope="module", params=REFITS)
def refitted(request, sales):
    return REFITS[request.param](sales)


@pytest.fixture(scope="module")
def shuffled(sales):
    return cp.fit(sales.sample(fraction=1, shuffle=True, seed=0))


@pytest.fixture(scope="module")
def small(sales):
    """Models of a thousand sales, without and with 250 columns of noise."""
    return cp.fit(sales.head(1000)), cp.fit(noisy(sales.head(1000), 250))


def test_a_slight_change_to_the_fit_hardly_moves_a_value(door, model, refitted, homes):
    moves = changes(door.value(refitted, unsold(homes)), door.value(model, unsold(homes)))
    assert refitted.last_date == model.last_date
    assert abs(np.median(moves)) < 0.004
    assert np.quantile(np.abs(moves), 0.99) < 0.03


def test_the_order_of_the_sales_counts_for_nothing(door, model, shuffled, homes):
    assert door.value(shuffled, unsold(homes)).equals(door.value(model, unsold(homes)))


@pytest.mark.parametrize(
    "better",
    [
        pl.col("bathrooms") + 1,
        pl.col("grade") + 1,
        pl.col("sqft_lot") * 1.3,
        pl.col("sqft_living") * 1.1,
    ],
    ids=lambda change: change.meta.output_name(),
)
def test_more_of_a_good_thing_does_not_lower_a_value(door, model, sales, homes, better):
    roll = pl.concat([unsold(homes).head(400), unsold(sales).head(400)])
    moves = changes(door.value(model, roll.with_columns(better)), door.value(model, roll))
    assert np.median(moves) > 0.02
    assert np.mean(moves < -0.02) < 0.01


def test_useless_columns_cost_no_accuracy(door, small, homes):
    table = noisy(unsold(homes).head(300), 250)
    plain, padded = (
        error(door.value(model, table, as_of_column="sale_date"), homes["price"].head(300))
        for model in small
    )
    assert padded < 1.03 * plain
    # They stay out of every stage whose time grows with the square of the columns.
    assert sum(name.startswith("x") for name in small[1].unused) >= 248
