"""LightGBM, tuned by 20 Optuna trials (6 on large markets) and then refitted on all the sales."""

import lightgbm
import optuna

from benchmarks.peers.tabular import run

FIXED = {"metric": "l1", "verbosity": -1, "feature_pre_filter": False, "bagging_freq": 1}


def fit(rows, prices, is_validation):
    training = lightgbm.Dataset(rows[~is_validation], prices[~is_validation], params=FIXED)
    validation = training.create_valid(rows[is_validation], prices[is_validation])

    def attempt(trial):
        settings = {
            "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.15, log=True),
            "num_leaves": trial.suggest_int("num_leaves", 15, 255, log=True),
            "min_data_in_leaf": trial.suggest_int("min_data_in_leaf", 3, 100, log=True),
            "feature_fraction": trial.suggest_float("feature_fraction", 0.3, 1),
            "bagging_fraction": trial.suggest_float("bagging_fraction", 0.6, 1),
            "lambda_l2": trial.suggest_float("lambda_l2", 1e-3, 30, log=True),
        }
        stop = lightgbm.early_stopping(50, verbose=False)
        booster = lightgbm.train(FIXED | settings, training, 3000, [validation], callbacks=[stop])
        trial.set_user_attr("rounds", booster.best_iteration)
        return booster.best_score["valid_0"]["l1"]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(attempt, n_trials=20 if len(rows) < 100_000 else 6)
    rounds = study.best_trial.user_attrs["rounds"]
    return lightgbm.train(FIXED | study.best_params, lightgbm.Dataset(rows, prices), rounds).predict


if __name__ == "__main__":
    run(fit)
