"""Fitting the additive model by robust, penalised least squares.

The coefficients b minimise sum of w[i] * (y[i] - X[i] b - cell[i])² / noise² + b' precision b, with
the cells as random effects and w as Cauchy weights, found by iteration.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import linalg, sparse

from comparand.arrays import Flags, Floats, Ints
from comparand.compute import in_parallel
from comparand.reading import vocabulary
from comparand.sales import Homes
from comparand.stats.least_squares import CrossProducts, robust_weights
from comparand.stats.linear_spline import basis
from comparand.stats.neighbours import split_order
from comparand.stats.trend import MONTH, Level, Trend, months_of
from comparand.valuation.additive.drift_fitting import Residuals, fit_drift
from comparand.valuation.additive.effects import Additive, Curve
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.attributes import CLIP
from comparand.valuation.inputs.encoding import Encoded, encode_sales

PROJECTED_YEARS = 10
GROWTH = 0.03
"""The yearly rise expected of a market whose own sales say nothing. By trial, on rolling origins."""
MOST_LEVELS = 1200
MOST_LEVELS_EACH = 200
"""Dummies across all categories, and for one. Rarer levels are left to the comparables."""
# The rest by trial.
CELL_SIZE = 20
SMALL_MARKET = 2000
# Prior standard deviations, in log price: of a curve's slope and bends, a level and a cell.
SLOPE, BEND, LEVEL, CELL = 0.1, 0.025, 0.05, 0.3


@dataclass(frozen=True)
class _Design:
    matrix: Any
    """Sparse, (sale, coefficient)."""
    precision: Floats
    """The coefficients' prior precision; zero for the price level, whose prior is learned."""
    edges: Ints
    """Where each block of columns starts: the curves, the missing flags, each category, the selection and the
    price level."""
    cells: Ints

    def products(
        self, log_prices: Floats, weights: Floats, rows: Ints, noise: float
    ) -> CrossProducts:
        """The cross-products of some rows, with the cells' random effects integrated out."""
        matrix, log_prices, weights = self.matrix[rows], log_prices[rows], weights[rows]
        members = sparse.csr_array(
            (weights, (self.cells[rows], np.arange(len(rows)))), (self.cells.max() + 1, len(rows))
        )
        shrink = 1 / (members.sum(axis=1) + (noise / CELL) ** 2)
        between = CrossProducts.of(members @ matrix, members @ log_prices, shrink)
        return CrossProducts.of(matrix, log_prices, weights) - between

    def with_trend(self, trend: Trend, periods: Floats) -> Floats:
        precision = self.precision.copy()
        precision[-len(periods) :, -len(periods) :] = linalg.inv(trend.covariance(periods, periods))
        return precision

    def within(self, values: Floats, weights: Floats, noise: float) -> Floats:
        """Each value less its cell's level."""
        totals = np.bincount(self.cells, weights * values)
        levels = totals / (np.bincount(self.cells, weights) + (noise / CELL) ** 2)
        return np.asarray(values - levels[self.cells])


