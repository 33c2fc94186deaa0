"""Homes as points: the channels on which any two are compared."""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.valuation.encoding import Encoded
from comparand.valuation.kriging import SHIFT, UNROLL

DOUBT, TIME, PARCEL, WORTH, ATTRIBUTES = range(2, 7)
"""Columns of a point, after east and north. Their distances are numbered lower by SHIFT.

The doubt is how far off the position may be, in kilometres. It is negative for a home with none.
"""
NO_PARCEL = -2


@dataclass(frozen=True)
class Points:
    channels: Floats
    traits: Floats
    """What the noise in a home's price depends on."""

    def __getitem__(self, rows: slice | Ints) -> "Points":
        return Points(self.channels[rows], self.traits[rows])


@dataclass(frozen=True)
class Likeness:
    numbers: Ints
    categories: Ints
    worth_mean: float
    worth_deviation: float
    last_year: float
    extent: float

    def points(self, homes: Encoded, worth: Floats, parcels: Ints) -> Points:
        """`worth` is the sum of each home's additive effects."""
        numbers = homes.numbers[:, self.numbers]
        used = ATTRIBUTES + len(self.numbers) + len(self.categories)
        channels = np.zeros((len(homes), used + (SHIFT - used) % UNROLL), np.float32)
        channels[:, :DOUBT] = homes.position
        channels[:, DOUBT] = np.where(homes.placed, homes.position_error, -self.extent) / np.sqrt(2)
        channels[:, TIME] = homes.years - self.last_year
        channels[:, PARCEL] = parcels
        channels[:, WORTH] = np.clip((worth - self.worth_mean) / self.worth_deviation, -6, 6)
        channels[:, ATTRIBUTES:used] = np.hstack([numbers, homes.codes[:, self.categories]])
        scores = np.clip(channels[:, WORTH : ATTRIBUTES + len(self.numbers)], -3, 3)
        unsure = [homes.gaps[:, self.numbers], homes.position_error[:, None] > 0]
        traits: list[Floats | Flags] = [
            np.ones((len(homes), 1)),
            scores,
            scores[:, :1] ** 2 / 2,
            *unsure,
            np.log1p(homes.area_error[:, None] / 0.05),
        ]
        return Points(channels, np.hstack(traits, dtype=np.float32))
