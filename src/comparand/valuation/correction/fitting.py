"""Training the correction and the scale of its errors."""

from dataclasses import replace
from typing import Any

import numpy as np

from comparand import progress
from comparand.arrays import Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.stats import network
from comparand.valuation.correction.boosting import boost
from comparand.valuation.correction.ensemble import Correction
from comparand.valuation.effort import Budget
from comparand.valuation.folds import FOLDS, by_fold

CHUNK = 4096
# Both by trial.
ROUNDS = 100
MOST_SCALE_ROWS = 20_000


def fit_correction(
    names: tuple[str, ...],
    features: Floats,
    deviations: Floats,
    residuals: Floats,
    folds: Ints,
    budget: Budget,
    seed: int,
) -> Correction:
    """`features` is (row, feature), and `residuals` are what the comparables left of each log price."""
    count, parts = len(residuals), blocks(len(residuals), CHUNK)
    scaler = network.Scaler.fit(features)
    features = np.concatenate([scaler(features[part]) for part in parts])
    unit = float(np.mean(deviations))
    # A large market needs fewer passes to see as many sales.
    epochs = round(budget.epochs * min(1, max(0.4, (40_000 / count) ** 0.5)))

    def train(place: int) -> network.Network:
        chosen, random = (
            np.flatnonzero(folds != place % FOLDS),
            np.random.default_rng([seed, place]),
        )
        task = features, residuals / unit, deviations / unit
        return network.train(*task, chosen, budget.hidden, epochs, random)

    progress.report("Training the correction", 0)
    correction = Correction(
        names, scaler, tuple(in_parallel(train, range(FOLDS * budget.networks))), (), ()
    )
    rows, change = np.empty((count, features.shape[1] + 3), np.float32), np.empty(count)

    def smooth(part: slice) -> None:
        rows[part], change[part] = correction.smooth(features[part], deviations[part], folds[part])

    in_parallel(smooth, parts)
    progress.report("Boosting the correction", 0.4)
    boosters = boost(
        rows,
        residuals - change,
        folds,
        ROUNDS,
        seed,
        objective="huber",
        boost_from_average=False,
        alpha=0.7 * unit,
        # Gentler in a small market, where trees mostly fit noise and so are least steady.
        learning_rate=0.025 * float(np.clip(count / 10_000, 0.01, 1)),
        num_leaves=16 if count < 50_000 else 32,
        min_data_in_leaf=30,
    )
    models = [trees.predict for trees in boosters]
    change += np.concatenate(in_parallel(lambda p: by_fold(models, rows[p], folds[p]), parts))

    progress.report("Calibrating the ranges", 0.85)
    sample = np.random.default_rng(seed).permutation(count)[:MOST_SCALE_ROWS]
    sizes = np.clip(np.abs(residuals - change) / deviations, 0.02, 6)
    task = rows[sample], sizes[sample], folds[sample]
    settings: dict[str, Any] = {
        "objective": "gamma",
        "learning_rate": 0.1,
        "num_leaves": 10,
        "min_data_in_leaf": 100,
    }
    return replace(correction, boosters=boosters, scale_boosters=boost(*task, 40, seed, **settings))
