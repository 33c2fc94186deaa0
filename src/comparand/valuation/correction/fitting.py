"""Training a correction, and weighing its parts on the sales that each did not see."""

from dataclasses import dataclass, replace

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.stats import network
from comparand.valuation.correction.boosting import booster_by_fold
from comparand.valuation.correction.ensemble import Correction, for_trees
from comparand.valuation.folds import FOLDS, by_fold

CHUNK = 4096
# All by trial.
MOST_TREE_SALES = 40_000
ROUNDS = 90
LEAST_GAIN, FULL_GAIN = 0.0015, 0.005
"""The shares of the held-out error that the trees must remove to be kept, and to count in full."""
FEW_SALES = 2000
"""Networks trained on fewer examples are cheap and unsteady, so each fold has several."""
WEIGHTS = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class Shape:
    hidden: tuple[int, ...]
    decay: float
    """Of the weights; see `network.train`."""
    most_epochs: int


USUAL, FEW_FACTS = Shape((64, 32), 3e6, 36), Shape((48, 24), 8e5, 12)


def fit_networks(
    names: tuple[str, ...],
    examples: network.Examples,
    folds: Ints,
    shape: Shape,
    seed: int,
    pairs: network.Pairs | None = None,
) -> Correction:
    """The examples' targets are what is left of each log price. Their rows need not be scaled."""
    count, scaler = len(folds), network.Scaler.fit(examples.rows)
    unit = float(np.mean(examples.gains))
    rows = np.concatenate([scaler(examples.rows[part]) for part in blocks(count, CHUNK)])
    scaled = network.Examples(rows, examples.targets / unit, examples.gains / unit)
    ordered = pairs and network.Pairs(scaler(pairs.rows), pairs.leads / unit, pairs.gains / unit)
    # A large market needs fewer passes to see as many sales.
    passes = np.interp(np.log(count), np.log([1e3, 6e3, 2e4, 2e5]), [36, 12, 10, 4])
    epochs = min(round(passes), shape.most_epochs)

    def train(place: int) -> network.Network:
        chosen, random = (
            np.flatnonzero(folds != place % FOLDS),
            np.random.default_rng([seed, place]),
        )
        return network.train(scaled, chosen, shape.hidden, epochs, random, shape.decay, ordered)

    each = 3 if 200 < count < FEW_SALES and shape is USUAL else 1
    return Correction(names, scaler, tuple(in_parallel(train, range(each * FOLDS))))


def with_trees(
    correction: Correction, examples: network.Examples, folds: Ints, seed: int
) -> Correction:
    """The correction with its weights, and with trees if they earn their place."""
    few = np.arange(0, len(folds), 1 + len(folds) // MOST_TREE_SALES)
    examples, folds = examples[few], folds[few]
    targets, rows = examples.targets, for_trees(examples.rows)
    of_networks = correction.change(examples.rows, examples.gains, folds)
    weight, _, _ = _weigh(targets, of_networks, None)
    alone = replace(correction, network_weight=weight)
    leaves = int(np.clip(len(few) // 500, 8, 32))
    # Gentler in a small market, where trees are least steady.
    rate = float(np.clip(len(few) / 100_000, 0.08, 0.13))
    grow = booster_by_fold(
        rows, targets, folds, ROUNDS, seed,
        objective="huber", alpha=float(np.abs(targets).mean()), learning_rate=rate,
        num_leaves=leaves, max_depth=leaves.bit_length() + 1, min_data_in_leaf=25,
        extra_trees=False, lambda_l2=15, feature_fraction=0.3,
    )  # fmt: skip
    # Where one fold has sales enough to tell, the others are grown only if it gains.
    first, held = grow(0), folds == 0
    if held.sum() >= 1000:
        trial = first.predict(rows[held])
        if _weigh(targets[held], of_networks[held], trial)[2] < LEAST_GAIN:
            return alone
    boosters = (first, *in_parallel(grow, range(1, FOLDS)))
    of_trees = by_fold([trees.predict for trees in boosters], rows, folds)
    network_weight, tree_weight, gain = _weigh(targets, of_networks, of_trees)
    if gain < LEAST_GAIN:
        return alone
    # Gradually, so that a value does not jump when the trees just pass.
    share = float(np.interp(gain, [LEAST_GAIN, FULL_GAIN], [0, 1]))
    weights = weight + share * (network_weight - weight), share * tree_weight
    return Correction(
        correction.features, correction.scaler, correction.networks, boosters, *weights
    )


def _weigh(targets: Floats, networks: Floats, trees: Floats | None) -> tuple[float, float, float]:
    """The two weights with the least absolute error, and the share of it that the trees remove."""
    offered = np.asarray([[0]] if trees is None else WEIGHTS[:, None] * trees, np.float32)
    lefts = ((targets - a * networks).astype(np.float32) for a in WEIGHTS)
    errors = np.array([np.abs(left - offered).mean(axis=1) for left in lefts])
    a, b = np.unravel_index(errors.argmin(), errors.shape)
    # Held out, a sale has one fold's parts. A home has the mean of five, which is surer.
    trust = (1 + 1 / np.clip(WEIGHTS[a] + WEIGHTS[b], 0.1, 1)) / 2
    gain = 1 - errors[a, b] / (errors[:, 0].min() + 1e-12)
    return float(trust * WEIGHTS[a]), float(trust * WEIGHTS[b]), float(gain)
