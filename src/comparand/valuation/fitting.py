"""From sales to a model."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from comparand.errors import ComparandError
from comparand.options import Date, Effort, choose
from comparand.reading import Source, dates, read_sales
from comparand.sales import Sales
from comparand.stats.accuracy import Accuracy
from comparand.text import count
from comparand.valuation.effort import BUDGETS
from comparand.valuation.engine_fitting import fit_engine
from comparand.valuation.folds import ALL_FOLDS, FOLDS
from comparand.valuation.inputs.encoding import encode_sales
from comparand.valuation.inputs.parcels import ParcelIndex
from comparand.valuation.inputs.training_set import TrainingSet
from comparand.valuation.model import Model, rounded
from comparand.valuation.outputs.equity import Equity
from comparand.valuation.outputs.notes import Limits

FEWEST_SALES = 20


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
        raise ComparandError(f"--seed must not be negative, but is {seed}.")
    sales = read_sales(sales, **options)
    scope = ""
    if until is not None:
        if not sales.has("date"):
            raise ComparandError(f"--until needs dates, and {sales.source} has none. Use --date.")
        last = dates.stated(until, "--until")
        known = np.flatnonzero((sales.everyone.facts["date"] <= last).fill_null(False))
        _require(len(known), "sale", f"{sales.source} up to {last}")
        sales = sales.from_rows(known)
        scope = f" up to {last}"
    _require(len(sales), "usable sale", sales.source + scope)
    model = fit_training_set(TrainingSet.of(sales, effort, seed), sales.source)
    return replace(model, inputs=sales.paths)


def _require(found: int, noun: str, source: str) -> None:
    if found < FEWEST_SALES:
        raise ComparandError(
            f"Too few sales: {source} has {count(found, noun)}, and a model needs at least "
            f"{FEWEST_SALES}. 'comparand inspect' shows what was excluded."
        )


def fit_training_set(training_set: TrainingSet, source: str) -> Model:
    sales, seed = training_set.homes, training_set.seed
    encoder, encoded = encode_sales(sales)
    index = ParcelIndex.of(sales, sales.facts["id_key"], encoder, encoded.codes)
    parcels = int(index.parcels.max()) + 1
    _require(parcels, "distinct home", source)
    parcel_folds = (np.random.default_rng(seed).permutation(parcels) % FOLDS).astype(np.int8)
    folds = parcel_folds[index.parcels].astype(np.int32)
    encoded = replace(encoded, parcels=index.parcels, folds=folds)
    years, prices = encoded.years, sales.numbers("price")
    # Rounded, so that one price cannot shift every target and so change every tree.
    centre = round(float(np.median(np.log(prices))), 1)
    # The work is spread by threads of our own, which BLAS's would only crowd.
    with threadpool_limits(1, "blas"):
        fitted = fit_engine(
            encoded, np.log(prices) - centre, encoder, BUDGETS[training_set.effort], seed
        )

    logs, reach = centre + fitted.log_values, fitted.intervals.multiple(0.9) * fitted.scales
    accuracy = Accuracy.of(np.exp(logs), prices, np.exp(logs - reach), np.exp(logs + reach))
    kriging = fitted.engine.kriging
    price_level = kriging.additive.index.at(years, np.full(len(years), ALL_FOLDS))
    equity = Equity.fit(logs - price_level, np.log(prices) - price_level)
    low, high = np.quantile(kriging.residuals[ALL_FOLDS], [0.1, 0.9])
    limits = Limits(
        first_year=float(years.min()),
        last_year=float(years.max()),
        has_dates=sales.has("date"),
        far_km=max(2 * float(np.quantile(fitted.distances[encoded.placed], 0.99)), 2.0),
        unplaced_share=float(np.mean(encoded.position_error > 0)),
        # A normal distribution's first and last deciles lie 2.56 deviations apart.
        place_variance=float((high - low) / 2.56) ** 2,
    )
    held_out = pl.DataFrame(
        {"year": years, "held_out_value": rounded(np.exp(logs)), "unusual": fitted.unusual}
    )
    return Model(
        training_set,
        encoder,
        index,
        parcel_folds,
        fitted.engine,
        centre,
        fitted.intervals,
        equity,
        limits,
        held_out,
        accuracy,
    )
