"""Catching a column that was computed from the price, or that follows it, by its values alone."""

from collections.abc import Callable

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.reading import vocabulary
from comparand.reading.inference.pilot import Pilot, deviation

SAMPLE_SIZE = 600
FEWEST_ROWS = 12
MOST_DIVISORS = 25
EXACT = 0.002
"""A column this little out of order is a function of its key, give or take rounding."""
# All by judgement.
LARGE_SUM = 10_000
"""Little else about a home runs to so large a number and rises with its price."""
SMALLEST_SHARE = 0.001
"""Of the price: a year's tax is more."""
LARGE_SHARE = 0.05


def computed_from_price(
    columns: pl.DataFrame, facts: pl.DataFrame, area: str | None, estimates: pl.DataFrame
) -> list[str]:
    """The columns that rise or fall strictly with the price, or with its ratio to another column.

    Or with one of the `estimates`, which are other prices.
    """
    rows = (facts["price"] > 0).arg_true()
    rows = rows.gather_every(1 + len(rows) // SAMPLE_SIZE)
    price, days = facts["price"][rows].to_numpy(), facts["date"][rows].to_physical().to_numpy()
    values = {column.name: _as_numbers(column, price) for column in columns[rows]}
    numeric = [name for name in values if columns[name].dtype.is_numeric()]
    to_price = {name: _disorder(column, price) for name, column in values.items()}
    divisors = sorted(numeric, key=lambda name: (name != area, to_price[name]))[:MOST_DIVISORS]
    with np.errstate(divide="ignore", invalid="ignore"):
        keys = [(name, np.where(values[name], price / values[name], np.nan)) for name in divisors]
    keys += [
        (name, price - values[name])
        for name in divisors
        if np.nanmax(values[name], initial=0) > np.median(price) / 20
    ]

    known = {c.name: np.where((x := c.gather(rows).to_numpy()) > 0, x, np.nan) for c in estimates}
    keys += [(name, price / estimate) for name, estimate in known.items()]

    def is_computed(name: str) -> bool:
        column = values[name]

        def is_exact(disorder: float, bound: float) -> bool:
            """And not merely because both follow the area."""
            return disorder < bound and (
                area not in values or disorder < _disorder(column, values[area]) / 5
            )

        if is_exact(to_price[name], 5 * EXACT):
            return True
        if name in numeric and any(
            _is_roughly_ordered(column, x) and is_exact(_disorder(column, x), EXACT)
            for x in known.values()
        ):
            return True
        if name in numeric and _is_indexed(column / price, days):
            return True
        # A count of rooms is the price over the price per room, but it came first.
        if name in numeric and len(np.unique(column[np.isfinite(column)])) <= 20:
            keyed = [pair for pair in keys if pair[0] == area]
        else:
            keyed = [pair for pair in keys if pair[0] != name]
        return any(
            _is_roughly_ordered(column, key)
            and (disorder := _disorder(column, key)) < EXACT
            and disorder < _disorder(column, (values | known)[other]) / 10
            for other, key in keyed
        )

    return [name for name in values if name != area and to_price[name] < 2 and is_computed(name)]


def may_be_money(values: pl.Series, prices: pl.Series) -> bool:
    """Whether a column's header leaves it open, and its numbers are large and varied enough."""
    if not values.dtype.is_numeric() or not vocabulary.concepts(values.name) <= {
        "amount",
        "previous",
        "building",
        "lot",
        "sale",
        "listing",
    }:
        return False
    shares = (values / prices).filter(values > 0).to_numpy()
    if len(shares) < FEWEST_ROWS or values.n_unique() < min(30, len(shares) / 2):
        return False
    sums = values.filter(values > 0).to_numpy()
    rises = correlation(np.log(sums), np.log(sums / shares)) > 0.3
    return bool(rises and SMALLEST_SHARE < np.median(shares) < 10 and np.median(sums) > 20)


def follows_the_price(
    whole: pl.Series, values: pl.Series, prices: pl.Series, pilot: Callable[[], Pilot]
) -> bool:
    """Whether a column that `may_be_money` knows what the attributes cannot explain of the price.

    The zeros are passed over, since a home bought for cash has no loan.
    """
    sums, shares = (x.filter(values > 0).to_numpy() for x in (values, values / prices))
    is_large = np.median(shares) > LARGE_SHARE
    if is_large and np.median(sums) >= LARGE_SUM:
        return correlation(np.log(sums), np.log(sums / shares)) > 0.5
    model = pilot()
    own = whole.gather(model.rows).to_numpy()
    known = own > 0
    if known.sum() < FEWEST_ROWS:
        return False
    # The partial correlation with the price, given what the pilot expects.
    logs, residuals, expected = (
        np.log(own[known]),
        model.own_residuals[known],
        model.expected[known],
    )
    expected = expected - expected.mean()
    unexplained = logs - expected * (expected @ logs) / (expected @ expected + 1e-12)
    least = max(0.4 if is_large else 0.55, 3 / np.sqrt(known.sum()))
    return correlation(*map(_clipped, (unexplained, residuals))) > least


def correlation(first: Floats, second: Floats) -> float:
    """Pearson's; 0 where either does not vary."""
    x, y = first - first.mean(), second - second.mean()
    return float(x @ y / (np.sqrt((x @ x) * (y @ y)) or np.inf))


def _clipped(values: Floats) -> Floats:
    reach = 3 * deviation(values)
    return np.asarray(np.clip(values - np.median(values), -reach, reach))


def _as_numbers(column: pl.Series, price: Floats) -> Floats:
    """Text stands for its level's median price, which finds price bands."""
    if column.dtype != pl.String:
        return column.to_physical().cast(pl.Float64).to_numpy()
    if column.n_unique() > len(column) / 10:
        return np.full(len(column), np.nan)
    codes = column.rank("dense").fill_null(0).to_numpy()
    counts = np.bincount(codes)
    middles = np.minimum(np.cumsum(counts) - (counts + 1) // 2, len(codes) - 1)
    return np.where(codes > 0, price[np.lexsort((price, codes))][middles][codes], np.nan)


def _disorder(column: Floats, key: Floats) -> float:
    """One less the rank correlation with the column's best arrangement; 2 if too little is known."""
    known = np.isfinite(column) & np.isfinite(key)
    if known.sum() < FEWEST_ROWS:
        return 2.0
    _, codes, counts = np.unique(column[known], return_inverse=True, return_counts=True)
    if counts.max() > 0.85 * known.sum() or (len(counts) < 4 and known.sum() < 250):
        return 2.0
    ranks = (np.cumsum(counts) - counts / 2)[codes][np.argsort(key[known], kind="stable")]
    ordered = np.sort(ranks)
    # A few mistyped rows must not hide the rule that the others follow.
    kept = len(ranks) - (len(ranks) // 40 if len(counts) > 20 else 0)
    misses = min(np.sort((ranks - best) ** 2)[:kept].mean() for best in (ordered, ordered[::-1]))
    return float(misses / (2 * ranks.var()))


def _is_roughly_ordered(column: Floats, key: Floats) -> bool:
    """A quick test on a few rows, which spares most pairs the full one."""
    signs = np.sign(column[:40] - column[:-41:-1]) * np.sign(key[:40] - key[:-41:-1])
    return bool(min((signs > 0).sum(), (signs < 0).sum()) <= 4)


def _is_indexed(ratio: Floats, days: Floats) -> bool:
    """Whether a ratio to the price depends on the date alone, as in today's money."""
    known = np.isfinite(ratio) & (ratio > 0)
    if known.sum() < FEWEST_ROWS:
        return False
    steps = np.abs(np.diff(np.log(ratio[known][np.argsort(days[known], kind="stable")])))
    return bool(np.quantile(steps, 0.7) < 0.004)
