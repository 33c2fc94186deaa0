"""Homes as points: the kernel features on which any two are compared."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.schema import Stored
from comparand.valuation.comparables.kriging import SHIFT, UNROLL
from comparand.valuation.inputs.encoding import Encoded

POSITION_ERROR, TIME, PARCEL, PREDICTOR, ATTRIBUTES = range(2, 7)
"""Columns of a point, after east and north. Their distances are numbered lower by SHIFT.

The position's error is in kilometres. It is negative for a home with none.
"""


@dataclass(frozen=True)
class Points:
    features: Floats
    """(home, kernel feature)."""
    covariates: Floats
    """(home, noise covariate): what the noise in a home's price depends on."""

    def __getitem__(self, rows: slice | Ints) -> "Points":
        return Points(self.features[rows], self.covariates[rows])


@dataclass(frozen=True)
class KernelFeatures:
    """The attributes that the kernel compares, by their places among the numbers and categories."""

    numbers: Annotated[Ints, Stored("numbers", "number")]
    categories: Annotated[Ints, Stored("categories", "category")]
    predictor_mean: Annotated[float, Stored("predictor_mean")]
    predictor_deviation: Annotated[float, Stored("predictor_deviation")]
    last_year: Annotated[float, Stored("last_year")]
    extent: Annotated[float, Stored("extent")]

    def of_attributes(self, homes: Encoded) -> Ints:
        """The compared attributes' places among all."""
        return np.concatenate([self.numbers, homes.numbers.shape[1] + self.categories])

    def points(self, homes: Encoded, linear_predictor: Floats) -> Points:
        numbers = homes.numbers[:, self.numbers]
        used = ATTRIBUTES + len(self.numbers) + len(self.categories)
        features = np.zeros((len(homes), used + (SHIFT - used) % UNROLL), np.float32)
        features[:, :POSITION_ERROR] = homes.position
        features[:, POSITION_ERROR] = np.where(
            homes.placed, homes.position_error, -self.extent
        ) / np.sqrt(2)
        features[:, TIME] = homes.years - self.last_year
        features[:, PARCEL] = homes.parcels
        features[:, PREDICTOR] = np.clip(
            (linear_predictor - self.predictor_mean) / self.predictor_deviation, -6, 6
        )
        features[:, ATTRIBUTES:used] = np.hstack([numbers, homes.codes[:, self.categories]])
        scores = np.clip(features[:, PREDICTOR : ATTRIBUTES + len(self.numbers)], -3, 3)
        unsure = [homes.missing[:, self.numbers], homes.position_error[:, None] > 0]
        covariates: list[Floats | Flags] = [
            np.ones((len(homes), 1)),
            scores,
            scores[:, :1] ** 2 / 2,
            *unsure,
            np.log1p(homes.area_error[:, None] / 0.05),
        ]
        return Points(features, np.hstack(covariates, dtype=np.float32))
