"""Choosing how to string the sales along a line, where they have no coordinates."""

import numpy as np
import polars as pl

from comparand.reading import vocabulary
from comparand.sales import Homes
from comparand.valuation.inputs import derived
from comparand.valuation.inputs.gazetteer import PLACE_HEADERS
from comparand.valuation.inputs.parcel_numbers import sized_log_prices
from comparand.valuation.inputs.pseudo_coordinates import PseudoCoordinates, nested_places

MARGIN = 0.005
"""An order within the places must be smoother by this share, which chance seldom gives."""
REACH = 30
"""So many sales on each side of one show how well a line keeps like prices together. By trial."""


def choose_line(sales: Homes, labels: list[pl.Series]) -> PseudoCoordinates | None:
    """By the categories in `labels`, the addresses or the parcel numbers: whichever is smoothest."""
    table, chain = sales.table, nested_places(labels)
    orders = [name for name in (derived.ADDRESS_ORDER, derived.PARCEL_ORDER) if name in table]
    if chain and derived.STREET in table and _is_no_place(chain[-1]):
        chain = []
    ways = [(chain, order) for order in (None, *orders) if chain]
    ways += [
        ([name], order)
        for name, order in (
            (derived.DISTRICT, derived.ADDRESS_ORDER),
            (derived.STREET, derived.ADDRESS_ORDER),
            (derived.PARCEL_GROUP, derived.PARCEL_ORDER),
        )
        if name in table and table[name].count() > len(table) / 2
    ]
    lines = [PseudoCoordinates.fit(table, *way) for way in ways]
    if len(lines) < 2:
        return next(iter(lines), None)
    return min(lines, key=lambda line: _roughness(line, sales) * (1 + MARGIN * bool(line.order)))


def _is_no_place(header: str) -> bool:
    """As the kind of heating, which may be the best that a file with no addresses has."""
    concepts = vocabulary.concepts(header)
    return bool(concepts) and concepts.isdisjoint((*PLACE_HEADERS, "building", "address"))


def _roughness(line: PseudoCoordinates, sales: Homes) -> float:
    """The mean distance of a log price, by area, from the weighted mean of those around it."""
    # Ties are shuffled, since the sales come sorted by date.
    ties = np.random.default_rng(0).permutation(len(sales))
    order = np.lexsort([ties, line.positions(sales.table)[:, 0]])
    logs = sized_log_prices(sales)[order]
    steps = np.abs(np.arange(-REACH, REACH + 1))
    kernel = (steps > 0) / (steps + 2)
    totals, masses = (np.convolve(x, kernel)[REACH:-REACH] for x in (logs, np.ones(len(logs))))
    return float(np.abs(logs - totals / masses).mean())
