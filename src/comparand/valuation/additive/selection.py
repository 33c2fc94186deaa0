"""Leaving out the columns that say nothing of the price.

Each one that stays costs accuracy, since its effect is fitted to noise, and the fit's time grows with
the square of their number. So each is tested alone, against the price and then against what the
convincing ones leave of it, at a set false discovery rate (Benjamini and Hochberg, 1995).
"""

from typing import Any

import numpy as np
import polars as pl
from scipy import special

from comparand.arrays import Flags, Floats, Ints
from comparand.sales import Homes
from comparand.valuation.additive.fitting import unexplained_by
from comparand.valuation.inputs.encoding import encode_sales

# All by trial.
FALSE_DISCOVERIES = 0.01
HARMLESS = 8
"""So few doubtful columns all stay: they cost little, and a small market cannot prove a real one."""
MOST_ATTRIBUTES = 100
MOST_SALES = 20_000
BINS = 5


def select_attributes(sales: Homes) -> list[str]:
    """The attributes worth fitting, in their order."""
    names = np.array(sales.layout.features, object)
    if len(names) <= HARMLESS:
        return list(names)
    sales = sales.take(slice(None, None, 1 + len(sales) // MOST_SALES))
    log_prices = np.log(sales.numbers("price"))
    log_prices -= np.median(log_prices)
    groups = [_groups(sales.table[name]) for name in names]
    is_area = names == sales.roles.area

    def evidence(target: Floats) -> Floats:
        """Each attribute's log p-value."""
        clipped = np.clip(target, *np.quantile(target, [0.01, 0.99]))
        return np.array([_log_p_value(*group, clipped - clipped.mean()) for group in groups])

    log_p = np.where(is_area, -np.inf, evidence(log_prices))
    kept = _discoveries(log_p, MOST_ATTRIBUTES // 2)
    if (~kept).sum() > HARMLESS:
        left = unexplained_by(encode_sales(sales.with_attributes(names[kept]))[1], log_prices)
        kept = _discoveries(
            np.where(kept, -np.inf, np.minimum(log_p, evidence(left))), MOST_ATTRIBUTES
        )
    return list(names if (~kept).sum() <= HARMLESS else names[kept])


def _groups(column: pl.Series) -> tuple[Ints, Floats | None]:
    """A category's levels; or a number's bins, and its centred ranks. A blank is a group too."""
    if not column.dtype.is_numeric() or column.n_unique() <= BINS:
        return column.rank("dense").fill_null(0).to_numpy().astype(np.intp), None
    ranks = column.rank().to_numpy() / (column.count() + 1) - 0.5
    return np.nan_to_num(BINS * (ranks + 0.5), nan=BINS).astype(np.intp), np.nan_to_num(ranks)


def _log_p_value(groups: Ints, ranks: Floats | None, target: Floats) -> float:
    """Of the analysis of variance over the groups, or of the trend in the ranks if that is surer."""
    sizes, total = np.bincount(groups), float(target @ target) + 1e-12
    between = np.sum(np.bincount(groups, target) ** 2 / np.maximum(sizes, 1))
    tests: list[tuple[Any, Any]] = [(between / total, np.count_nonzero(sizes) - 1)]
    if ranks is not None:
        tests.append(((ranks @ target) ** 2 / (ranks @ ranks) / total, 1))
    # With no effect, the share explained on k degrees of freedom is Beta(k / 2, (n - 1 - k) / 2).
    p_values = [
        special.betaincc(k / 2, (len(target) - 1 - k) / 2, min(share, 1))
        for share, k in tests
        if 0 < k < len(target) - 1
    ]
    return float(np.log(len(tests) * min(p_values, default=1) + 1e-300))


def _discoveries(log_p: Floats, most: int) -> Flags:
    order = np.argsort(log_p, kind="stable")
    passing = log_p[order] <= np.log(FALSE_DISCOVERIES * np.arange(1, len(order) + 1) / len(order))
    kept = np.zeros(len(order), bool)
    kept[order[: min(np.flatnonzero(passing).max(initial=-1) + 1, most)]] = True
    return kept
