"""Correcting the comparables' estimate, by neural networks and by boosted trees.

    correction = a * gain * mean network(features) + b * mean trees(features)

The weights a and b are those that did best on the market's held-out sales. The networks are smooth,
and so steady. The trees find sharp edges. In many markets they add nothing, and there are none.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.schema import Stored
from comparand.stats.network import Network, Scaler
from comparand.stats.trees import Trees
from comparand.valuation.folds import by_fold


@dataclass(frozen=True)
class Correction:
    features: Annotated[tuple[str, ...], Stored("features")]
    """The names of the columns that it was trained on."""
    scaler: Annotated[Scaler, Stored("scaler")]
    networks: Annotated[tuple[Network, ...], Stored("networks")]
    boosters: Annotated[tuple[Trees, ...], Stored("boosters")] = ()
    network_weight: Annotated[float, Stored("network_weight")] = 1.0
    tree_weight: Annotated[float, Stored("tree_weight")] = 0.0

    def change(self, features: Floats, gains: Floats, folds: Ints) -> Floats:
        """To each log value. `features` is (home, feature)."""
        networks = [network.predict for network in self.networks]
        change = self.network_weight * gains * by_fold(networks, self.scaler(features), folds)
        if self.boosters:
            grown = by_fold([trees.predict for trees in self.boosters], for_trees(features), folds)
            change += self.tree_weight * grown
        return np.asarray(change)


def for_trees(features: Floats) -> Floats:
    """Trees split along axes, so they get the map's diagonals too."""
    east, north = features[:, -2:].T
    return np.hstack([features, np.column_stack([east + north, east - north])], dtype=np.float32)
