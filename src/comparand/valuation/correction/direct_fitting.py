"""Training the direct booster, and finding how much it should count."""

from dataclasses import replace

import numpy as np

from comparand.arrays import Floats
from comparand.compute import blocks, in_parallel
from comparand.valuation.additive.effects import Additive
from comparand.valuation.correction.boosting import boost
from comparand.valuation.correction.direct_booster import DirectBooster, describe, feature_names
from comparand.valuation.inputs.encoding import Encoded

CHUNK = 8192
EVEN_SCALES = np.geomspace(1, 100, 60)
"""Those that are tried, in units of the comparables' usual scale."""


def fit_direct_booster(
    attributes: list[str],
    additive: Additive,
    sales: Encoded,
    log_prices: Floats,
    log_values: Floats,
    scales: Floats,
    rounds: int,
    seed: int,
) -> DirectBooster:
    """`log_values` and `scales` are the held-out ones so far. The settings are by trial."""
    unit, leaves = float(np.mean(scales)), int(np.clip(len(sales) // 300, 8, 40))
    boosters = boost(
        describe(additive, sales),
        log_prices - additive.price_level(sales),
        sales.folds,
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
    booster = DirectBooster(feature_names(attributes), boosters, unit)
    parts = blocks(len(sales), CHUNK)
    direct = np.concatenate(in_parallel(lambda p: booster.log_values(additive, sales[p]), parts))
    trials = [replace(booster, even_scale=float(scale)) for scale in unit * EVEN_SCALES]
    return min(
        trials, key=lambda t: np.abs(log_prices - t.blend(log_values, scales, direct)).mean()
    )
