"""Fitting the engine, stage by stage, each on what the last one left unexplained."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from comparand import progress
from comparand.arrays import Flags, Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.stats.network import Examples, Pairs
from comparand.valuation.comparables.area_fitting import fit_areas
from comparand.valuation.comparables.fitting import fit_regression_kriging
from comparand.valuation.correction.features import Draft, few_facts_names
from comparand.valuation.correction.fitting import FEW_FACTS, USUAL, fit_networks, with_trees
from comparand.valuation.correction.scale_fitting import fit_scale_model
from comparand.valuation.engine import Engine
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.altering import with_fewer_facts, with_one_change, without_place
from comparand.valuation.inputs.encoding import NO_PARCEL, Encoded, Encoder
from comparand.valuation.inputs.tokens import Tokens
from comparand.valuation.inputs.training_set import GOLDEN
from comparand.valuation.outputs.intervals import Intervals

CHUNK = 2048
# These by trial.
PAIRS = 4000
SALES_PER_SOLD_HOME = 30
LARGEST_FALL = 0.02
"""Where the comparables alone fall further, as from a twin, a network could undo it only by harm."""
MOST_SCALE_SALES = 9000
HIDDEN_SALES, MOST_COPIES, FEWEST_LACKING = 5400, 2, 200
"""The rows with facts hidden: in all, per sale, and the fewest that a correction is learned from."""
OF_PRICE = 0.3
"""In their targets, the share of the price. The rest is the value from all the facts."""
UNPLACED_SALES = 1000
"""More rows, which lack only their place, as many files do."""
FEWEST_LATER_SALES, MOST_LATER_SALES = 50, 2500
"""In each of two periods."""


@dataclass(frozen=True)
class HeldOut:
    """Each sale, as the fold that never saw it values it."""

    log_values: Floats
    scales: Floats
    distances: Floats
    unusual: Flags


def fit_engine(
    sales: Encoded, tokens: dict[str, Tokens], log_prices: Floats, encoder: Encoder, seed: int
) -> tuple[Engine, Intervals, HeldOut]:
    """`log_prices` are about their median."""
    random = np.random.default_rng(seed)
    with progress.part(0, 0):
        areas = fit_areas(sales, encoder, random)
    sales = areas.fill(sales) if areas else sales
    with progress.part(0, 0.4):
        kriging, neighbours, discounted = fit_regression_kriging(
            sales, log_prices, encoder.extent, random, tokens
        )
    sales = kriging.sales
    engine = Engine(tuple(encoder.names), areas, kriging)
    progress.report("Weighing the comparables", 0.4)
    parts = blocks(len(sales), CHUNK)
    draft = _draft(engine, sales, neighbours)
    later, ahead = _looking_ahead(engine)
    with progress.part(0.5, 0.98):
        progress.report("Training the correction", 0)
        rows, both = np.r_[np.arange(len(sales)), later], Draft.stack([draft, ahead])
        engine = _with_correction(engine, both, log_prices[rows], sales.folds[rows], random, seed)
        del both
        progress.report("Calibrating the ranges", 0.7)
        engine = _with_fewer_facts(engine, encoder, draft, log_prices, random, seed)

    found = in_parallel(lambda part: engine.correct(sales[part], draft[part]), parts)
    log_values, scales = map(np.concatenate, zip(*found, strict=True))
    later_values, later_scales = engine.correct(sales[later], ahead)
    errors = log_prices - log_values
    intervals = Intervals.calibrate(
        errors / scales, (log_prices[later] - later_values) / later_scales
    )
    unusual = discounted & (np.abs(errors) > intervals.multiple(0.9) * 2 * scales)
    return engine, intervals, HeldOut(log_values, scales, draft.distances, unusual)


def _draft(engine: Engine, homes: Encoded, neighbours: Ints | None = None) -> Draft:
    def draft(part: slice) -> Draft:
        rows = order[part]
        return engine.draft(
            homes[rows], neighbours=None if neighbours is None else neighbours[rows]
        )[0]

    # Homes with unknowns share the work on their neighbours only within one fold.
    is_partial = homes.unknown.any()
    order = np.argsort(homes.folds, kind="stable") if is_partial else np.arange(len(homes))
    found = Draft.stack(in_parallel(draft, blocks(len(homes), CHUNK // 2 if is_partial else CHUNK)))
    return found[np.argsort(order)] if is_partial else found


def _with_correction(
    engine: Engine,
    draft: Draft,
    log_prices: Floats,
    folds: Ints,
    random: np.random.Generator,
    seed: int,
) -> Engine:
    sales, names = engine.kriging.sales, engine.describer.names(list(engine.attributes))
    pairs = _ordered_pairs(engine, sales, random)
    # Where no sale has a perfect twin, a correction could do anything with a sold home, which has one.
    # So it is shown a few, for which the comparables' estimate is to stand.
    sold = sales[::SALES_PER_SOLD_HOME]
    today, unbarred = np.full(len(sold), sales.years.max()), np.full(len(sold), NO_PARCEL, np.int32)
    twins = _draft(engine, replace(sold, years=today, parcels=unbarred))
    both = Draft.stack([draft, twins])
    targets = np.r_[log_prices - draft.log_values, np.zeros(len(sold))]
    examples = Examples(both.features, targets, both.deviations)
    folds = np.r_[folds, sold.folds]
    correction = fit_networks(names, examples, folds, USUAL, seed, pairs)
    progress.report("Boosting the correction", 0.4)
    return replace(engine, correction=with_trees(correction, examples, folds, seed))


def _ordered_pairs(engine: Engine, sales: Encoded, random: np.random.Generator) -> Pairs | None:
    """Homes that differ in one attribute, first the one that the additive model finds the better.

    Half keep their own sale among their comparables, as the sold homes of a roll do.
    """
    additive = engine.kriging.additive
    compared = engine.kriging.comparables.features.of_attributes(sales)
    if not len(compared):
        return None
    homes = sales[random.permutation(len(sales))[:PAIRS]].in_fold(ALL_FOLDS)
    parcels = np.where(random.random(len(homes)) < 0.5, NO_PARCEL, homes.parcels)
    homes = replace(homes, parcels=parcels, years=np.full(len(homes), sales.years.max()))
    chances = (additive.importance[compared] + 1e-4) ** 0.25
    changed = with_one_change(
        homes, random.choice(compared, len(homes), p=chances / chances.sum()), random
    )
    is_better = additive.linear_predictor(changed) > additive.linear_predictor(homes)
    both = Draft.stack([_draft(engine, homes), _draft(engine, changed)])
    rows = np.arange(len(homes))[:, None] + len(homes) * np.column_stack([is_better, ~is_better])
    leads = both.log_values[rows] @ [1, -1]
    kept = leads > -LARGEST_FALL
    return (
        Pairs(both.features[rows[kept]], leads[kept], both.deviations[rows[kept]])
        if kept.any()
        else None
    )


def _with_fewer_facts(
    engine: Engine,
    encoder: Encoder,
    draft: Draft,
    log_prices: Floats,
    random: np.random.Generator,
    seed: int,
) -> Engine:
    """The engine with the two stages that learn from sales with some of their facts hidden."""
    sales, names = engine.kriging.sales, engine.describer.names(encoder.names)
    whole = random.permutation(len(sales))[:MOST_SCALE_SALES]
    hidden = np.resize(whole, min(HIDDEN_SALES, MOST_COPIES * len(sales)))
    texts = engine.text_names
    altered = [with_fewer_facts(sales[hidden], encoder, texts, random)]
    if encoder.origin or encoder.pseudo_coordinates:
        hidden = np.r_[hidden, whole[:UNPLACED_SALES]]
        altered.append(without_place(sales[whole[:UNPLACED_SALES]], encoder, texts, random))
    fewer = Draft.stack([_draft(engine, engine.complete(homes)) for homes in altered])
    known = draft.log_values[hidden] + engine.change(draft[hidden], sales.folds[hidden])
    targets = known + OF_PRICE * (log_prices[hidden] - known)
    residuals = targets - fewer.log_values - engine.change(fewer, sales.folds[hidden])
    lacking = np.flatnonzero(fewer.completeness < 0.9)
    if len(lacking) >= FEWEST_LACKING:
        examples = Examples(
            fewer.few_facts_features, residuals, (1 - fewer.completeness) * fewer.deviations
        )
        correction = fit_networks(
            few_facts_names(names), examples[lacking], sales.folds[hidden[lacking]], FEW_FACTS, seed
        )
        engine = replace(engine, few_facts_correction=correction)
    rows, both = np.r_[whole, hidden], Draft.stack([draft[whole], fewer])
    change = engine.change(both, sales.folds[rows])
    return replace(
        engine,
        scale_model=fit_scale_model(names, both, change, log_prices[rows], sales.folds[rows], seed),
    )


def _looking_ahead(engine: Engine) -> tuple[Ints, Draft]:
    """Some of the latest sales, each drafted from earlier comparables alone, as a home is today.

    Among all the sales, a flat in a new building always has neighbours. Tomorrow's has none.
    """
    sales = engine.kriging.sales
    cuts = np.quantile(sales.years, [0.6, 0.8, 1], method="lower")
    cuts = np.maximum(cuts, sales.years.max() - np.array([2, 1, 0]))
    chosen, drafts = [np.empty(0, np.intp)], [engine.draft(sales[:1])[0][:0]]
    for cut, end in pairwise(cuts):
        rows = np.flatnonzero((sales.years > cut) & (sales.years <= end))
        if len(rows) >= FEWEST_LATER_SALES:
            chosen.append(rows[np.sort(np.argsort(rows * GOLDEN % 1)[:MOST_LATER_SALES])])
            drafts.append(engine.draft(sales[chosen[-1]], usable=sales.years <= cut)[0])
    return np.concatenate(chosen), Draft.stack(drafts)
