"""From one valued home to its comparables grid."""

import numpy as np
import polars as pl

from comparand import geo
from comparand.results import figure
from comparand.valuation.comparables.adjustments import adjustments
from comparand.valuation.fitted import Fitted
from comparand.valuation.inputs.request import Request
from comparand.valuation.outputs.grid import CORRECTION, DATE, EQUITY, Grid
from comparand.valuation.valuing import Valued


def grid_of(fitted: Fitted, request: Request, place: int, valued: Valued) -> Grid:
    """`valued` holds the one home, which is at `place` in the request."""
    homes, encoder, kriging = request.homes, fitted.encoder, fitted.engine.kriging
    home = valued.table.row(0, named=True)
    home |= homes.facts.select("area", "latitude", "longitude").row(place, named=True)
    home["attributes"] = {name: homes.table[name][place] for name in encoder.names}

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
        "row", "id", "price", "date", "area", "latitude", "longitude",
        own=fitted.parcel_index.parcels[rows] == valued.parcels[0],
    )  # fmt: skip
    origin = tuple(np.array([home["latitude"], home["longitude"]], float))
    distances = geo.distance_km(sales["latitude"].to_numpy(), sales["longitude"].to_numpy(), origin)
    sales = sales.with_columns(distance_km=pl.Series(distances).fill_nan(None), weight=weights)

    correction = valued.estimate.log_values[0] - valued.estimate.kriged.logs[0]
    last = {CORRECTION: (1 - own_weight) * correction}
    if valued.shifts[0]:
        last[EQUITY] = (1 - own_weight) * valued.shifts[0]
    names = (f"{n} (attribute)" if n in (DATE, CORRECTION, EQUITY) else n for n in encoder.names)
    notices = request.notices
    if (column := encoder.area) is not None and valued.encoded.is_estimated(column)[0]:
        guess = encoder.numbers[column].value_of(valued.encoded.numbers[0, column])
        notices += (f"Its area is not known, and is estimated at {figure(guess)}.",)
    date = fitted.last_date and (request.dates[place] or fitted.last_date)
    by_line = dict(zip([DATE, *names], lines.T, strict=True))
    return Grid.build(home, request.terms.level, date, sales, by_line, last, notices)
