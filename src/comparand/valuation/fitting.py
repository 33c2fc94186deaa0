"""From sales to a model."""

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
from comparand.valuation.correction_fit import EFFORTS
from comparand.valuation.encoding import encode_sales
from comparand.valuation.engine_fit import fit_engine
from comparand.valuation.equity import Equity
from comparand.valuation.folds import ALL_FOLDS, FOLDS
from comparand.valuation.identity import Roll
from comparand.valuation.model import Model, rounded
from comparand.valuation.notes import Limits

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
    # The work is spread by threads of our own, which BLAS's would only crowd.
    with threadpool_limits(1, "blas"):
        return _fit(sales, effort, seed)


def _require(found: int, noun: str, source: str) -> None:
    if found < FEWEST_SALES:
        raise ComparandError(
            f"Too few sales: {source} has {count(found, noun)}, and a model needs at least "
            f"{FEWEST_SALES}. 'comparand inspect' shows what was excluded."
        )


def _fit(sales: Sales, effort: str, seed: int) -> Model:
    encoder, encoded = encode_sales(sales)
    years = encoded.years
    roll = Roll.of(sales, encoder, encoded.codes)
    parcels = int(roll.parcels.max()) + 1
    _require(parcels, "distinct home", sales.source)
    parcel_folds = (np.random.default_rng(seed).permutation(parcels) % FOLDS).astype(np.int8)
    folds = parcel_folds[roll.parcels].astype(np.int32)
    prices = sales.numbers("price")
    # Rounded, so that one price cannot shift every target and so change every tree.
    centre = round(float(np.median(np.log(prices))), 1)
    fitted = fit_engine(
        encoded, np.log(prices) - centre, roll.parcels, folds, encoder, EFFORTS[effort], seed
    )

    values, reach = centre + fitted.values, fitted.ranges.multiple(0.9) * fitted.scales
    accuracy = Accuracy.of(np.exp(values), prices, np.exp(values - reach), np.exp(values + reach))
    spacing = fitted.distances[encoded.placed]
    residuals = fitted.engine.drafter.residuals[ALL_FOLDS]
    level = fitted.engine.drafter.additive.index.at(years, np.full(len(years), ALL_FOLDS))
    equity = Equity.fit(values - level, np.log(prices) - level)
    limits = Limits(
        first_year=float(years.min()),
        last_year=float(years.max()),
        has_dates=sales.has("date"),
        far_km=max(2 * float(np.quantile(spacing, 0.99)), 2.0),
        unplaced_share=float(np.mean(encoded.position_error > 0)),
        place_variance=float(np.diff(np.quantile(residuals, [0.1, 0.9]))[0] / 2.56) ** 2,
    )
    shows_ids = sales.layout.ids_name_homes and not sales.layout.ids_are_private
    facts = sales.facts.drop("refusal").with_columns(
        id=pl.when(shows_ids).then("id"),
        year=years,
        held_out_value=rounded(np.exp(values)),
        unusual=fitted.unusual,
    )
    attributes = pl.DataFrame([sales.table[name] for name in encoder.names])
    return Model(
        sales.layout,
        encoder,
        fitted.engine,
        fitted.ranges,
        equity,
        roll,
        limits,
        centre,
        parcel_folds,
        facts,
        attributes,
        accuracy,
        sales.paths,
    )
