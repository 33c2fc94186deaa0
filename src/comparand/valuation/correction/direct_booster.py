"""The direct booster: trees that price a home from its own columns, with no comparables.

It is the less accurate, but it errs differently, most of all where the comparables are unsure.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats
from comparand.schema import Stored
from comparand.stats.trees import Trees
from comparand.valuation.additive.effects import Additive
from comparand.valuation.folds import by_fold
from comparand.valuation.inputs.encoding import Encoded

BEARINGS = np.arange(0, 180, 30)
"""In degrees. Trees split along axes, so they get the map from several."""


@dataclass(frozen=True)
class DirectBooster:
    features: Annotated[tuple[str, ...], Stored("features")]
    boosters: Annotated[tuple[Trees, ...], Stored("boosters")]
    even_scale: Annotated[float, Stored("even_scale")]
    """The scale of the comparables' error at which their value and this one count equally."""

    def log_values(self, additive: Additive, homes: Encoded) -> Floats:
        models = [trees.predict for trees in self.boosters]
        return additive.price_level(homes) + by_fold(models, describe(additive, homes), homes.folds)

    def blend(self, log_values: Floats, scales: Floats, direct: Floats) -> Floats:
        return np.asarray(log_values + (direct - log_values) / (1 + self.even_scale / scales))


def feature_names(attributes: list[str]) -> tuple[str, ...]:
    views = (f"bearing {angle}" for angle in BEARINGS)
    return (*attributes, "linear predictor", "date", *views, "area error", "position error")


def describe(additive: Additive, homes: Encoded) -> Floats:
    """(home, feature). A category is given by its effect."""
    categories = additive.effects(homes)[:, homes.numbers.shape[1] :]
    east, north = homes.position.T
    views = [east * np.cos(angle) + north * np.sin(angle) for angle in np.radians(BEARINGS)]
    errors = [homes.area_error, np.minimum(homes.position_error, 1e3)]
    columns = [additive.linear_predictor(homes), homes.years, *views, *errors]
    return np.hstack([homes.numbers, categories, np.column_stack(columns)], dtype=np.float32)
