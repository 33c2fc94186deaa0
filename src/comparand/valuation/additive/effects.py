"""The additive model: what each attribute is worth, and the price level, net of location.

    log price = price level(date) + sum over attributes j of effect[j](x[j]) + cell + noise

Location is taken out by comparing sales only within small cells of the map. The sum of the effects
is the linear predictor.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.schema import Stored
from comparand.stats.linear_spline import locate
from comparand.valuation.additive.drift import Drift
from comparand.valuation.inputs.encoding import Encoded

WEIGHTY = 0.02
"""An effect on the log price that a user would notice, by judgement."""


@dataclass(frozen=True)
class Curve:
    """A piecewise-linear function, flat beyond its end knots."""

    knots: Annotated[Floats, Stored("knots", "knot")]
    heights: Annotated[Floats, Stored("heights", "fold, knot")]

    def at(self, x: Floats, folds: Ints) -> Floats:
        left, share = locate(self.knots, x)
        below, above = self.heights[folds, left], self.heights[folds, left + 1]
        return np.asarray(below + share * (above - below))


@dataclass(frozen=True)
class Additive:
    curves: Annotated[tuple[Curve, ...], Stored("curves")]
    missing_effects: Annotated[Floats, Stored("missing_effects", "fold, number")]
    level_effects: Annotated[tuple[Floats, ...], Stored("level_effects")]
    """Per category, (fold, level): the common levels, then one entry that all the rare and unseen ones share."""
    index: Annotated[Curve, Stored("index")]
    index_variance: Annotated[Curve, Stored("index_variance")]
    """Of the price level; zero within the dates of the sales."""
    drift: Annotated[Drift | None, Stored("drift")]
    importance: Annotated[Floats, Stored("importance", "attribute")]
    """The standard deviation of each attribute's effect, between neighbours."""

    def price_level(self, homes: Encoded) -> Floats:
        """The log price level of homes like each one, at its date."""
        level = self.index.at(homes.years, homes.folds)
        return level + self.drift.at(homes) if self.drift else level

    def effects(self, homes: Encoded) -> Floats:
        """(home, attribute), in log price. Zero where the attribute is not known."""
        effects = np.empty((len(self.importance), len(homes)), np.float32)
        for column, curve in enumerate(self.curves):
            effects[column] = curve.at(homes.numbers[:, column], homes.folds)
            effects[column] += homes.missing[:, column] * self.missing_effects[homes.folds, column]
        for column, table in enumerate(self.level_effects):
            levels = np.minimum(homes.codes[:, column], table.shape[1] - 1)
            effects[len(self.curves) + column] = table[homes.folds, levels]
        effects[homes.unknown.T] = 0
        return effects.T

    def linear_predictor(self, homes: Encoded) -> Floats:
        """The attributes' effects, summed."""
        total = np.zeros(len(homes))
        for effect in self.effects(homes).T:
            total += effect
        return total
