"""From sales to a model."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from comparand.arrays import Floats
from comparand.errors import ComparandError
from comparand.messages import option
from comparand.options import Date, Effort, choose
from comparand.reading import Source, read_sales
from comparand.reading.parsing import dates
from comparand.sales import Homes, Sales
from comparand.stats.accuracy import Accuracy
from comparand.text import count
from comparand.valuation.additive.selection import select_attributes
from comparand.valuation.engine_fitting import fit_engine
from comparand.valuation.fitted import Fitted
from comparand.valuation.folds import ALL_FOLDS, FOLDS
from comparand.valuation.inputs.derived import Deriver
from comparand.valuation.inputs.encoding import Encoded, Encoder, years_of
from comparand.valuation.inputs.land import signs_that_hold
from comparand.valuation.inputs.parcels import ParcelIndex
from comparand.valuation.inputs.tokens import PLACE, WORDS, Tokens, place_tokens
from comparand.valuation.inputs.training_set import TrainingSet
from comparand.valuation.model import Model
from comparand.valuation.outputs.equity import Equity
from comparand.valuation.outputs.notes import Scope
from comparand.valuation.outputs.own_sales import Persistence
from comparand.valuation.outputs.values import rounded

FEWEST_SALES = 20
FEWEST_HOMES = 2 * FOLDS


def fit(
    sales: Source | Sales,
    *,
    until: Date | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    **options: Any,
) -> Model:
    """Fit the valuation model, on the sales up to `until` if that is given."""
    choose("effort", effort, Effort)
    if seed < 0:
        raise ComparandError(f"{option('seed')} must not be negative, but is {seed}.")
    sales = read_sales(sales, **options)
    scope = ""
    if until is not None:
        if not sales.has("date"):
            raise ComparandError(
                f"{option('until')} needs dates, and {sales.source} has none. "
                f"Name their column with {option('date')}."
            )
        last = dates.period(until, option("until"))[1]
        known = np.flatnonzero((sales.everyone.facts["date"] <= last).fill_null(False))
        _require(len(known), "sale", f"{sales.source} up to {last}")
        sales = sales.from_rows(known)
        scope = f" up to {last}"
    _require(len(sales), "usable sale", sales.source + scope)
    return Model(fit_training_set(TrainingSet.of(sales, effort, seed), sales.source), sales.paths)


def _require(found: int, noun: str, source: str, fewest: int = FEWEST_SALES) -> None:
    if found < fewest:
        raise ComparandError(
            f"Too few sales: {source} has {count(found, noun)}, and a model needs at least "
            f"{fewest}. 'comparand inspect' shows what was excluded."
        )


def fit_training_set(training_set: TrainingSet, source: str) -> Fitted:
    # The work is spread by threads of our own, which BLAS's would only crowd.
    with threadpool_limits(1, "blas"):
        return _fit(training_set.in_order(), source)


def _fit(training_set: TrainingSet, source: str) -> Fitted:
    sales, seed = training_set.homes, training_set.seed
    years, prices = years_of(sales), sales.numbers("price")
    deriver, derived = Deriver.fit(sales.with_attributes(select_attributes(sales)), years)
    sales, encoder = derived.homes, Encoder.fit(derived.homes, deriver.sources)
    cells = encoder.cells(sales)
    index = ParcelIndex.of(derived, sales.facts["id_key"], encoder.as_written(cells))
    parcels = int(index.parcels.max()) + 1
    _require(parcels, "distinct home", source, FEWEST_HOMES)
    parcel_folds = (np.random.default_rng(seed).permutation(parcels) % FOLDS).astype(np.int8)
    folds = parcel_folds[index.parcels].astype(np.int32)
    encoded = replace(encoder.encode(sales, years, cells), parcels=index.parcels, folds=folds)
    del cells
    log_prices = np.log(prices)
    # Rounded, so that one price cannot shift every target and so change every tree.
    centre = round(float(np.median(log_prices)), 1)
    tokens = {WORDS: Tokens.of_hashes(sales.facts["words"])}
    if derived.addresses is not None:
        tokens[PLACE] = place_tokens(derived.addresses)
    engine, intervals, held_out = fit_engine(encoded, tokens, log_prices - centre, encoder, seed)

    logs, reach = centre + held_out.log_values, intervals.multiple(0.9) * held_out.scales
    price_level = engine.kriging.additive.index.at(years, np.full(len(years), ALL_FOLDS))
    table = {"value": rounded(np.exp(logs)), "scale": held_out.scales, "unusual": held_out.unusual}
    return Fitted(
        training_set,
        deriver,
        encoder,
        index,
        parcel_folds,
        centre,
        engine,
        intervals,
        Equity.fit(logs - price_level, log_prices - price_level),
        Persistence.fit(index.parcels, years, (log_prices - logs) / held_out.scales),
        _scope(sales, encoded, held_out.distances, engine.kriging.residuals[ALL_FOLDS]),
        pl.DataFrame(table),
        Accuracy.of(np.exp(logs), prices, np.exp(logs - reach), np.exp(logs + reach)),
    )


def _scope(sales: Homes, encoded: Encoded, distances: Floats, residuals: Floats) -> Scope:
    low, high = np.quantile(residuals, [0.1, 0.9])
    return Scope(
        first_year=float(encoded.years.min()),
        last_year=float(encoded.years.max()),
        has_dates=sales.has("date"),
        far_km=max(2 * float(np.quantile(distances[encoded.placed], 0.99)), 2.0),
        # A normal distribution's first and last deciles lie 2.56 deviations apart.
        place_variance=float((high - low) / 2.56) ** 2,
        signs_of_land=signs_that_hold(sales),
    )
