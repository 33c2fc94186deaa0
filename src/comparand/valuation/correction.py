"""Correcting the comparables' estimate: by neural networks, then by boosted trees on what is left.

The networks take the bulk because they are steady. Trees alone were as accurate, but one changed
price then moved every value by about 1%.
"""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.stats.network import Network, Scaler
from comparand.stats.trees import Trees
from comparand.valuation.folds import by_variant


@dataclass(frozen=True)
class Correction:
    scaler: Scaler
    networks: tuple[Network, ...]
    """Their output is in units of the comparables' standard deviation."""
    boosters: tuple[Trees, ...]
    scale_boosters: tuple[Trees, ...]
    """They predict the log of the absolute error, in the same units."""

    def apply(self, features: Floats, deviations: Floats, variants: Ints) -> tuple[Floats, Floats]:
        """The change to each log value, and the scale of the error that remains."""
        rows, change = self.smooth(self.scaler(features), deviations, variants)
        change += by_variant([trees.predict for trees in self.boosters], rows, variants)
        return change, self.scales(rows, deviations, variants)

    def smooth(self, scaled: Floats, deviations: Floats, variants: Ints) -> tuple[Floats, Floats]:
        """The trees' features, and the networks' part of the change."""
        models = [network.predict for network in self.networks]
        change = deviations * by_variant(models, scaled, variants)
        east, north = scaled[:, -2:].T
        # Trees split along axes, so they get the map's diagonals too.
        extras = np.column_stack([change, east + north, east - north])
        return np.hstack([scaled, extras], dtype=np.float32), change

    def scales(self, rows: Floats, deviations: Floats, variants: Ints) -> Floats:
        logs = by_variant([trees.predict for trees in self.scale_boosters], rows, variants)
        # A normal error's standard deviation is 1.25 times its mean absolute size.
        return np.asarray(1.25 * deviations * np.exp(logs))
