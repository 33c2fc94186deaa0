"""Fitting the drift, with as much freedom as the sales give evidence for."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from comparand.arrays import Flags, Floats, Ints
from comparand.compute import in_parallel
from comparand.stats.least_squares import CrossProducts
from comparand.stats.linear_spline import locate
from comparand.stats.neighbours import split_order
from comparand.valuation.additive.drift import Drift, Groups
from comparand.valuation.folds import FOLDS
from comparand.valuation.inputs.encoding import Encoded

# By trial; the upper bounds keep the fit's time down.
FEWEST_YEARS = 1.5
MOST_KNOTS, MOST_REGIONS, MOST_KINDS = 12, 64, 12
REGION_SIZE = 300
MOST_SALES = 120_000
RATES = 0.001 * 2.0 ** np.arange(7)
"""The standard deviations of a year's drift that are tried."""
STEADY = 0.3
"""The variance of a path's constant slope, over that of its yearly steps."""
STANDING = 300.0
"""Likewise for its constant height, which is fitted and then dropped."""


@dataclass(frozen=True)
class Residuals:
    """What a first fit left. Sales are compared only within their cells."""

    values: Floats
    precisions: Floats
    cells: Ints


def fit_drift(sales: Encoded, residuals: Residuals, importance: Floats) -> Drift | None:
    """None for a history too short to drift in."""
    first, last = np.quantile(sales.years, [0.01, 1])
    if last - first < FEWEST_YEARS:
        return None
    groups, is_place = _groups(sales, importance)
    if not len(is_place):
        return None
    knots = np.linspace(first, last, min(MOST_KNOTS, 2 + int(last - first)))
    rows = np.flatnonzero(residuals.cells % (1 + len(sales) // MOST_SALES) == 0)
    shares = groups.shares(sales[rows])
    means = shares.mean(axis=0)
    shares -= means

    def without(fold: int) -> CrossProducts:
        kept = sales.folds[rows] != fold
        return _products(
            shares[kept], *locate(knots, sales.years[rows[kept]]), len(knots), residuals, rows[kept]
        )

    *by_fold, whole = in_parallel(without, range(FOLDS + 1))
    precision = _likeliest_prior(whole, last - knots, groups.regions, is_place)
    paths = np.reshape([part.solve(precision) for part in by_fold], (FOLDS, len(knots), -1))
    paths = np.vstack([paths, paths.mean(axis=0, keepdims=True)])
    paths -= paths[:, -1:]
    return Drift(groups, means, knots, paths.astype(np.float32))


def _products(
    shares: Floats, left: Ints, onward: Floats, knots: int, residuals: Residuals, rows: Ints
) -> CrossProducts:
    """With the cells' means taken out. A sale touches only two knots, so each span is done alone."""
    width = shares.shape[1]
    values, weights = residuals.values[rows], residuals.precisions[rows]
    cells = np.unique(residuals.cells[rows], return_inverse=True)[1]
    masses = np.bincount(cells, weights)
    values = values - (np.bincount(cells, weights * values) / masses)[cells]
    xx, xy = np.zeros((knots * width, knots * width)), np.zeros(knots * width)
    sums = np.zeros((len(masses), knots * width))
    for knot in np.unique(left):
        inside, columns = np.flatnonzero(left == knot), slice(knot * width, (knot + 2) * width)
        share = onward[inside, None]
        design = np.hstack([shares[inside] * (1 - share), shares[inside] * share])
        part = CrossProducts.of(design, values[inside], weights[inside])
        xx[columns, columns] += part.xx
        xy[columns] += part.xy
        entries = weights[inside], (cells[inside], np.arange(len(inside)))
        sums[:, columns] += sparse.csr_array(entries, (len(masses), len(inside))) @ design
    sums /= np.sqrt(masses)[:, None]
    return CrossProducts(xx - sums.T @ sums, xy, float(weights @ values**2))


def _likeliest_prior(
    evidence: CrossProducts, ago: Floats, regions: Floats, is_place: Flags
) -> Floats:
    """The paths' precision: random walks back from today, alike in regions that lie close."""
    in_time = linalg.inv(np.minimum.outer(ago, ago) + STEADY * np.outer(ago, ago) + STANDING)
    nearness = np.eye(len(is_place))
    distances = np.linalg.norm(regions[:, None, :2] - regions[None, :, :2], axis=2)
    if distances.any():
        nearness[: len(distances), : len(distances)] += np.exp(-distances / distances.mean())
    apart = linalg.inv(nearness)

    def precision(place: float, kind: float) -> Floats:
        rates = np.where(is_place, place, kind)
        return np.kron(in_time, apart / np.outer(rates, rates))

    def likelihood(place: float, kind: float) -> float:
        factor = linalg.cholesky(evidence.xx + precision(place, kind), lower=True)
        fit = linalg.solve_triangular(factor, evidence.xy, lower=True)
        volume = len(ago) * np.log(np.where(is_place, place, kind)).sum()
        return float(fit @ fit / 2 - np.log(np.diag(factor)).sum() - volume)

    place = max(RATES, key=lambda rate: likelihood(rate, RATES[1]))
    kind = max(RATES[:-2], key=lambda rate: likelihood(place, rate))
    return precision(place, kind)


def _groups(sales: Encoded, importance: Floats) -> tuple[Groups, Flags]:
    """Also returns which of them are places."""
    regions, count = _regions(sales.position[sales.position_error == 0]), sales.numbers.shape[1]
    numbers: list[int] = []
    levels: list[tuple[int, int]] = []
    for attribute in np.argsort(-importance, kind="stable").tolist():
        if len(numbers) + len(levels) >= MOST_KINDS:
            break
        if attribute < count:
            numbers.append(attribute)
        else:
            common = np.bincount(sales.codes[:, attribute - count]) >= 0.05 * len(sales)
            levels += [(attribute - count, code) for code in np.flatnonzero(common).tolist()]
    groups = Groups(regions, np.array(numbers, int), np.array(levels, int).reshape(-1, 2))
    return groups, np.arange(len(regions) + len(numbers) + len(levels)) < len(regions)


def _regions(position: Floats) -> Floats:
    if not position.any() or len(position) <= REGION_SIZE:
        return np.empty((0, 3), np.float32)
    order, edges = split_order(position, max(REGION_SIZE, 1 + len(position) // MOST_REGIONS))
    members = np.split(position[order], edges[1:-1])
    centres = np.array([np.median(points, axis=0) for points in members])
    radii = [np.median(np.hypot(*(p - c).T)) for p, c in zip(members, centres, strict=True)]
    return np.column_stack([centres, 3 * np.maximum(radii, 0.02)]).astype(np.float32)
