"""The scale of each value's error, by boosted trees.

They learn from held-out errors: of the sales as they are, and again with some of their facts hidden.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.schema import Stored
from comparand.stats.trees import Trees
from comparand.valuation.correction.features import Draft
from comparand.valuation.folds import by_fold

MORE_FEATURES = ("ignorance", "correction")


@dataclass(frozen=True)
class ScaleModel:
    features: Annotated[tuple[str, ...], Stored("features")]
    boosters: Annotated[tuple[Trees, ...], Stored("boosters")]
    """They predict the log of the mean absolute error, in kriging deviations."""
    knots: Annotated[Floats, Stored("knots", "knot")]
    stretches: Annotated[Floats, Stored("stretches", "knot")]
    """At each knot of ignorance: what makes the errors' tails those of complete homes."""

    def scales(self, draft: Draft, change: Floats, folds: Ints) -> Floats:
        logs = by_fold([trees.predict for trees in self.boosters], describe(draft, change), folds)
        # A normal error's standard deviation is 1.25 times its mean absolute size.
        stretch = np.interp(draft.ignorance, self.knots, self.stretches)
        return np.asarray(1.25 * stretch * draft.deviations * np.exp(logs))


def describe(draft: Draft, change: Floats) -> Floats:
    """(home, feature)."""
    return np.hstack([draft.features, np.column_stack([draft.ignorance, change])], dtype=np.float32)
