"""Fitting the engine, stage by stage, each on what the last one left unexplained."""

from dataclasses import dataclass

import numpy as np

from comparand import progress
from comparand.arrays import Flags, Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.valuation import signals
from comparand.valuation.additive_fit import fit_additive
from comparand.valuation.areas_fit import fit_areas
from comparand.valuation.comparables import Match
from comparand.valuation.comparables_fit import fit_comparables
from comparand.valuation.correction_fit import Budget, fit_correction
from comparand.valuation.encoding import Encoded, Encoder
from comparand.valuation.engine import Draft, Drafter, Engine
from comparand.valuation.folds import ALL_FOLDS, FOLDS
from comparand.valuation.likeness import Points
from comparand.valuation.ranges import Ranges
from comparand.valuation.second_opinion_fit import fit_second_opinion

CHUNK = 8192
MOST_LATER_SALES = 2500


@dataclass(frozen=True)
class Fitted:
    engine: Engine
    ranges: Ranges
    values: Floats
    """Each sale's log value from the fold that never saw it."""
    scales: Floats
    distances: Floats
    unusual: Flags


def fit_engine(
    sales: Encoded,
    prices: Floats,
    parcels: Ints,
    folds: Ints,
    encoder: Encoder,
    budget: Budget,
    seed: int,
) -> Fitted:
    """`prices` are log prices about their median."""
    random = np.random.default_rng(seed)
    with progress.part(0, 0):
        areas = fit_areas(sales, encoder, parcels, folds, random)
    if areas:
        sales = areas.fill(sales, parcels)
    progress.report("Fitting the additive model", 0)
    additive = fit_additive(sales, prices, folds)

    def residuals_of(variant: int) -> Floats:
        variants = np.full(len(sales), variant)
        explained = additive.worth(sales, variants) + additive.level(sales, variants)
        return (prices - explained).astype(np.float32)

    residuals = np.array(in_parallel(residuals_of, range(FOLDS + 1)))
    levels = prices - additive.level(sales, np.full(len(sales), ALL_FOLDS))
    worth = additive.worth(sales, folds)
    with progress.part(0.1, 0.5):
        comparables, points, match = fit_comparables(
            sales,
            worth,
            residuals[ALL_FOLDS],
            additive.importance,
            parcels,
            encoder.extent,
            budget.kernel_steps,
            random,
        )
    discounted = comparables.noise > 2 * comparables.kernel.noise(points.traits)
    drafter = Drafter(additive, comparables, residuals, levels.astype(np.float32))
    rows, draft = _drafts(drafter, sales, worth, points, folds, match, prices)
    del match
    own = slice(len(sales))
    distances = np.exp(draft.features[own, signals.DISTANCE])
    with progress.part(0.5, 0.6 if budget.opinion_rounds else 0.98):
        misses = prices[rows] - draft.values
        correction, change, scales = fit_correction(
            draft.features, draft.deviations, misses, folds[rows], budget, seed
        )
    values: Floats = (draft.values + change)[own]
    opinion = None
    if budget.opinion_rounds:
        progress.report("Training a second opinion", 0.6)
        opinion, values = fit_second_opinion(
            additive, sales, prices, folds, values, scales[own], budget.opinion_rounds, seed
        )
    engine = Engine(areas, drafter, correction, opinion)
    later = _later_scores(engine, sales, prices, parcels, folds, random)
    ranges = Ranges.calibrate((prices - values) / scales[own], later)
    unusual = discounted & (np.abs(prices - values) > ranges.multiple(0.9) * 2 * scales[own])
    return Fitted(engine, ranges, values, scales[own], distances, unusual)


def _drafts(
    drafter: Drafter,
    sales: Encoded,
    worth: Floats,
    points: Points,
    folds: Ints,
    match: Match,
    prices: Floats,
) -> tuple[Ints, Draft]:
    """Every sale without its parcel's other sales, then each resale again with them."""
    search = drafter.comparables.search
    resold = np.flatnonzero(np.bincount(search.parcels)[search.parcels] > 1)
    own = search.own_sales(search.parcels[resold])
    own[
        (prices[own] == prices[resold, None]) & (sales.years[own] == sales.years[resold, None])
    ] = -1
    has_others = (own >= 0).any(axis=1)
    resold, own = resold[has_others], own[has_others]

    def alone(part: slice) -> Draft:
        return drafter.draft(sales[part], worth[part], points[part], folds[part], match[part])

    def with_own(part: slice) -> Draft:
        rows = resold[part]
        found = drafter.comparables.match(points[rows], own[part])
        return drafter.draft(sales[rows], worth[rows], points[rows], folds[rows], found)

    drafts = in_parallel(alone, blocks(len(sales), CHUNK))
    drafts += in_parallel(with_own, blocks(len(resold), CHUNK))
    fields = zip(*(vars(draft).values() for draft in drafts), strict=True)
    return np.r_[np.arange(len(sales)), resold], Draft(*map(np.concatenate, fields))


def _later_scores(
    engine: Engine,
    sales: Encoded,
    prices: Floats,
    parcels: Ints,
    folds: Ints,
    random: np.random.Generator,
) -> Floats:
    """Scaled errors of the latest sales, valued from earlier comparables alone."""
    cut = max(np.quantile(sales.years, 0.8, method="lower"), sales.years.max() - 1)
    earlier = sales.years <= cut
    rows = random.permutation(np.flatnonzero(~earlier))[:MOST_LATER_SALES]
    if len(rows) < 50:
        return np.empty(0)
    estimate = engine.estimate(sales[rows], parcels[rows], folds[rows], usable=earlier)
    return np.asarray((prices[rows] - estimate.values) / estimate.scales)
