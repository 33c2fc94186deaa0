"""Every fitted part comes in folds, so that each sale has a model that never saw it.

A home's variant is its parcel's fold, or ALL_FOLDS if it has never sold.
"""

from collections.abc import Callable, Sequence

import numpy as np

from comparand.arrays import Floats, Ints

FOLDS = 5
ALL_FOLDS = FOLDS


def by_variant(
    models: Sequence[Callable[[Floats], Floats]], rows: Floats, variants: Ints
) -> Floats:
    """Each row's mean prediction over the models that it may use. Model i is of fold i % FOLDS."""
    total = np.zeros(len(rows))
    shared = variants == ALL_FOLDS
    for place, model in enumerate(models):
        chosen = shared | (variants == place % FOLDS)
        if chosen.any():
            total[chosen] += model(rows if chosen.all() else rows[chosen])
    return np.asarray(total / np.where(shared, len(models), len(models) / FOLDS))
