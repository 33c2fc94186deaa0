"""Learning to estimate the areas that a sales file lacks. Nothing here looks at a price."""

import numpy as np

from comparand.arrays import Ints
from comparand.valuation.additive_fit import fit_additive
from comparand.valuation.areas import Areas, clues_to_area
from comparand.valuation.comparables_fit import fit_comparables
from comparand.valuation.encoding import RARELY, Encoded, Encoder
from comparand.valuation.folds import ALL_FOLDS

FEWEST_KNOWN = 100
STEPS = 150


def fit_areas(
    sales: Encoded, encoder: Encoder, parcels: Ints, folds: Ints, random: np.random.Generator
) -> Areas | None:
    """None where too few areas are missing for it to matter, or too few are known."""
    column = encoder.area
    if column is None or encoder.numbers[column].gap_share < RARELY:
        return None
    rows = np.flatnonzero(~sales.gaps[:, column])
    if len(np.unique(parcels[rows])) < FEWEST_KNOWN:
        return None
    clues, unit = clues_to_area(sales[rows], column), encoder.numbers[column].deviation
    logs = unit * sales.numbers[rows, column].astype(float)
    additive = fit_additive(clues, logs, folds[rows])
    worth = additive.worth(clues, np.full(len(rows), ALL_FOLDS))
    residuals = (logs - worth).astype(np.float32)
    comparables, *_ = fit_comparables(
        clues, worth, residuals, additive.importance, parcels[rows], encoder.extent, STEPS, random
    )
    return Areas(column, unit, additive, comparables, residuals)