@dataclass(frozen=True)
class _Pilot:
    """A first fit on every sale, which settles their weights and the trend's prior."""

    knots: list[Floats]
    design: _Design
    weights: Floats
    noise: float
    coefficients: Floats
    residuals: Floats
    level: Level

    def importance(self) -> Floats:
        """Each attribute's typical effect within a cell, going by a sample of the cells."""
        design, sizes = self.design, []
        sample = design.cells % (1 + len(self.weights) // 20_000) == 0
        few = replace(design, matrix=design.matrix[sample].tocsc(), cells=design.cells[sample])
        for start, stop in pairwise(design.edges[:-2]):
            effect = few.matrix[:, start:stop] @ self.coefficients[start:stop]
            sizes.append(few.within(effect, self.weights[sample], self.noise).std())
        return np.delete(sizes, len(self.knots))


def _weights(residuals: Floats, placed: Flags) -> tuple[Floats, float]:
    """Robust weights, and the noise. No cell takes the location out of an unplaced sale's price, so
    it counts for less. Otherwise a month's mix of such sales would pass for the price level.
    """
    if min(placed.sum(), (~placed).sum()) < CELL_SIZE:
        return robust_weights(residuals)
    weights = np.empty(len(residuals))
    weights[placed], noise = robust_weights(residuals[placed])
    weights[~placed], their_noise = robust_weights(residuals[~placed])
    weights[~placed] *= min(noise / their_noise, 1) ** 2
    return weights, noise


def _pilot(sales: Encoded, log_prices: Floats) -> _Pilot:
    knots, periods = [_knots(column) for column in sales.numbers.T], months_of(sales.years)
    design = _design(sales, knots, periods)
    precision = design.with_trend(Trend.usual(), periods)
    log_prices = log_prices - sales.of_texts[np.arange(len(sales)), sales.folds]
    weights: Floats = np.ones(len(sales))
    noise = 0.15
    for _ in range(3):
        products = design.products(log_prices, weights, np.arange(len(sales)), noise)
        coefficients = products.solve(precision * noise**2)
        residuals = design.within(log_prices - design.matrix @ coefficients, weights, noise)
        weights, noise = _weights(residuals, sales.placed)
    evidence = products.profile(np.arange(*design.edges[-2:]), design.precision * noise**2)
    level = Level.fit(periods, evidence.scaled(1 / (1.2 * noise) ** 2))
    return _Pilot(knots, design, weights, noise, coefficients, residuals, level)


def unexplained_by(sales: Encoded, log_prices: Floats) -> Floats:
    """What the attributes, the date and the cell leave of each log price, on a quick fit."""
    return _pilot(sales, log_prices).residuals


def first_effects(sales: Encoded, log_prices: Floats) -> tuple[Floats, Floats]:
    """On a quick fit: what the attributes and the date leave, and their effects as (sale, effect)."""
    pilot = _pilot(sales, log_prices)
    matrix, coefficients = pilot.design.matrix.tocsc(), pilot.coefficients
    effects = [matrix[:, a:b] @ coefficients[a:b] for a, b in pairwise(pilot.design.edges)]
    return log_prices - np.sum(effects, axis=0), np.transpose(effects)


def fit_level(sales: Homes) -> tuple[Level, Encoded]:
    """The quality-adjusted price level, and the sales as it saw them."""
    # A rent or a fee rises with the market, and would take part of the rise for quality.
    numbers = (c.name for c in sales.attributes if c.dtype.is_numeric())
    rising = set(filter(vocabulary.RUNNING_COST.matches, numbers))
    features = tuple(name for name in sales.layout.features if name not in rising)
    encoded = encode_sales(sales.with_attributes(features))[1]
    logs = np.log(sales.numbers("price"))
    return _pilot(encoded, logs - np.median(logs)).level, encoded


def fit_additive(sales: Encoded, log_prices: Floats) -> Additive:
    """`log_prices` are about their median."""
    folds, of_texts = sales.folds, sales.of_texts
    pilot = _pilot(sales, log_prices)
    knots, design, weights, noise = pilot.knots, pilot.design, pilot.weights, pilot.noise
    trend, periods = pilot.level.trend, pilot.level.times
    precision = design.with_trend(trend, periods)

    unexplained = Residuals(pilot.residuals, weights / (1.2 * noise) ** 2, design.cells)
    drift = fit_drift(sales, unexplained, pilot.importance())

    def without(fold: int) -> Floats:
        rows = np.flatnonzero(folds != fold)
        current = log_prices - of_texts[:, fold] - (drift.at(sales.in_fold(fold)) if drift else 0)
        found = design.products(current, weights, rows, noise).solve(precision * noise**2)
        # The pilot's weights saw this fold's prices, which in a small market can tell.
        for _ in range(2 if len(sales) < SMALL_MARKET else 0):
            left = design.within(current - design.matrix @ found, weights * (folds != fold), noise)
            own = np.ones(len(sales))
            own[rows] = _weights(left[rows], sales.placed[rows])[0]
            found = design.products(current, own, rows, noise).solve(precision * noise**2)
        return found

    by_fold = np.array(in_parallel(without, range(folds.max() + 1)))
    coefficients = np.vstack([by_fold, by_fold.mean(axis=0)])
    *parts, _, levels = np.split(coefficients, design.edges[1:-1], axis=1)
    curves = tuple(map(Curve, knots, parts))
    index, variance = _index(trend, periods, levels, sales.years)
    missing, *categories = parts[len(knots) :]
    width = len(knots) + len(categories)
    additive = Additive(curves, missing, tuple(categories), index, variance, drift, np.ones(width))
    effects = additive.effects(sales.in_fold(ALL_FOLDS))
    for effect in effects.T:
        effect[:] = design.within(effect - effect.mean(), weights, noise)
    return replace(additive, importance=np.sqrt(np.square(effects, dtype=float).mean(axis=0)))


def _knots(scores: Floats) -> Floats:
    """Quantiles, with a knot at each end of the scale so that the slope carries on outwards."""
    count = int(np.clip(len(scores) ** (1 / 3) / 1.5, 2, 16))
    inner = np.quantile(scores, np.linspace(0.002, 0.998, count), method="nearest")
    knots = np.unique(np.r_[-CLIP - 0.5, inner, CLIP + 0.5])
    return np.asarray(knots[np.r_[True, np.diff(knots) > 0.05]])


def _design(sales: Encoded, knots: list[Floats], periods: Floats) -> _Design:
    count = len(sales)
    blocks, priors = [], []
    for scores, points in zip(sales.numbers.T, knots, strict=True):
        blocks.append(basis(points, scores))
        slopes = np.diff(np.eye(len(points)), axis=0) / np.diff(points)[:, None]
        bends = np.diff(slopes, axis=0) / BEND
        priors.append(bends.T @ bends + slopes.T @ slopes / len(slopes) / SLOPE**2 + 0.1)
    blocks.append(sparse.csr_array(sales.missing, dtype=float))
    priors.append(np.eye(sales.missing.shape[1]) / LEVEL**2)
    for codes, common in zip(sales.codes.T, _common_levels(sales.codes), strict=True):
        entries = (np.ones(count), np.minimum(codes, common), np.arange(count + 1))
        blocks.append(sparse.csr_array(entries, (count, common + 1)))
        priors.append(np.eye(common + 1) / LEVEL**2)
    blocks.append(sparse.csr_array(_selection(sales, periods)))
    priors.append(np.eye(2) / CELL**2)
    blocks.append(basis(periods, sales.years))
    priors.append(np.zeros((len(periods), len(periods))))

    starts = np.cumsum([0] + [block.shape[1] for block in blocks])
    return _Design(
        sparse.hstack(blocks, format="csr"), linalg.block_diag(*priors), starts, cells_of(sales)
    )


def _selection(sales: Encoded, periods: Floats) -> Floats:
    """(sale, 2): how far the share of sales with no coordinates was from usual in its month.

    When flats go without for a while, the sales that have them get dearer, though the market does not.
    The two columns, for sales with coordinates and without, keep that out of the price level.
    """
    lacks, months = sales.position_error > 0, basis(periods, sales.years)
    counts, lacking = months.sum(axis=0) + 1e-9, months.T @ lacks
    near = np.exp(-np.abs(periods[:, None] - periods))
    usual = near @ lacking / (near @ counts)
    excess = months @ ((lacking - usual * counts) / (counts + CELL_SIZE))
    return np.column_stack([excess * ~lacks, excess * lacks])


def cells_of(sales: Encoded, size: int = CELL_SIZE) -> Ints:
    """Small patches of the map. Cell 0 holds the sales that have no place."""
    cells = np.zeros(len(sales), np.intp)
    if sales.position.any():
        order, edges = split_order(sales.position, size)
        cells[order] = np.repeat(np.arange(1, len(edges)), np.diff(edges))
        cells[~sales.placed] = 0
    return cells


def _common_levels(codes: Ints) -> list[int]:
    """How many of each category's levels get a dummy."""
    counts = [np.bincount(column) for column in codes.T]
    most = min(MOST_LEVELS_EACH, MOST_LEVELS // max(len(counts), 1))
    return [int((count[:most] >= 3).sum()) for count in counts]


def _index(trend: Trend, periods: Floats, levels: Floats, years: Floats) -> tuple[Curve, Curve]:
    if years.min() == years.max():
        flat = np.repeat(levels[:, -1:], 2, axis=1)
        return Curve(periods, flat), Curve(periods, np.zeros((1, 2)))
    ahead = periods[-1] + MONTH * np.arange(1, 12 * PROJECTED_YEARS + 1)
    carry, variance = trend.project(periods, ahead)
    growth = GROWTH * (ahead - periods[-1] - carry @ (periods - periods[-1]))
    index = Curve(np.r_[periods, ahead], np.hstack([levels, levels @ carry.T + growth]))
    # Before the first sale the level is held flat, and is as uncertain as after the last.
    variance = np.maximum.accumulate(variance)
    times = np.r_[periods[0] + periods[-1] - ahead[::-1], periods[[0, -1]], ahead]
    return index, Curve(times, np.r_[variance[::-1], 0, 0, variance][None])
