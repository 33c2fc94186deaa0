"""Fitting the engine, stage by stage, each on what the last one left unexplained."""

from dataclasses import dataclass, replace

import numpy as np

from comparand import progress
from comparand.arrays import Flags, Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.valuation.comparables.area_fitting import fit_areas
from comparand.valuation.comparables.fitting import fit_regression_kriging
from comparand.valuation.correction import signals
from comparand.valuation.correction.direct_fitting import fit_direct_booster
from comparand.valuation.correction.features import Draft
from comparand.valuation.correction.fitting import fit_correction
from comparand.valuation.effort import Budget
from comparand.valuation.engine import Engine
from comparand.valuation.inputs.encoding import Encoded, Encoder
from comparand.valuation.outputs.intervals import Intervals

CHUNK = 8192
MOST_LATER_SALES = 2500
"""Enough to measure a quantile of the errors to a few percent."""


@dataclass(frozen=True)
class Fitted:
    engine: Engine
    intervals: Intervals
    log_values: Floats
    """Each sale's, from the fold that never saw it."""
    scales: Floats
    distances: Floats
    unusual: Flags


def fit_engine(
    sales: Encoded, log_prices: Floats, encoder: Encoder, budget: Budget, seed: int
) -> Fitted:
    """`log_prices` are about their median."""
    random = np.random.default_rng(seed)
    with progress.part(0, 0):
        areas = fit_areas(sales, encoder, random)
    sales = areas.fill(sales) if areas else sales
    with progress.part(0, 0.4):
        kriging, neighbours, discounted = fit_regression_kriging(
            sales, log_prices, encoder.extent, budget.kernel_steps, random
        )
    engine = Engine(tuple(encoder.names), areas, kriging)
    progress.report("Weighing the comparables", 0.4)
    rows, draft = _drafts(engine, sales, neighbours, log_prices)
    with progress.part(0.5, 0.6 if budget.direct_rounds else 0.98):
        names, residuals = (
            engine.describer.names(encoder.names),
            log_prices[rows] - draft.log_values,
        )
        correction = fit_correction(
            names, draft.features, draft.deviations, residuals, sales.folds[rows], budget, seed
        )
    engine = replace(engine, correction=correction)

    def held_out() -> tuple[Floats, Floats]:
        def correct(part: slice) -> tuple[Floats, Floats]:
            return engine.correct(sales[part], Draft(*(a[part] for a in vars(draft).values())))

        log_values, scales = zip(*in_parallel(correct, blocks(len(sales), CHUNK)), strict=True)
        return np.concatenate(log_values), np.concatenate(scales)

    if budget.direct_rounds:
        progress.report("Training the direct booster", 0.6)
        booster = fit_direct_booster(
            encoder.names,
            kriging.additive,
            sales,
            log_prices,
            *held_out(),
            budget.direct_rounds,
            seed,
        )
        engine = replace(engine, direct_booster=booster)
    log_values, scales = held_out()
    errors = log_prices - log_values
    intervals = Intervals.calibrate(
        errors / scales, _later_scores(engine, sales, log_prices, random)
    )
    unusual = discounted & (np.abs(errors) > intervals.multiple(0.9) * 2 * scales)
    distances = np.exp(draft.features[: len(sales), signals.DISTANCE])
    return Fitted(engine, intervals, log_values, scales, distances, unusual)


def _drafts(
    engine: Engine, sales: Encoded, neighbours: Ints, log_prices: Floats
) -> tuple[Ints, Draft]:
    """Every sale without its parcel's other sales, then each resale again with them."""
    resold = np.flatnonzero(np.bincount(sales.parcels)[sales.parcels] > 1)
    own = engine.kriging.comparables.search.own_sales(sales.parcels[resold])
    own[
        (log_prices[own] == log_prices[resold, None])
        & (sales.years[own] == sales.years[resold, None])
    ] = -1
    has_others = (own >= 0).any(axis=1)
    resold, own = resold[has_others], own[has_others]
    drafts = in_parallel(
        lambda p: engine.draft(sales[p], neighbours=neighbours[p])[0], blocks(len(sales), CHUNK)
    )
    drafts += in_parallel(
        lambda p: engine.draft(sales[resold[p]], own[p])[0], blocks(len(resold), CHUNK)
    )
    fields = zip(*(vars(draft).values() for draft in drafts), strict=True)
    return np.r_[np.arange(len(sales)), resold], Draft(*map(np.concatenate, fields))


def _later_scores(
    engine: Engine, sales: Encoded, log_prices: Floats, random: np.random.Generator
) -> Floats:
    """Scaled errors of the latest sales, valued from earlier comparables alone."""
    cut = max(np.quantile(sales.years, 0.8, method="lower"), sales.years.max() - 1)
    earlier = sales.years <= cut
    rows = random.permutation(np.flatnonzero(~earlier))[:MOST_LATER_SALES]
    if len(rows) < 50:
        return np.empty(0)
    estimate = engine.estimate(sales[rows], usable=earlier)
    return np.asarray((log_prices[rows] - estimate.log_values) / estimate.scales)
