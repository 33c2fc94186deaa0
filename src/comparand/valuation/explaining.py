"""From one valued home to its comparables grid."""

import numpy as np
import polars as pl

from comparand import geo
from comparand.reading.parsing import addresses
from comparand.results import figure
from comparand.valuation.comparables.adjustments import adjustments
from comparand.valuation.fitted import Fitted
from comparand.valuation.inputs.request import Request
from comparand.valuation.inputs.tokens import WORDS, word_tokens
from comparand.valuation.outputs.grid import CORRECTION, DATE, EQUITY, Grid
from comparand.valuation.valuing import Valued


def grid_of(fitted: Fitted, request: Request, place: int, valued: Valued) -> Grid:
    """`valued` holds the one home, which is at `place` in the request."""
    homes, encoder, kriging = request.homes, fitted.encoder, fitted.engine.kriging
    home = valued.table.row(0, named=True)
    home |= homes.facts.select("area", "latitude", "longitude").row(place, named=True)
    home["address"] = addresses.cleaned(valued.homes.facts["address"])[0]
    home["attributes"] = {
        name: valued.homes.table[name][0] for name in encoder.names if name not in encoder.sources
    }

    match = valued.estimate.kriged.match
    own, own_weight = valued.own_sales[0], valued.own_weights[0]
    found = match.neighbours[0] >= 0
    rows, weights = match.neighbours[0, found], match.weights[0, found].astype(float)
    weights *= (1 - own_weight) / weights.sum()
    lines = adjustments(kriging, valued.encoded[np.zeros(len(rows), int)], rows)
    if own >= 0:
        lines = np.vstack(
            [lines, adjustments(kriging, valued.encoded, valued.own_sales, are_own=True)]
        )
        rows, weights = np.r_[rows, own], np.r_[weights, own_weight]
    lines[:, 0] += valued.indexing[0]
    sales = fitted.training_set.facts[rows].select(
        "row", "id", "address", "price", "date", "area", "latitude", "longitude",
        own=fitted.parcel_index.parcels[rows] == valued.parcels[0],
    )  # fmt: skip
    origin = tuple(np.array([home["latitude"], home["longitude"]], float))
    distances = geo.distance_km(sales["latitude"].to_numpy(), sales["longitude"].to_numpy(), origin)
    sales = sales.with_columns(distance_km=pl.Series(distances).fill_nan(None), weight=weights)

    correction = valued.estimate.log_values[0] - valued.estimate.kriged.logs[0]
    last = {CORRECTION: (1 - own_weight) * correction}
    if valued.shifts[0]:
        last[EQUITY] = (1 - own_weight) * valued.shifts[0]
    texts = fitted.engine.text_names
    taken = (DATE, CORRECTION, EQUITY, *texts)
    names = [*(f"{name} (attribute)" if name in taken else name for name in encoder.names), *texts]
    notices = request.notices
    if (column := encoder.area) is not None and valued.encoded.is_estimated(column)[0]:
        guess = encoder.numbers[column].value_of(valued.encoded.numbers[0, column])
        notices += (f"Its area is not known, and is estimated at {figure(guess)}.",)
    date = fitted.last_date and (request.dates[place] or fitted.last_date)
    by_line = dict(zip([DATE, *names], lines.T, strict=True))
    return Grid.build(
        home, request.terms.level, date, sales, by_line, last, _words(fitted, valued), notices
    )


def _words(fitted: Fitted, valued: Valued) -> pl.DataFrame:
    """What each word of the home's description multiplies its value by, the weightiest first."""
    table = pl.DataFrame(schema={"word": pl.String, "factor": pl.Float64})
    for text in (text for text in fitted.engine.kriging.texts if text.name == WORDS):
        tokens, words = word_tokens(valued.homes.facts["description"])
        known, columns, x = text.vocabulary.entries(tokens)
        logs = x * text.coefficients[valued.encoded.folds[0], columns]
        table = pl.DataFrame({"word": words.filter(known), "factor": np.exp(logs)})
    return table.sort(pl.col("factor").log().abs(), descending=True, maintain_order=True)
