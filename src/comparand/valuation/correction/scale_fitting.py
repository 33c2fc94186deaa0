"""Training the model of the errors' scale."""

from dataclasses import replace

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import in_parallel
from comparand.valuation.correction.boosting import booster_by_fold
from comparand.valuation.correction.features import Draft
from comparand.valuation.correction.scales import MORE_FEATURES, ScaleModel, describe
from comparand.valuation.folds import FOLDS

BAND, MOST_BANDS = 500, 4
"""So many errors tell their ninth decile to about 5%."""


def fit_scale_model(
    names: tuple[str, ...], draft: Draft, change: Floats, log_prices: Floats, folds: Ints, seed: int
) -> ScaleModel:
    """By gamma regression, which fits the mean of a positive size. The settings are by trial."""
    errors = np.abs(log_prices - draft.log_values - change)
    sizes = np.clip(errors / draft.deviations, 0.02, 6)
    grow = booster_by_fold(
        describe(draft, change), sizes, folds, 40, seed,
        objective="gamma", learning_rate=0.1, num_leaves=10, min_data_in_leaf=100,
    )  # fmt: skip
    boosters = tuple(in_parallel(grow, range(FOLDS)))
    model = ScaleModel((*names, *MORE_FEATURES), boosters, np.zeros(1), np.ones(1))
    scores, lacking = errors / model.scales(draft, change, folds), np.flatnonzero(draft.ignorance)
    ranked = lacking[np.argsort(draft.ignorance[lacking], kind="stable")]
    bands = (
        np.array_split(ranked, np.clip(len(ranked) // BAND, 1, MOST_BANDS))
        if len(ranked) >= BAND
        else []
    )
    bands.insert(0, np.flatnonzero(draft.ignorance == 0))
    tails = np.array([np.quantile(scores[band], 0.9) + 1e-6 for band in bands])
    knots = np.array([np.median(draft.ignorance[band]) for band in bands])
    return replace(model, knots=knots, stretches=tails / tails[0])
