"""GPBoost: trees and a Gaussian process with 15 Vecchia neighbours, on standardised log price."""

import gpboost
import numpy as np

from benchmarks.peers.tabular import PLACE, run


def random_effect(rows):
    """The model, and a function from homes to its arguments for predicting them.

    Without coordinates, the finest category's levels take the place of the Gaussian process.
    """
    if PLACE[0] not in rows:
        finest = rows.select_dtypes("category").nunique().idxmax()
        model = gpboost.GPModel(group_data=rows[finest].cat.codes.to_numpy())
        return model, lambda homes: {"group_data_pred": homes[finest].cat.codes.to_numpy()}

    def position(table):
        # Homes with none are scattered about the middle, as many at one point would be singular.
        given = table[PLACE].to_numpy()
        middle = np.random.default_rng(0).normal(rows[PLACE].mean(), 1e-4, given.shape)
        return np.where(np.isnan(given), middle, given)

    model = gpboost.GPModel(gp_coords=position(rows), gp_approx="vecchia", num_neighbors=15)
    return model, lambda homes: {"gp_coords_pred": position(homes)}


def fit(rows, prices, is_validation):
    mean, spread = prices.mean(), prices.std()
    process, places = random_effect(rows)

    def numbers(table):
        return table.apply(
            lambda column: column.cat.codes if column.dtype == "category" else column
        ).to_numpy(float)

    settings = {"learning_rate": 0.01, "max_depth": 6, "verbose": -1}
    booster = gpboost.train(
        settings, gpboost.Dataset(numbers(rows), (prices - mean) / spread), 100, gp_model=process
    )

    def predict(homes):
        found = booster.predict(numbers(homes), pred_latent=False, **places(homes))
        return mean + spread * found["response_mean"]

    return predict


if __name__ == "__main__":
    run(fit)
