"""AutoGluon's tabular predictor: medium quality, at most 600 seconds."""

import tempfile

from autogluon.tabular import TabularPredictor

from benchmarks.peers.tabular import TEXTS, run

FOLDER = tempfile.TemporaryDirectory()


def fit(rows, prices, is_validation):
    predictor = TabularPredictor(
        "target", "regression", "mean_absolute_error", FOLDER.name, verbosity=0
    )
    table = rows.assign(target=prices)
    return predictor.fit(table, presets="medium_quality", time_limit=600, num_cpus=1).predict


if __name__ == "__main__":
    run(fit, also=TEXTS)
