"""From a request to values: each home is checked, matched to its parcel, estimated and noted."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats, Ints
from comparand.sales import DAYS_PER_YEAR, Homes
from comparand.valuation.additive.texts import with_text_effects
from comparand.valuation.comparables.adjustments import adjustments
from comparand.valuation.engine import Estimate
from comparand.valuation.fitted import Fitted
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.checks import check_cells
from comparand.valuation.inputs.encoding import NO_PARCEL, Encoded
from comparand.valuation.inputs.history import NO_SALE
from comparand.valuation.inputs.request import Request
from comparand.valuation.inputs.tokens import tokens_of
from comparand.valuation.outputs.notes import remark
from comparand.valuation.outputs.values import rounded


@dataclass(frozen=True)
class Valued:
    """Some rows of a request. Every array has an entry per home."""

    table: pl.DataFrame
    homes: Homes
    """With the derived attributes."""
    encoded: Encoded
    estimate: Estimate
    parcels: Ints
    """Among the sales', whether or not it was held out."""
    has_seen_its_price: Flags
    """Whether a price of its own went into the value, other than an earlier one in a test."""
    shifts: Floats
    """What equity added to the log value."""
    own_sales: Ints
    """The sale that the value then moved towards, or NO_SALE."""
    own_weights: Floats
    indexing: Floats
    """What a published index added to the log value, in place of the model's projection."""


def value_part(fitted: Fitted, request: Request, part: slice) -> Valued:
    homes, terms = request.homes.take(part), request.terms
    scope, index = fitted.scope, fitted.parcel_index
    dates = request.dates[part].to_physical().to_numpy() / DAYS_PER_YEAR
    years = np.where(np.isnan(dates) | (not scope.has_dates), scope.last_year, dates)
    derived = fitted.deriver.derive(homes, years)
    homes = derived.homes
    checked = check_cells(homes, fitted.encoder, request.as_is)
    parcels = index.find(derived, fitted.encoder.as_written(checked.given))
    before, on_the_day, after = fitted.history.around(parcels, years)

    # A home that is valued on the day of its own sale is being tested against that price.
    is_test = terms.own_dates | (
        (terms.as_of_column is not None) & (on_the_day >= 0) & ~np.isnan(dates)
    )
    is_held_out = (parcels >= 0) & (is_test | terms.held_out | terms.own_sales)
    encoded = replace(
        fitted.encoder.encode(homes, years, checked.cells),
        parcels=np.where(is_held_out, parcels, NO_PARCEL),
        folds=np.where(is_held_out, fitted.parcel_folds[np.maximum(parcels, 0)], ALL_FOLDS),
    )
    texts = fitted.engine.kriging.texts
    lack_address = fitted.encoder.lack_address(encoded)
    tokens = {text.name: tokens_of(text.name, derived) for text in texts}
    encoded = fitted.engine.complete(with_text_effects(encoded, texts, tokens, lack_address))
    estimate = fitted.engine.estimate(encoded)
    logs, scales = fitted.centre + estimate.log_values, estimate.scales
    shifts = terms.equity * fitted.equity_shifts(logs, years)
    logs = logs + shifts

    own, weights = np.full(len(homes), NO_SALE), np.zeros(len(homes))
    if terms.own_sales:
        own = _nearest(fitted, years, before, np.where(is_test, NO_SALE, on_the_day), after)
        # With a date unknown, a test cannot tell the row's own sale from an earlier one.
        own[is_test & (np.isnan(dates) | fitted.history.is_undated[own])] = NO_SALE
        rows, scales = np.flatnonzero(own >= 0), scales.copy()
        weights[rows], paid, scales[rows] = _own_evidence(
            fitted, encoded[rows], own[rows], scales[rows]
        )
        logs[rows] += weights[rows] * (paid - logs[rows])

    remarks = remark(
        derived,
        checked,
        encoded,
        estimate.distances,
        fitted.encoder,
        fitted.weighty,
        [*tokens],
        scope,
    )
    neighbours = estimate.kriged.match.neighbours
    has_own = ((index.parcels[neighbours] == parcels[:, None]) & (neighbours >= 0)).any(axis=1)
    remarks.note(has_own | (own >= 0), "its own sale is among the comparables")
    if scope.has_dates and request.dates.count():
        remarks.note(np.isnan(dates), f"date not given, so valued as of {fitted.last_date}")
    remarks.variance += fitted.variance_of_new_labels(encoded)
    ahead = np.where(years >= scope.last_year, fitted.intervals.ahead, 1)
    indexing, of_level = _price_level(fitted, request, encoded)
    logs = logs + indexing
    scales = np.sqrt((ahead * scales) ** 2 + of_level + remarks.variance + shifts**2)
    table = remarks.table(
        homes, _figures(fitted, logs, scales, terms.level), request.homes.has("id")
    )
    has_seen = (parcels >= 0) & ~is_test & (not terms.held_out)
    return Valued(
        table, homes, encoded, estimate, parcels, has_seen, shifts, own, weights, indexing
    )


def _price_level(fitted: Fitted, request: Request, homes: Encoded) -> tuple[Floats, Floats]:
    """What an index adds to each log value, and the variance of the level at each home's date."""
    additive, years, last = fitted.engine.kriging.additive, homes.years, fitted.scope.last_year
    variances = additive.index_variance.at(years, np.zeros(len(years), int))
    if request.indexed is None:
        return np.zeros(len(years)), variances
    then, now = (additive.index.at(when, homes.folds) for when in (np.minimum(years, last), years))
    return (
        request.indexed.rise(years) - (now - then),
        np.where(years > last, request.indexed.variance(years), variances),
    )


def _nearest(fitted: Fitted, years: Floats, *candidates: Ints) -> Ints:
    """Of each home's candidate sales, the one nearest in date."""
    sales = np.column_stack(candidates)
    ages = np.where(sales < 0, np.inf, np.abs(fitted.history.years[sales] - years[:, None]))
    return np.asarray(sales[np.arange(len(sales)), ages.argmin(axis=1)])


def _own_evidence(
    fitted: Fitted, homes: Encoded, own: Ints, scales: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each own sale's weight and adjusted log price, and the scale of the error that remains."""
    log_prices = np.log(fitted.training_set.facts["price"].gather(own).to_numpy())
    values, sale_scales = (
        fitted.held_out[name].gather(own).to_numpy() for name in ("value", "scale")
    )
    scores, ages = (
        (log_prices - np.log(values)) / sale_scales,
        np.abs(homes.years - fitted.history.years[own]),
    )
    weights, scales = fitted.persistence.weigh(scales, sale_scales, scores, ages)
    lines = adjustments(fitted.engine.kriging, homes, own, are_own=True)
    return weights, log_prices + lines.sum(axis=1), scales


def _figures(fitted: Fitted, logs: Floats, scales: Floats, coverage: float) -> dict[str, Floats]:
    intervals = fitted.intervals
    reach = intervals.multiple(coverage) * scales
    return {
        "value": rounded(np.exp(logs)),
        "low": rounded(np.exp(logs - reach)),
        "high": rounded(np.exp(logs + reach)),
        "fsd": np.round(100 * intervals.deviation(scales), 1),
        "confidence": np.round(100 * intervals.chance_within(0.1, scales), 1),
    }
