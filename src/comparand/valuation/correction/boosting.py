"""Training boosted trees by fold."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import cores
from comparand.errors import ComparandError
from comparand.stats.trees import Trees
from comparand.valuation.folds import FOLDS


def booster_by_fold(
    rows: Floats, targets: Floats, folds: Ints, rounds: int, seed: int, **settings: Any
) -> Callable[[int], Trees]:
    """A function that trains a fold's booster, on the rows of the other folds."""
    lightgbm = _lightgbm()
    parameters: dict[str, Any] = {
        "max_depth": 5,
        "extra_trees": True,
        "feature_fraction": 0.4,
        "lambda_l2": 30,
        "max_bin": 63,
        "bin_construct_sample_cnt": 5000,
        "feature_pre_filter": False,
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": max(1, cores() // FOLDS),
        "verbosity": -1,
        **settings,
    }
    binned = lightgbm.Dataset(rows, targets, params=parameters).construct()
    subsets = [binned.subset(np.flatnonzero(folds != fold)).construct() for fold in range(FOLDS)]

    def train(fold: int) -> Trees:
        seeds = dict.fromkeys(
            ("extra_seed", "feature_fraction_seed"), (seed * FOLDS + fold) % 2**30
        )
        booster = lightgbm.train(
            parameters | seeds, subsets[fold], rounds, keep_training_booster=True
        )
        return Trees.from_lightgbm(booster.model_to_string(), parameters["max_depth"])

    return train


def _lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise ComparandError(
            "LightGBM needs the system's OpenMP library. Install it with 'apt install libgomp1', "
            f"'dnf install libgomp' or 'brew install libomp'. ({error})"
        ) from None
    return lightgbm
