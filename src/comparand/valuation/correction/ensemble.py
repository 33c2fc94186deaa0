"""Correcting the comparables' estimate: by neural networks, then by boosted trees on what is left.

    correction = gain * mean network(features) + mean trees(features)

The networks take the bulk because they are steady. Trees alone were as accurate, but one changed
price then moved every value by about 1%.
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
    boosters: Annotated[tuple[Trees, ...], Stored("boosters")]

    def change(self, features: Floats, gains: Floats, folds: Ints) -> Floats:
        """To each log value. `features` is (home, feature)."""
        scaled = self.scaler(features)
        change: Floats = gains * by_fold(
            [network.predict for network in self.networks], scaled, folds
        )
        if self.boosters:
            change += by_fold(
                [trees.predict for trees in self.boosters], for_trees(scaled, change), folds
            )
        return change


def for_trees(scaled: Floats, change: Floats) -> Floats:
    """Trees split along axes, so they get the map's diagonals too."""
    east, north = scaled[:, -2:].T
    return np.hstack(
        [scaled, np.column_stack([change, east + north, east - north])], dtype=np.float32
    )
