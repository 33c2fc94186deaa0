"""Training a correction."""

from dataclasses import replace

import numpy as np

from comparand.arrays import Ints
from comparand.compute import blocks, in_parallel
from comparand.stats import network
from comparand.valuation.correction.boosting import boost
from comparand.valuation.correction.ensemble import Correction, for_trees
from comparand.valuation.effort import Budget
from comparand.valuation.folds import FOLDS

CHUNK = 4096
ROUNDS = 50
"""Like the settings below, by trial."""


def fit_networks(
    names: tuple[str, ...],
    examples: network.Examples,
    folds: Ints,
    budget: Budget,
    seed: int,
    pairs: network.Pairs | None = None,
) -> Correction:
    """The examples' targets are what is left of each log price. Their rows need not be scaled."""
    count, scaler, unit = (
        len(folds),
        network.Scaler.fit(examples.rows),
        float(np.mean(examples.gains)),
    )
    rows = np.concatenate([scaler(examples.rows[part]) for part in blocks(count, CHUNK)])
    scaled = network.Examples(rows, examples.targets / unit, examples.gains / unit)
    ordered = pairs and network.Pairs(scaler(pairs.rows), pairs.leads / unit, pairs.gains / unit)
    # A large market needs fewer passes to see as many sales.
    epochs = round(budget.epochs * min(1, max(0.4, (40_000 / count) ** 0.5)))

    def train(place: int) -> network.Network:
        chosen, random = (
            np.flatnonzero(folds != place % FOLDS),
            np.random.default_rng([seed, place]),
        )
        return network.train(scaled, chosen, budget.hidden, epochs, random, budget.decay, ordered)

    return Correction(names, scaler, tuple(in_parallel(train, range(FOLDS * budget.networks))), ())


def with_trees(
    correction: Correction, examples: network.Examples, folds: Ints, seed: int
) -> Correction:
    """The correction, with trees for what its networks leave."""
    count = len(folds)
    rows, change = np.empty((count, examples.rows.shape[1] + 3), np.float32), np.empty(count)

    def fill(part: slice) -> None:
        change[part] = correction.change(examples.rows[part], examples.gains[part], folds[part])
        rows[part] = for_trees(correction.scaler(examples.rows[part]), change[part])

    in_parallel(fill, blocks(count, CHUNK))
    boosters = boost(
        rows,
        examples.targets - change,
        folds,
        ROUNDS,
        seed,
        objective="huber",
        boost_from_average=False,
        alpha=0.7 * float(np.mean(examples.gains)),
        # Gentler in a small market, where trees mostly fit noise and so are least steady.
        learning_rate=0.05 * float(np.clip(count / 10_000, 0.01, 1)),
        num_leaves=16 if count < 50_000 else 32,
        min_data_in_leaf=30,
    )
    return replace(correction, boosters=boosters)
