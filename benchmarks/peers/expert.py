"""What a skilled analyst builds with LightGBM.

    log price = time index + mean of two boosters on the columns and on what is made from them

The made features are two first guesses (a ridge regression and a booster), the prices of sales
nearby or else of the same street or building, the parcel's last sale, and ridge regressions on words.
Each is out of fold or leaves the sale's parcel out, so that sales and homes are described alike.
"""

from collections.abc import Callable
from dataclasses import dataclass

import lightgbm
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import block_diag
from scipy.spatial import KDTree
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder

from benchmarks.peers.tabular import PARCEL, PLACE, TEXTS, run

FOLDS = 5
DATES = ["sale_date", "month"]
DAYS_PER_MONTH = 365.25 / 12
NEIGHBOURS = (3, 10, 40)
FADING = 0.9
"""The share of the index's slope that lasts from one month to the next."""
BOOSTING = {"objective": "huber", "alpha": 0.15, "metric": "l1", "verbosity": -1}
BOOSTING |= {"bagging_fraction": 0.8, "bagging_freq": 1, "cat_smooth": 40, "max_bin": 127}


@dataclass(frozen=True)
class Guess:
    """A first-stage model: each sale's out-of-fold prediction, and a function for other homes."""

    of_sales: np.ndarray
    of_homes: Callable


def cross_fitted(learn, design, rows, target, folds):
    """`design(rows)` gives the inputs, and `learn(inputs, target)` a model."""
    inputs, held_out, models = design(rows), np.empty(len(rows)), []
    for fold in range(FOLDS):
        is_out = folds == fold
        models.append(learn(inputs[~is_out], target[~is_out]))
        held_out[is_out] = models[-1].predict(inputs[is_out])

    def of_homes(homes):
        inputs = design(homes)
        return np.mean([model.predict(inputs) for model in models], axis=0)

    return Guess(held_out, of_homes)


def robust_ridge(inputs, target, penalty=3.0):
    """Fitted twice, the second time with little weight on what the first missed by far."""
    model = Ridge(penalty, tol=1e-3)
    misses = np.abs(target - model.fit(inputs, target).predict(inputs))
    return model.fit(inputs, target, 1 / (1 + (misses / (4 * np.median(misses))) ** 2))


def quick_booster(inputs, target):
    settings = BOOSTING | {"learning_rate": 0.2, "num_leaves": 20, "feature_fraction": 0.7}
    return lightgbm.train(settings, lightgbm.Dataset(inputs, target), 150)


def on_the_map(rows, sales):
    """The rows, with their degrees as kilometres from the middle of the sales."""
    if PLACE[0] not in sales:
        return rows
    middle = sales[PLACE].median()
    scales = [111.2 * np.cos(np.radians(middle["latitude"])), 111.2]
    return rows.assign(**((rows[PLACE] - middle) * scales))


def kilometres(rows):
    """(home, 2): east and north, of rows that are on the map; NaN without coordinates."""
    return rows.reindex(columns=PLACE).to_numpy(float)


def log_area(rows):
    areas = rows.reindex(columns=["area"])["area"]
    return np.log(areas.where(areas > 0)).to_numpy(float)


def labels(rows):
    """The categories, with the street, building and town that an address holds."""
    found = rows.select_dtypes("category").astype(object)
    if "address" in rows:
        address = rows["address"].str.lower()
        parts = address.str.split(",")
        found["street"] = parts.str[0].str.replace(r"^\S*\d\S* ", "", regex=True)
        found["street and number"] = address.str.extract(r"^(\D*\d+[^,]*)", expand=False)
        found["block"] = address.str.replace(r"^(\d+)\d\d\b\S*", r"\1", regex=True)
        found["town"] = parts.str[-2:].str.join(",").where(parts.str.len() > 2)
    return found


def vocabulary(texts):
    """Of words, and in addresses of pairs of words too."""
    lengths = (1, 2 if texts.name == "address" else 1)
    words = TfidfVectorizer(token_pattern=r"\w+|/", ngram_range=lengths, min_df=2, binary=True)
    return words.fit(texts)


def hedonic_design(sales):
    """A function from rows to a sparse matrix: a bent line per number, dummies and words."""
    numbers = sales.select_dtypes("number").columns.difference([*DATES, PARCEL])
    knots = {
        name: np.unique(sales[name].quantile([0.001, 0.05, 0.25, 0.5, 0.75, 0.95, 0.999]).dropna())
        for name in numbers
    }

    def kinds(rows):
        found, position = labels(rows), pd.DataFrame(kilometres(rows), rows.index)
        for size in (0.5, 2):
            found[f"cell {size}"] = position[0] // size * 1e6 + position[1] // size
        return found.astype(object).fillna("").astype(str)

    dummies = OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=2).fit(kinds(sales))

    vocabularies = {name: vocabulary(sales[name]) for name in TEXTS if name in sales}

    def design(rows):
        columns = [rows[name].isna() for name in numbers]
        for name, points in knots.items():
            ramps = (rows[name].to_numpy(float)[:, None] - points[:-1]) / np.diff(points)
            columns += list(np.nan_to_num(ramps.clip(0, 1) - 0.5).T)
        dense = sparse.csr_array(np.column_stack(columns).astype(float)) if columns else None
        words = [1.5 * known.transform(rows[name]) for name, known in vocabularies.items()]
        return sparse.hstack([dummies.transform(kinds(rows)), dense, *words], format="csr")

    return design


