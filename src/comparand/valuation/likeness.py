"""Homes as points: the channels on which any two are compared."""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.valuation.encoding import Encoded
from comparand.valuation.kriging import UNROLL

TIME, PARCEL, WORTH, ATTRIBUTES = 2, 3, 4, 5
"""Columns of a point, after east and north. Their distances are numbered one lower."""
NOWHERE = 1e5
"""Kilometres east: homes with no position are strung out from here, so that none is near another."""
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

    def points(self, homes: Encoded, worth: Floats, parcels: Ints) -> Points:
        """`worth` is the sum of each home's additive effects."""
        numbers = homes.numbers[:, self.numbers]
        used = ATTRIBUTES + len(self.numbers) + len(self.categories)
        channels = np.zeros((len(homes), used + (1 - used) % UNROLL), np.float32)
        channels[:, :TIME] = homes.position
        channels[~homes.placed, 0] = NOWHERE + 1e3 * (parcels[~homes.placed] - NO_PARCEL)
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
        ]
        return Points(channels, np.hstack(traits, dtype=np.float32))
