"""Every fitted part comes in folds, so that each sale has a model that never saw it.

Fold k is fitted without the parcels that were dealt to k. A table with a row per fold has one more,
ALL_FOLDS, for their mean, or for a fit on every sale.
"""

from collections.abc import Callable, Sequence

import numpy as np

from comparand.arrays import Floats, Ints

FOLDS = 5
"""The usual number in cross-validation."""
ALL_FOLDS = FOLDS


def by_fold(models: Sequence[Callable[[Floats], Floats]], rows: Floats, folds: Ints) -> Floats:
    """Each row's mean prediction over the models that it may use. Model i is of fold i % FOLDS."""
    total = np.zeros(len(rows))
    shared = folds == ALL_FOLDS
    for place, model in enumerate(models):
        chosen = shared | (folds == place % FOLDS)
        if chosen.any():
            total[chosen] += model(rows if chosen.all() else rows[chosen])
    return np.asarray(total / np.where(shared, len(models), len(models) / FOLDS))
