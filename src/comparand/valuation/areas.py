"""Estimating a missing area as a price is estimated: from like homes nearby whose areas are known."""

from dataclasses import dataclass, replace

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.valuation.additive import Additive
from comparand.valuation.comparables import Comparables
from comparand.valuation.encoding import CLIP, Encoded
from comparand.valuation.folds import ALL_FOLDS


@dataclass(frozen=True)
class Areas:
    column: int
    """The area's place among the numbers."""
    unit: float
    """The area's standard deviation, in logs."""
    additive: Additive
    comparables: Comparables
    residuals: Floats

    def fill(self, homes: Encoded, parcels: Ints) -> Encoded:
        rows = np.flatnonzero(homes.gaps[:, self.column])
        if not len(rows):
            return homes
        clues, variants = clues_to_area(homes[rows], self.column), np.full(len(rows), ALL_FOLDS)
        worth = self.additive.worth(clues, variants)
        match = self.comparables.match(
            self.comparables.likeness.points(clues, worth, parcels[rows])
        )
        local = np.einsum("ij,ij->i", match.weights, self.residuals[match.neighbours])
        numbers, errors = homes.numbers.copy(), homes.area_error.copy()
        numbers[rows, self.column] = np.clip((worth + local) / self.unit, -CLIP, CLIP)
        errors[rows] = np.sqrt(match.variances)
        return replace(homes, numbers=numbers, area_error=errors)


def clues_to_area(homes: Encoded, column: int) -> Encoded:
    """The homes without their areas, or their dates."""
    numbers, gaps = homes.numbers.copy(), homes.gaps.copy()
    numbers[:, column] = gaps[:, column] = 0
    return replace(homes, numbers=numbers, gaps=gaps, years=np.zeros(len(homes)))
