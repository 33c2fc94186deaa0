"""How districts and kinds of home have drifted from the market's price level.

    drift(home, date) = sum over groups g of (share[g](home) - mean share[g]) * path[g](date)

Every path ends at zero on the date of the latest sale, so drift only brings older prices up to date.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import blocks
from comparand.schema import Stored
from comparand.stats.linear_spline import locate
from comparand.valuation.inputs.attributes import UNSEEN
from comparand.valuation.inputs.encoding import Encoded

CHUNK = 1024


@dataclass(frozen=True)
class Groups:
    """What may have a path of its own: overlapping regions, numbers and levels of categories."""

    regions: Annotated[Floats, Stored("regions", "region, part")]
    """East, north and radius."""
    numbers: Annotated[Ints, Stored("numbers", "number")]
    levels: Annotated[Ints, Stored("levels", "level, pair")]
    """Pairs of a category and one of its codes."""

    def shares(self, homes: Encoded) -> Floats:
        """(home, group): how much of each path each home follows."""
        east, north, radius = self.regions.T
        pull = np.square(homes.position[:, :1] - east) + np.square(homes.position[:, 1:] - north)
        pull = np.square(np.square(radius**2 / (radius**2 + pull)))
        pull *= (homes.placed / (np.einsum("ij->i", pull) + 1e-30))[:, None]
        is_level = homes.codes[:, self.levels[:, 0]] == self.levels[:, 1]
        scores = np.clip(homes.numbers[:, self.numbers], -3, 3)
        return np.hstack([pull, scores, is_level], dtype=np.float32)


@dataclass(frozen=True)
class Drift:
    groups: Annotated[Groups, Stored("groups")]
    means: Annotated[Floats, Stored("means", "group")]
    """Of the sales' shares; the market's own path takes those."""
    knots: Annotated[Floats, Stored("knots", "knot")]
    paths: Annotated[Floats, Stored("paths", "fold, knot, group")]

    def at(self, homes: Encoded) -> Floats:
        drift = np.zeros(len(homes))
        past = np.flatnonzero(homes.years < self.knots[-1])
        for rows in (past[part] for part in blocks(len(past), CHUNK)):
            shares = self.groups.shares(homes[rows]) - self.means
            # A home of unknown kind follows every kind's path as the average home does.
            kinds = shares[:, len(self.means) - len(self.groups.levels) :]
            kinds[homes.codes[rows][:, self.groups.levels[:, 0]] == UNSEEN] = 0
            left, share = locate(self.knots, homes.years[rows])
            for knot, weight in ((left, 1 - share), (left + 1, share)):
                paths = self.paths[homes.folds[rows], knot]
                drift[rows] += weight * np.einsum("ij,ij->i", shares, paths)
        return drift