def decomposed(monthly, counts):
    """A smooth trend (month,) and the seasons (12,), by least squares with penalties on their steps."""
    size = len(monthly)
    design = np.hstack([np.eye(size), np.eye(12)[np.arange(size) % 12]])
    steps, cycle = np.diff(np.eye(size), axis=0), np.eye(12) - np.roll(np.eye(12), 1, axis=0)
    # Under two years, seasons cannot be told from the trend.
    shrinkage = 10 if size >= 24 else 1e6
    penalty = block_diag(600 * steps.T @ steps, 200 * cycle.T @ cycle + shrinkage * np.eye(12))
    weighted = design.T * counts
    return np.split(np.linalg.solve(weighted @ design + penalty, weighted @ monthly), [size])


def time_index(sales, log_prices, design):
    """A function from rows to the price level: month dummies as seasons and a fading trend."""
    if "sale_date" not in sales:
        return lambda rows: np.zeros(len(rows))
    months = (sales["sale_date"] // DAYS_PER_MONTH).to_numpy(int)
    counts = np.bincount(months)
    dummies = sparse.csr_array((np.full(len(months), 5.0), (np.arange(len(months)), months)))
    model = robust_ridge(sparse.hstack([design(sales), dummies], format="csr"), log_prices)
    trend, seasons = decomposed(5 * model.coef_[-len(counts) :], counts)
    slope = (trend[-1] - trend[-13:][0]) / 12
    trend = np.r_[trend, trend[-1] + slope * np.cumsum(FADING ** np.arange(1, 60))]
    levels = trend + np.resize(seasons, len(trend))
    middles = DAYS_PER_MONTH * (np.arange(len(levels)) + 0.5)
    return lambda rows: np.interp(rows["sale_date"], middles, levels)


class Neighbourhood:
    """Weighted means of `evidence` (sale, measure) over the nearest sales of other parcels."""

    def __init__(self, points, parcels, evidence):
        is_placed = np.isfinite(points).all(axis=1)
        self.tree = KDTree(points[is_placed])
        self.parcels, self.evidence = parcels[is_placed], evidence[is_placed]

    def lags(self, points, parcels):
        placed = np.flatnonzero(np.isfinite(points).all(axis=1))
        distances, near = self.tree.query(points[placed], NEIGHBOURS[-1] + 1)
        weights = (self.parcels[near] != parcels[placed, None]) / (distances + 0.04)
        found = {}
        for count in NEIGHBOURS:
            for name, column in self.evidence.items():
                values = column.to_numpy()[near[:, : count + 1]]
                usable = weights[:, : count + 1] * np.isfinite(values)
                totals = np.where(usable.any(axis=1), usable.sum(axis=1), np.nan)
                found[f"{name} {count}"] = (usable * np.nan_to_num(values)).sum(axis=1) / totals
            found[f"distance {count}"] = distances[:, count]
        return pd.DataFrame(found, placed).reindex(range(len(points)))


def label_means(sales, residuals, folds):
    """Per label column with many levels, a guess of the residual: its level's shrunken mean."""

    class Means:
        def __init__(self, keys, values):
            groups = pd.Series(values).groupby(keys.to_numpy())
            self.means = groups.sum() / (groups.size() + 1)

        def predict(self, keys):
            return keys.map(self.means).to_numpy(float, na_value=0)

    many = [name for name, column in labels(sales).items() if column.nunique() > 20]
    return {
        name: cross_fitted(Means, lambda rows, n=name: labels(rows)[n], sales, residuals, folds)
        for name in many
    }


def word_model(name, sales, residuals, folds):
    words = vocabulary(sales[name])

    def learn(inputs, target):
        return Ridge(1.0).fit(inputs, target.clip(-1, 1))

    return cross_fitted(learn, lambda rows: words.transform(rows[name]), sales, residuals, folds)


def last_sales(sales, measures):
    """A function from rows to the `measures` of each parcel's last sale before that date."""
    keys = [PARCEL, "sale_date"]
    history = sales[keys].assign(sold=sales["sale_date"], **measures).sort_values("sale_date")

    def look_up(rows):
        asked = rows[keys].reset_index(drop=True).sort_values("sale_date")
        found = pd.merge_asof(asked, history, "sale_date", by=PARCEL, allow_exact_matches=False)
        found["days since"] = found["sale_date"] - found.pop("sold")
        return found.drop(columns=keys).set_axis(asked.index).sort_index()

    return look_up


class Analyst:
    """The made features. `target` is each sale's log price less the time index."""

    def __init__(self, sales, target, design):
        parcels = sales[PARCEL].to_numpy()
        folds = np.random.default_rng(0).integers(FOLDS, size=parcels.max() + 1)[parcels]
        many = [name for name in sales.select_dtypes("category") if sales[name].nunique() > 30]
        own = sales.columns.difference([*many, *PLACE, *DATES, *TEXTS, PARCEL])
        self.guesses = {
            "hedonic": cross_fitted(robust_ridge, design, sales, target, folds),
            "building": cross_fitted(quick_booster, lambda rows: rows[own], sales, target, folds),
        }
        made = pd.DataFrame({name: guess.of_sales for name, guess in self.guesses.items()})
        evidence = pd.DataFrame(
            {
                "premium": target - made["building"],
                "price": target,
                "unit price": target - log_area(sales),
            }
        )
        self.usual_size = np.nan_to_num(pd.Series(log_area(sales)).mean())
        self.neighbourhoods = {
            name: Neighbourhood(points, parcels, evidence)
            for name, points in self._spaces(sales, made).items()
            if np.isfinite(points).all(axis=1).sum() > NEIGHBOURS[-1]
        }
        made = self._with_lags(sales, made)
        left = target - made["estimate"].to_numpy()
        # With a map, the neighbours say the same, and the boosters overfit these.
        self.later = {} if self.neighbourhoods else label_means(sales, left, folds)
        self.texts = [name for name in TEXTS if name in sales]
        for name in self.texts:
            self.later[name] = word_model(name, sales, left, folds)
            left = left - self.later[name].of_sales
        measures = {"last price": target, "last miss": left}
        is_resold = "sale_date" in sales and sales[PARCEL].duplicated().any()
        self.last_sales = last_sales(sales, measures) if is_resold else None
        self.of_sales = self._table(sales, made, lambda guess: guess.of_sales)

    def of_homes(self, homes):
        made = pd.DataFrame({name: guess.of_homes(homes) for name, guess in self.guesses.items()})
        return self._table(homes, self._with_lags(homes, made), lambda g: g.of_homes(homes))

    def _spaces(self, rows, made):
        """Where to look for neighbours: on the map, and among like homes on it."""
        position, size = kilometres(rows), pd.Series(log_area(rows)).fillna(self.usual_size)
        return {
            "nearby": position,
            "similar": np.column_stack([position, 2 * made["building"], 3 * size]),
        }

    def _with_lags(self, rows, made):
        spaces, estimates = self._spaces(rows, made), []
        for name, neighbourhood in self.neighbourhoods.items():
            lags = neighbourhood.lags(spaces[name], rows[PARCEL].to_numpy())
            lags["by premium"] = made["building"] + lags["premium 10"]
            lags["by area"] = log_area(rows) + lags["unit price 10"]
            made = made.join(lags.add_prefix(f"{name} "))
            estimates.append(f"{name} by premium")
        return made.assign(estimate=made[estimates].mean(axis=1).fillna(made["building"]))

    def _table(self, rows, made, pick):
        made = made.assign(**{f"mean of {name}": pick(guess) for name, guess in self.later.items()})
        made["estimate"] += sum(made[f"mean of {name}"] for name in self.texts)
        # The regression is a little the weaker of the two.
        made["estimate"] = 0.6 * made["estimate"] + 0.4 * made["hedonic"]
        for name in [name for name in made if " by " in name or name == "hedonic"]:
            made[name] -= made["estimate"]
        east, north = kilometres(rows).T
        made["north-east"], made["north-west"] = north + east, north - east
        if self.last_sales:
            made = made.join(self.last_sales(rows))
            made["last price"] -= made["estimate"]
        columns = rows.drop(columns=[*TEXTS, PARCEL], errors="ignore").reset_index(drop=True)
        return columns.join(made.add_prefix("made "))


def stopped_booster(table, target, is_validation, leaves):
    """The validation sales choose the number of rounds, and then all the sales are fitted."""
    settings = BOOSTING | {"learning_rate": 0.035, "num_leaves": leaves, "feature_fraction": 0.3}
    training = lightgbm.Dataset(table[~is_validation], target[~is_validation])
    validation = training.create_valid(table[is_validation], target[is_validation])
    stop = lightgbm.early_stopping(80, verbose=False)
    rounds = lightgbm.train(settings, training, 2000, [validation], callbacks=[stop]).best_iteration
    return lightgbm.train(settings, lightgbm.Dataset(table, target), int(1.15 * rounds) + 20)


def fit(rows, log_prices, is_validation):
    sales = on_the_map(rows, rows)
    design = hedonic_design(sales)
    index = time_index(sales, log_prices, design)
    target = log_prices - index(sales)
    analyst = Analyst(sales, target, design)
    table, leaves = analyst.of_sales, int(np.clip(len(sales) / 300, 8, 64))
    # One booster corrects the estimate, and the other starts from nothing. They err differently.
    left = target - table["made estimate"].to_numpy()
    corrector = stopped_booster(table, left, is_validation, leaves)
    direct = stopped_booster(table, target, is_validation, leaves)

    def predict(homes):
        homes = on_the_map(homes, rows)
        table = analyst.of_homes(homes)
        corrected = table["made estimate"].to_numpy() + corrector.predict(table)
        return index(homes) + (corrected + direct.predict(table)) / 2

    return predict


if __name__ == "__main__":
    run(fit, also=(PARCEL, *TEXTS))
