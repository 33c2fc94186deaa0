import lightgbm
import numpy as np
import pytest

from comparand.stats.trees import Trees


@pytest.mark.parametrize(("count", "depth"), [(5, 3), (300, 2), (3000, 7)])
def test_scores_equal_lightgbms(count, depth):
    random = np.random.default_rng(0)
    rows = random.normal(size=(count, 6)).round(1).astype(np.float32)
    targets = np.sin(rows[:, 0]) * rows[:, 1] + rows[:, 2]
    settings = {"max_depth": depth, "num_leaves": 20, "use_missing": False, "verbosity": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(rows, targets), 25)
    trees = Trees.from_lightgbm(booster.model_to_string(), depth)
    np.testing.assert_allclose(trees.predict(rows), booster.predict(rows), atol=1e-6)
