"""How districts and kinds of home have drifted from the market's price level.

Every path ends at zero on the date of the latest sale, so drift only brings older prices up to date.
"""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.stats.hats import locate
from comparand.valuation.encoding import Encoded


@dataclass(frozen=True)
class Groups:
    """What may have a path of its own: overlapping regions, numbers and levels of categories."""

    regions: Floats
    """East, north and radius."""
    numbers: Ints
    levels: Ints
    """Pairs of a category and one of its codes."""

    def shares(self, homes: Encoded) -> Floats:
        """How much of each path each home follows."""
        east, north, radius = self.regions.T
        squares = (homes.position[:, :1] - east) ** 2 + (homes.position[:, 1:] - north) ** 2
        pull = (1 + squares / radius**2) ** -4 * homes.placed[:, None]
        pull /= np.einsum("ij->i", pull)[:, None] + 1e-30
        is_level = homes.codes[:, self.levels[:, 0]] == self.levels[:, 1]
        scores = np.clip(homes.numbers[:, self.numbers], -3, 3)
        return np.hstack([pull, scores, is_level], dtype=np.float32)


@dataclass(frozen=True)
class Drift:
    groups: Groups
    means: Floats
    """Of the sales' shares; the market's own path takes those."""
    knots: Floats
    paths: Floats
    """By variant, knot and group."""

    def at(self, homes: Encoded, variants: Ints) -> Floats:
        drift = np.zeros(len(homes))
        rows = np.flatnonzero(homes.years < self.knots[-1])
        shares = self.groups.shares(homes[rows]) - self.means
        left, share = locate(self.knots, homes.years[rows])
        for knot, weight in ((left, 1 - share), (left + 1, share)):
            drift[rows] += weight * np.einsum("ij,ij->i", shares, self.paths[variants[rows], knot])
        return drift
