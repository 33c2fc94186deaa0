"""A second opinion: boosted trees that price a home directly, with no comparables.

It is the less accurate, but it errs differently, most of all where the comparables are unsure.
"""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.stats.trees import Trees
from comparand.valuation.additive import Additive
from comparand.valuation.encoding import Encoded
from comparand.valuation.folds import by_variant

BEARINGS = np.linspace(0, np.pi, 6, endpoint=False)


@dataclass(frozen=True)
class SecondOpinion:
    boosters: tuple[Trees, ...]
    doubt: float
    """The scale of error at which the first opinion and this one count equally."""

    def values(self, additive: Additive, homes: Encoded, variants: Ints) -> Floats:
        models = [trees.predict for trees in self.boosters]
        rows = describe(additive, homes, variants)
        return additive.level(homes, variants) + by_variant(models, rows, variants)

    def blend(self, first: Floats, scales: Floats, second: Floats) -> Floats:
        return np.asarray(first + (second - first) / (1 + self.doubt / scales))


def describe(additive: Additive, homes: Encoded, variants: Ints) -> Floats:
    """Trees split along axes, so they get the map from several bearings."""
    categories = additive.effects(homes, variants)[:, homes.numbers.shape[1] :]
    east, north = homes.position.T
    views = [east * np.cos(angle) + north * np.sin(angle) for angle in BEARINGS]
    doubts = [homes.area_error, np.minimum(homes.position_error, 1e3)]
    columns = [additive.worth(homes, variants), homes.years, *views, *doubts]
    return np.hstack([homes.numbers, categories, np.column_stack(columns)], dtype=np.float32)
