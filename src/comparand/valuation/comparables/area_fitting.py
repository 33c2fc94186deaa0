"""Learning to estimate the areas that a sales file lacks. Nothing here looks at a price."""

import numpy as np

from comparand.valuation.additive.fitting import fit_additive
from comparand.valuation.comparables.areas import Areas, clues_to_area
from comparand.valuation.comparables.fitting import fit_comparables
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.encoding import RARELY, Encoded, Encoder

# Both by trial.
FEWEST_KNOWN = 100
STEPS = 150


def fit_areas(sales: Encoded, encoder: Encoder, random: np.random.Generator) -> Areas | None:
    """None where too few areas are missing for it to matter, or too few are known."""
    column = encoder.area
    if column is None or encoder.numbers[column].missing_share < RARELY:
        return None
    rows = np.flatnonzero(~sales.missing[:, column])
    if len(np.unique(sales.parcels[rows])) < FEWEST_KNOWN:
        return None
    clues, unit = clues_to_area(sales[rows], column), encoder.numbers[column].deviation
    logs = unit * sales.numbers[rows, column].astype(float)
    additive = fit_additive(clues, logs)
    linear_predictor = additive.linear_predictor(clues.in_fold(ALL_FOLDS))
    residuals = (logs - linear_predictor).astype(np.float32)
    comparables, *_ = fit_comparables(
        clues, linear_predictor, residuals, additive.importance, encoder.extent, STEPS, random
    )
    return Areas(column, unit, additive, comparables, residuals)
