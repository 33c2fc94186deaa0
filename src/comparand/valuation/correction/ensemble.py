"""Correcting the comparables' estimate: by neural networks, then by boosted trees on what is left.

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
    """Their output is in units of the comparables' standard deviation."""
    boosters: Annotated[tuple[Trees, ...], Stored("boosters")]
    scale_boosters: Annotated[tuple[Trees, ...], Stored("scale_boosters")]
    """They predict the log of the absolute error, in the same units."""

    def apply(self, features: Floats, deviations: Floats, folds: Ints) -> tuple[Floats, Floats]:
        """The change to each log value, and the scale of the error that remains."""
        rows, change = self.smooth(self.scaler(features), deviations, folds)
        change += by_fold([trees.predict for trees in self.boosters], rows, folds)
        return change, self.scales(rows, deviations, folds)

    def smooth(self, scaled: Floats, deviations: Floats, folds: Ints) -> tuple[Floats, Floats]:
        """The trees' features, and the networks' part of the change."""
        models = [network.predict for network in self.networks]
        change = deviations * by_fold(models, scaled, folds)
        east, north = scaled[:, -2:].T
        # Trees split along axes, so they get the map's diagonals too.
        extras = np.column_stack([change, east + north, east - north])
        return np.hstack([scaled, extras], dtype=np.float32), change

    def scales(self, rows: Floats, deviations: Floats, folds: Ints) -> Floats:
        logs = by_fold([trees.predict for trees in self.scale_boosters], rows, folds)
        # A normal error's standard deviation is 1.25 times its mean absolute size.
        return np.asarray(1.25 * deviations * np.exp(logs))
