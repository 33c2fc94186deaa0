"""Learning to estimate the areas that a sales file lacks. Nothing here looks at a price."""

import numpy as np

from comparand.valuation.comparables.areas import Areas, clues_to_area
from comparand.valuation.comparables.fitting import fit_regression_kriging
from comparand.valuation.inputs.encoding import Encoded, Encoder

FEWEST_KNOWN = 100
"""By trial."""


def fit_areas(sales: Encoded, encoder: Encoder, random: np.random.Generator) -> Areas | None:
    """None where too few areas are missing for it to matter, or too few are known."""
    column = encoder.area
    if column is None or not encoder.blanks.is_common[column]:
        return None
    rows = np.flatnonzero(~sales.missing[:, column])
    if len(np.unique(sales.parcels[rows])) < FEWEST_KNOWN:
        return None
    clues, unit = clues_to_area(sales[rows], column), encoder.numbers[column].deviation
    logs = unit * sales.numbers[rows, column].astype(float)
    return Areas(column, unit, fit_regression_kriging(clues, logs, encoder.extent, random, {})[0])
