"""Every model behind scikit-learn's interface: `fit(X, y)`, then `predict(X)` for prices."""

from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import combinations
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.utils.validation import check_is_fitted

from comparand.arrays import Floats
from comparand.evidence.reach import Reach
from comparand.hedonics.automatic import automatic_formula, in_form
from comparand.hedonics.formula import Factor, Term
from comparand.hedonics.study import hedonic
from comparand.hedonics.variables import Variables
from comparand.options import Effort, HomesReading
from comparand.reading import as_homes, read_sales
from comparand.reading.formats.files import read_raw
from comparand.reading.places import centre_of
from comparand.sales import Homes, Sales
from comparand.stats.neighbours import NeighbourTree
from comparand.valuation.fitting import fit
from comparand.valuation.inputs.encoding import encode_sales

TARGET = "target price"


class PriceModel(RegressorMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """X is anything that `read_sales` takes, or an array. With no y, X holds the price."""

    def fit(self, X: Any, y: Any = None) -> Self:
        if y is None:
            sales = read_sales(X)
        else:
            table = X.table if isinstance(X, Homes) else read_raw(_table(X), HomesReading()).cells
            sales = read_sales(
                table.with_columns(pl.Series(TARGET, np.asarray(y, float))), price=TARGET
            )
        self.layout_, self.reach_ = sales.layout, Reach.of(sales)
        self._fit(sales)
        return self

    def predict(self, X: Any) -> Floats:
        """One price per row, at the row's own date; NaN for land, a home far away or a size never seen."""
        check_is_fitted(self)
        homes = as_homes(_table(X), self.layout_, HomesReading())
        return np.where(self.reach_.covers(homes), self._predict(homes), np.nan)

    @abstractmethod
    def _fit(self, sales: Sales) -> None: ...

    @abstractmethod
    def _predict(self, homes: Homes) -> Floats: ...


def _table(rows: Any) -> Any:
    return (
        pl.DataFrame(rows.tolist(), orient="row", infer_schema_length=None)
        if isinstance(rows, np.ndarray)
        else rows
    )


class ValuationRegressor(PriceModel):
    """The valuation model, in `model_`."""

    def __init__(self, effort: Effort = "normal", own_sales: bool = False, seed: int = 0) -> None:
        self.effort, self.own_sales, self.seed = effort, own_sales, seed

    def _fit(self, sales: Sales) -> None:
        self.model_ = fit(sales, effort=self.effort, seed=self.seed)

    def _predict(self, homes: Homes) -> Floats:
        return self.model_.value(homes, own_dates=True, own_sales=self.own_sales)[
            "value"
        ].to_numpy()


class HedonicRegressor(PriceModel):
    """Least squares or a GAM on the automatic formula, in `study_`.

    So that every home gets a price, a gap takes the median and an unseen label the commonest one.
    """

    def __init__(self, log: bool = True, smooth: bool = False, interactions: bool = False) -> None:
        self.log, self.smooth, self.interactions = log, smooth, interactions

    def _fit(self, sales: Sales) -> None:
        columns = [*sales.attributes, *sales.facts.select("latitude", "longitude", "date")]
        self.usual_ = {
            c.name: c.drop_nulls().mode().sort()[0]
            if c.dtype == pl.String
            else c.drop_nulls().sort()[c.count() // 2]
            for c in columns
            if c.count()
        }
        self.labels_ = {c.name: c.drop_nulls().unique() for c in columns if c.dtype == pl.String}
        prices = sales.numbers("price")
        self.bounds_ = float(prices.min()) / 2, float(prices.max()) * 2
        filled = self._filled(sales)
        variables = Variables(filled, centre_of(filled, None))
        formula = in_form(
            automatic_formula(variables, {}, by_period=False)[0],
            "log-log" if self.log else "linear",
            variables,
        )
        extra: list[Term] = []
        if self.interactions and len(formula.terms) > 1:
            strongest = (
                hedonic(filled, formula, se="classical").importance["variable"].head(3).to_list()
            )
            extra = list(
                combinations([f for f in formula.factors if f.variables[0] in strongest], 2)
            )
            if sum(variables.column(name).dtype == pl.String for name in strongest) > 1:
                extra = [
                    pair
                    for pair in extra
                    if len(sales) > 5000 or not all(map(variables.is_text, pair))
                ]
        terms = list(formula.terms)
        if self.smooth:
            curved = [
                f
                for f in formula.factors
                if not variables.is_text(f) and variables.column(f.variables[0]).n_unique() > 20
            ]
            curved = curved[: min(8, len(sales) // 100)]
            smooths = [(Factor(f"s({f.label})", "smooth", f.arguments),) for f in curved]
            if filled.has("latitude") and len(sales) > 300:
                axes = (*Factor.of("longitude").arguments, *Factor.of("latitude").arguments)
                smooths.append((Factor("s(longitude, latitude)", "smooth", axes),))
            terms = [*smooths, *(term for term in terms if term[0] not in curved)]
        self.study_ = hedonic(filled, formula.with_terms([*terms, *extra]), se="classical")

    def _filled(self, homes: Any) -> Any:
        def filled(table: pl.DataFrame, names: Any) -> pl.DataFrame:
            known = (
                pl.when(pl.col(n).is_in(self.labels_[n].implode())).then(n)
                if n in self.labels_
                else pl.col(n)
                for n in names
                if n in self.usual_
            )
            return table.with_columns(
                column.fill_null(pl.lit(self.usual_[column.meta.output_name()])) for column in known
            )

        facts = filled(homes.facts, ("latitude", "longitude", "date"))
        places = [
            facts[a].alias(h)
            for a in ("latitude", "longitude")
            if (h := getattr(homes.roles, a)) and not homes.layout.crs
        ]
        return replace(
            homes,
            facts=facts,
            table=filled(homes.table, homes.layout.features).with_columns(places),
        )

    def _predict(self, homes: Homes) -> Floats:
        values = self.study_.predict(self._filled(homes))["value"]
        return np.asarray(values.fill_null(np.sqrt(np.prod(self.bounds_))).clip(*self.bounds_))


class _OnArrays(PriceModel):
    def _encode(self, sales: Sales) -> Floats:
        self.encoder_, encoded = encode_sales(sales)
        self.last_ = float(encoded.years.max())
        place = ["east", "north"] * (self.encoder_.origin is not None)
        self.names_ = [*self.encoder_.names, *place, *["date"] * sales.has("date")]
        self.has_dates_ = sales.has("date")
        return self._rows(sales)

    def _rows(self, homes: Homes) -> Floats:
        encoded = self.encoder_.encode(homes, np.nan_to_num(homes.numbers("date"), nan=self.last_))
        parts: list[Any] = [encoded.numbers, encoded.codes]
        parts += [encoded.position] * (self.encoder_.origin is not None) + [
            encoded.years[:, None]
        ] * self.has_dates_
        return np.hstack([*parts, np.zeros((len(homes), int(not self.names_)))], dtype=np.float32)


class NeighboursRegressor(_OnArrays):
    """The mean log price of the k nearest sales, in the map and the numbers that follow the price.

    With no `k`, it is chosen by leaving each sale out.
    """

    def __init__(self, k: int | None = None) -> None:
        self.k = k

    def _fit(self, sales: Sales) -> None:
        rows, self.prices_ = self._encode(sales), np.log(sales.numbers("price"))
        spread = rows.std(axis=0) + 1e-9
        strength = np.abs(
            (self.prices_ - self.prices_.mean()) @ ((rows - rows.mean(axis=0)) / spread)
        )
        strength[len(self.encoder_.numbers) : len(self.encoder_.names)] = 0
        if self.encoder_.origin is not None:
            strength[len(self.encoder_.names) :][:2] = 2 * strength.max() + 1e-9
        self.columns_ = np.argsort(-strength)[:8]
        self.scales_ = (strength / (strength.max() + 1e-9) / spread)[self.columns_]
        self.tree_ = NeighbourTree.build(rows[:, self.columns_] * self.scales_)
        sample = np.arange(len(rows))[:: 1 + len(rows) // 3000]
        means = self._running_means(rows[sample], min(30, len(rows) - 1), sample)
        self.k_ = min(
            self.k or 1 + int(np.abs(means - self.prices_[sample, None]).mean(axis=0).argmin()),
            len(rows),
        )

    def _running_means(self, rows: Floats, most: int, barred: Any) -> Floats:
        none, everyone = np.empty((len(rows), 0), np.int32), np.arange(len(self.prices_))
        found = self.tree_.extend(
            none, rows[:, self.columns_] * self.scales_, most, everyone, barred
        )
        return np.asarray(self.prices_[found].cumsum(axis=1) / np.arange(1, most + 1))

    def _predict(self, homes: Homes) -> Floats:
        return np.exp(
            self._running_means(self._rows(homes), self.k_, np.full(len(homes), -1))[:, -1]
        )


class ForestRegressor(_OnArrays):
    """The Guangzhou paper's forest: 30 trees, leaves of 5, a third of the predictors per split.

    `importance_` is the out-of-bag permutation importance. With `eliminate`, the least important
    predictor is dropped in turn, `path_` records each step, and the best out-of-bag set is kept.
    """

    def __init__(self, eliminate: bool = False, trees: int = 30, seed: int = 0) -> None:
        self.eliminate, self.trees, self.seed = eliminate, trees, seed

    def _fit(self, sales: Sales) -> None:
        self.rows_, self.prices_ = self._encode(sales), sales.numbers("price")
        columns, steps = list(range(self.rows_.shape[1])), []
        while self.eliminate and len(columns) > 1:
            self._grow(columns)
            weakest = columns[int(np.argmin(self._permutation_losses()))]
            steps.append((len(columns), self.forest_.oob_score_, self.names_[weakest], columns))
            columns = [column for column in columns if column != weakest]
        self.path_ = pl.DataFrame(
            [step[:3] for step in steps], ["predictors", "oob_r2", "weakest"], orient="row"
        )
        self._grow(max(steps, key=lambda step: step[1])[3] if steps else columns)

    def _grow(self, columns: list[int]) -> None:
        settings = {"min_samples_leaf": 5, "max_features": 1 / 3, "oob_score": self.eliminate}
        self.forest_ = RandomForestRegressor(
            self.trees, random_state=self.seed, n_jobs=-1, **settings
        )
        self.forest_.fit(self.rows_[:, columns], self.prices_)
        self.columns_ = columns

    def _permutation_losses(self) -> Floats:
        """As in MATLAB: the mean rise in a tree's out-of-bag error, over its spread between trees."""
        random, rises = np.random.default_rng(self.seed), []
        for tree, drawn in zip(
            self.forest_.estimators_, self.forest_.estimators_samples_, strict=True
        ):
            unseen = np.flatnonzero(np.bincount(drawn, minlength=len(self.prices_)) == 0)[:2000]
            rows = self.rows_[unseen][:, self.columns_]
            trials = np.repeat(rows[None], 1 + rows.shape[1], axis=0)
            for column in range(rows.shape[1]):
                trials[1 + column, :, column] = random.permutation(rows[:, column])
            misses = (
                tree.predict(trials.reshape(-1, rows.shape[1])).reshape(len(trials), -1)
                - self.prices_[unseen]
            )
            errors = np.mean(misses**2, axis=1)
            rises.append(errors[1:] - errors[0])
        return np.asarray(np.mean(rises, axis=0) / (np.std(rises, axis=0) + 1e-12))

    @property
    def importance_(self) -> pl.DataFrame:
        table = pl.DataFrame(
            {
                "variable": [self.names_[k] for k in self.columns_],
                "importance": self._permutation_losses(),
            }
        )
        return table.sort("importance", descending=True)

    def _predict(self, homes: Homes) -> Floats:
        return np.asarray(self.forest_.predict(self._rows(homes)[:, self.columns_]))


def standard_models(seed: int = 0) -> dict[str, PriceModel]:
    regressions = {
        f"{'log ' * log}{'gam' if smooth else 'ols'}{' + interactions' * crossed}": HedonicRegressor(
            log, smooth, crossed
        )
        for smooth in (False, True)
        for log in (False, True)
        for crossed in (False, True)
    }
    others = {"knn": NeighboursRegressor(), "forest": ForestRegressor(seed=seed)}
    return {**regressions, **others, "valuation": ValuationRegressor(seed=seed)}
