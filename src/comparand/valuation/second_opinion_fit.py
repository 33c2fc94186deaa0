"""Training the second opinion, and finding how much it should count."""

from dataclasses import replace

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.valuation.additive import Additive
from comparand.valuation.boosting import boost
from comparand.valuation.encoding import Encoded
from comparand.valuation.second_opinion import SecondOpinion, describe

CHUNK = 8192
DOUBTS = np.geomspace(1, 100, 60)
"""Those that are tried, in units of the first opinion's usual scale."""


def fit_second_opinion(
    additive: Additive,
    sales: Encoded,
    prices: Floats,
    folds: Ints,
    first: Floats,
    scales: Floats,
    rounds: int,
    seed: int,
) -> tuple[SecondOpinion, Floats]:
    """`first` holds the held-out values so far. Also returns them blended."""
    unit, leaves = float(np.mean(scales)), int(np.clip(len(sales) // 300, 8, 40))
    boosters = boost(
        describe(additive, sales, folds),
        prices - additive.level(sales, folds),
        folds,
        rounds,
        seed,
        objective="huber",
        alpha=0.8 * unit,
        learning_rate=0.07,
        max_depth=leaves.bit_length() + 1,
        num_leaves=leaves,
        min_data_in_leaf=10,
        extra_trees=False,
        lambda_l2=3,
        max_bin=127,
    )
    opinion = SecondOpinion(boosters, unit)
    parts = blocks(len(sales), CHUNK)
    second = np.concatenate(
        in_parallel(lambda p: opinion.values(additive, sales[p], folds[p]), parts)
    )
    trials = [replace(opinion, doubt=float(doubt)) for doubt in unit * DOUBTS]
    best = min(trials, key=lambda trial: np.abs(prices - trial.blend(first, scales, second)).mean())
    return best, best.blend(first, scales, second)
