"""Training the correction and the scale of its errors."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from comparand import progress
from comparand.arrays import Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.stats import network
from comparand.valuation.boosting import boost
from comparand.valuation.correction import Correction
from comparand.valuation.folds import FOLDS, by_variant

CHUNK = 4096
ROUNDS = 100
MOST_SCALE_ROWS = 20_000


@dataclass(frozen=True)
class Budget:
    kernel_steps: int
    networks: int
    """Per fold."""
    hidden: tuple[int, ...]
    epochs: int
    opinion_rounds: int
    """Of boosting, for the second opinion. With none there is no second opinion."""


EFFORTS = {
    "normal": Budget(210, 1, (64, 32), 12, 0),
    "best": Budget(420, 3, (96, 48), 16, 800),
}


def fit_correction(
    features: Floats, deviations: Floats, misses: Floats, folds: Ints, budget: Budget, seed: int
) -> tuple[Correction, Floats, Floats]:
    """Also returns each row's held-out change and scale. `features` is overwritten."""
    count, parts = len(misses), blocks(len(misses), CHUNK)
    scaler = network.Scaler.fit(features)
    for part in parts:
        features[part] = scaler(features[part])
    unit = float(np.mean(deviations))
    # A large market needs fewer passes to see as many sales.
    epochs = round(budget.epochs * min(1, max(0.4, (40_000 / count) ** 0.5)))

    def train(place: int) -> network.Network:
        chosen, random = (
            np.flatnonzero(folds != place % FOLDS),
            np.random.default_rng([seed, place]),
        )
        task = features, misses / unit, deviations / unit
        return network.train(*task, chosen, budget.hidden, epochs, random)

    progress.report("Training the correction", 0)
    correction = Correction(
        scaler, tuple(in_parallel(train, range(FOLDS * budget.networks))), (), ()
    )
    rows, change = np.empty((count, features.shape[1] + 3), np.float32), np.empty(count)

    def smooth(part: slice) -> None:
        rows[part], change[part] = correction.smooth(features[part], deviations[part], folds[part])

    in_parallel(smooth, parts)
    progress.report("Boosting the correction", 0.4)
    boosters = boost(
        rows,
        misses - change,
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
    change += np.concatenate(in_parallel(lambda p: by_variant(models, rows[p], folds[p]), parts))

    progress.report("Calibrating the ranges", 0.85)
    sample = np.random.default_rng(seed).permutation(count)[:MOST_SCALE_ROWS]
    sizes = np.clip(np.abs(misses - change) / deviations, 0.02, 6)
    task = rows[sample], sizes[sample], folds[sample]
    settings: dict[str, Any] = {
        "objective": "gamma",
        "learning_rate": 0.1,
        "num_leaves": 10,
        "min_data_in_leaf": 100,
    }
    correction = replace(
        correction, boosters=boosters, scale_boosters=boost(*task, 40, seed, **settings)
    )
    scales = in_parallel(lambda p: correction.scales(rows[p], deviations[p], folds[p]), parts)
    return correction, change, np.concatenate(scales)
