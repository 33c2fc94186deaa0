"""Estimating a missing area as a price is estimated: from like homes nearby whose areas are known."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from comparand.schema import Stored
from comparand.valuation.comparables.regression_kriging import RegressionKriging
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.attributes import CLIP
from comparand.valuation.inputs.encoding import Encoded


@dataclass(frozen=True)
class Areas:
    column: Annotated[int, Stored("column")]
    """The area's place among the numbers."""
    unit: Annotated[float, Stored("unit")]
    """The area's standard deviation, in logs."""
    kriging: Annotated[RegressionKriging, Stored("kriging")]
    """Of the log area."""

    def fill(self, homes: Encoded) -> Encoded:
        rows = np.flatnonzero(homes.is_estimated(self.column))
        if not len(rows):
            return homes
        clues = clues_to_area(homes[rows], self.column).in_fold(ALL_FOLDS)
        kriged = self.kriging.estimate(clues)
        numbers, errors = homes.numbers.copy(), homes.area_error.copy()
        numbers[rows, self.column] = np.clip(kriged.logs / self.unit, -CLIP, CLIP)
        errors[rows] = np.sqrt(kriged.match.variances)
        return replace(homes, numbers=numbers, area_error=errors)


def clues_to_area(homes: Encoded, column: int) -> Encoded:
    """The homes without their areas, dates or texts."""
    numbers, missing = homes.numbers.copy(), homes.missing.copy()
    numbers[:, column] = missing[:, column] = 0
    return replace(
        homes,
        numbers=numbers,
        missing=missing,
        years=np.zeros(len(homes)),
        text_effects=homes.text_effects[:, :0],
    )
