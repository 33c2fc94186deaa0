"""A rough model of price, quick enough to be fitted while reading, against which rows and columns are judged.

    log price = centre + slope * log area + sum over terms of effect[the row's bin] + residual

The terms are fitted in turn to the clipped residuals, as one pass of backfitting (Hastie and
Tibshirani, Generalized Additive Models, 1990). A sale's own residual leaves that sale out of its bins.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from comparand.arrays import Floats, Ints

SAMPLE_SIZE = 3000
MOST_TERMS = 60
BINS = 8
SHRINKAGE = 2.0
"""A bin's mean counts this many more sales, at zero."""
LEAST_GAIN = 0.01
CLIP = 2.5
"""In robust standard deviations."""
MAD_TO_DEVIATION = 1.4826

Binning = Callable[[pl.DataFrame, pl.DataFrame], Ints]
"""From a table and its facts to each row's bin. 0 is for a gap or a label not seen."""


@dataclass(frozen=True)
class Pilot:
    rows: Ints
    """(sale) the positions that it was fitted on."""
    centre: float
    slope: float
    usual_area: float
    terms: list[tuple[Binning, Floats]]
    own_effects: dict[str, Floats]
    """By column, (sale): what its term added for those rows."""
    own_residuals: Floats
    expected: Floats
    """(sale) the log price less its residual."""

    @classmethod
    def fit(cls, table: pl.DataFrame, facts: pl.DataFrame, rows: Ints, names: list[str]) -> "Pilot":
        rows = rows[:: 1 + len(rows) // SAMPLE_SIZE]
        table, facts = table.select(names[:MOST_TERMS])[rows] if names else table, facts[rows]
        # Rows that repeat a date and a price may be one deed, whose price is no home's.
        alone = facts.select(pl.struct("date", "price").is_unique()).to_series().to_numpy()
        weights = alone.astype(float) if alone.mean() > 0.5 else np.ones(len(rows))
        prices, areas = np.log(facts["price"].to_numpy()), _log_areas(facts)
        usual_area = float(np.nanmedian(areas)) if np.isfinite(areas).any() else 0.0
        sizes = np.nan_to_num(areas - usual_area)
        slope = _slope(sizes, prices - np.median(prices), weights)
        centre = float(np.median((prices - slope * sizes)[weights > 0]))
        residuals, terms, own = prices - centre - slope * sizes, [], {}
        for name, binning in _binnings(table, facts, names[:MOST_TERMS]):
            bins, limit = binning(table, facts), CLIP * deviation(residuals)
            clipped = np.clip(residuals, -limit, limit)
            sums, counts = np.bincount(bins, weights * clipped), np.bincount(bins, weights)
            effects = (sums[bins] - weights * clipped) / (counts[bins] - weights + SHRINKAGE)
            if weights @ (clipped - effects) ** 2 < (1 - LEAST_GAIN) * (weights @ clipped**2):
                residuals, own[name] = residuals - effects, effects
                terms.append((binning, sums / (counts + SHRINKAGE)))
        return cls(rows, centre, slope, usual_area, terms, own, residuals, prices - residuals)

    def residuals(self, table: pl.DataFrame, facts: pl.DataFrame) -> Floats:
        """For any rows with a positive price."""
        expected = self.centre + self.slope * np.nan_to_num(_log_areas(facts) - self.usual_area)
        for binning, effects in self.terms:
            expected += np.append(effects, 0)[np.minimum(binning(table, facts), len(effects))]
        return np.asarray(np.log(facts["price"].to_numpy()) - expected)


def deviation(values: Floats) -> float:
    """A standard deviation that outliers do not sway, and that is never 0."""
    return max(MAD_TO_DEVIATION * float(np.median(np.abs(values - np.median(values)))), 0.01)


def _log_areas(facts: pl.DataFrame) -> Floats:
    areas = facts["area"].to_numpy()
    return np.asarray(np.log(np.where(areas > 0, areas, np.nan)))


def _slope(sizes: Floats, prices: Floats, weights: Floats) -> float:
    x, y = np.clip(sizes, -1.5, 1.5), np.clip(prices, -2, 2)
    return float(np.clip(weights @ (x * y) / (weights @ x**2 + 1e-9), 0, 1.2))


def _binnings(
    table: pl.DataFrame, facts: pl.DataFrame, names: list[str]
) -> Iterator[tuple[str, Binning]]:
    def of_fact(fact: str, bins: int) -> Binning:
        binned = _binned(facts[fact], bins)
        return lambda _, facts: binned(facts[fact])

    def of_column(name: str) -> Binning:
        binned = _binned(table[name], BINS)
        return lambda table, _: binned(table[name])

    def of_place(bins: int) -> Binning:
        north, east = of_fact("latitude", bins), of_fact("longitude", bins)
        return lambda table, facts: north(table, facts) * (bins + 1) + east(table, facts)

    yield "the date", of_fact("date", 2 * BINS)
    if facts["latitude"].count():
        yield from ((f"{bins} places", of_place(bins)) for bins in (BINS, 3 * BINS))
    # Categories first: they are usually the places, which the numbers would otherwise stand in for.
    for name in sorted(names, key=lambda name: table[name].dtype != pl.String):
        yield name, of_column(name)


def _binned(column: pl.Series, bins: int) -> Callable[[pl.Series], Ints]:
    if column.dtype == pl.String:
        levels = column.drop_nulls().unique().sort()
        codes = pl.int_range(1, len(levels) + 1, eager=True)
        return lambda labels: labels.replace_strict(
            levels, codes, default=0, return_dtype=pl.Int64
        ).to_numpy()
    known = np.sort(column.drop_nulls().to_physical().to_numpy())
    edges = np.unique(known[np.arange(1, bins) * len(known) // bins]) if len(known) else known

    def binned(values: pl.Series) -> Ints:
        numbers = values.to_physical().cast(pl.Float64).to_numpy()
        return np.where(np.isnan(numbers), 0, 1 + np.searchsorted(edges, numbers))

    return binned
