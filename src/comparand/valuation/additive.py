"""The additive model: what each attribute is worth, and the price level, net of location.

Location is taken out by comparing sales only within small cells of the map. Each fold has its own
coefficients, fitted without its sales; the last row of every table is their mean.
"""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.stats.hats import locate
from comparand.valuation.drift import Drift
from comparand.valuation.encoding import Encoded


@dataclass(frozen=True)
class Curve:
    """A piecewise-linear function, flat beyond its end knots."""

    knots: Floats
    heights: Floats

    def at(self, x: Floats, variants: Ints) -> Floats:
        left, share = locate(self.knots, x)
        below, above = self.heights[variants, left], self.heights[variants, left + 1]
        return np.asarray(below + share * (above - below))


@dataclass(frozen=True)
class Additive:
    curves: tuple[Curve, ...]
    gap_effects: Floats
    level_effects: tuple[Floats, ...]
    """Per category: the common levels, then one entry that all the rare and unseen ones share."""
    index: Curve
    index_variance: Curve
    """Of the price level; zero within the dates of the sales."""
    drift: Drift | None
    covariance: Floats
    """Of the attributes' effects, between neighbours."""

    @property
    def importance(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def level(self, homes: Encoded, variants: Ints) -> Floats:
        """The log price level of homes like each one, at its date."""
        level = self.index.at(homes.years, variants)
        return level + self.drift.at(homes, variants) if self.drift else level

    def effects(self, homes: Encoded, variants: Ints) -> Floats:
        """One column per attribute, in log price."""
        effects = np.empty((len(self.covariance), len(homes)), np.float32)
        for column, curve in enumerate(self.curves):
            effects[column] = curve.at(homes.numbers[:, column], variants)
            effects[column] += homes.gaps[:, column] * self.gap_effects[variants, column]
        for column, table in enumerate(self.level_effects):
            levels = np.minimum(homes.codes[:, column], table.shape[1] - 1)
            effects[len(self.curves) + column] = table[variants, levels]
        return effects.T

    def worth(self, homes: Encoded, variants: Ints) -> Floats:
        """The attributes' effects, summed."""
        total = np.zeros(len(homes))
        for effect in self.effects(homes, variants).T:
            total += effect
        return total
