"""GPBoost: trees and a Gaussian process with 15 Vecchia neighbours, on standardised log price."""

import gpboost

from benchmarks.peers.tabular import run

PLACE = ["longitude", "latitude"]


def fit(rows, prices, is_validation):
    mean, spread = prices.mean(), prices.std()
    process = gpboost.GPModel(
        gp_coords=rows[PLACE].to_numpy(), gp_approx="vecchia", num_neighbors=15
    )

    def numbers(table):
        return table.apply(
            lambda column: column.cat.codes if column.dtype == "category" else column
        ).to_numpy(float)

    settings = {"learning_rate": 0.01, "max_depth": 6, "verbose": -1}
    booster = gpboost.train(
        settings, gpboost.Dataset(numbers(rows), (prices - mean) / spread), 100, gp_model=process
    )

    def predict(homes):
        found = booster.predict(
            numbers(homes), gp_coords_pred=homes[PLACE].to_numpy(), pred_latent=False
        )
        return mean + spread * found["response_mean"]

    return predict


if __name__ == "__main__":
    run(fit)
