"""All the models on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from sklearn.base import clone

from comparand import progress
from comparand.errors import ComparandError
from comparand.evidence import splits
from comparand.evidence.estimators import PriceModel, standard_models
from comparand.messages import Message, marked, option
from comparand.options import names
from comparand.reading import Source, read_sales
from comparand.reading.headers import require
from comparand.results import Block, Result, Table, plain
from comparand.sales import Sales
from comparand.stats.accuracy import errors_of
from comparand.text import count

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_SALES = 25_000
MEASURES = ("mdape", "rmse", "mae", "r2")


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    title = "Model comparison"

    repeats: pl.DataFrame
    """Each model's measures in each repeat, over all of its folds."""
    method: str
    notices: tuple[str, ...]
    inputs: tuple[Path, ...]

    @property
    def models(self) -> pl.DataFrame:
        """The best first, with each measure's standard deviation across the repeats."""
        measures = pl.col(MEASURES)
        table = self.repeats.group_by("name", maintain_order=True).agg(
            measures.mean(), measures.std().name.suffix("_spread")
        )
        return table.sort("mdape", maintain_order=True)

    def to_dict(self) -> dict[str, Any]:
        return dict(plain({"models": self.models, "method": self.method, "notices": self.notices}))

    def summary(self) -> list[Block]:
        titles = {
            "name": "model",
            "mdape": "median error",
            "mdape_spread": "its spread",
            "rmse": "RMSE",
            "mae": "MAE",
        }
        titles |= {"r2": "R²", "r2_spread": "R² spread"}
        formats = {
            "median error": "{:.2f}%",
            "its spread": "{:.2f}",
            "R²": "{:.3f}",
            "R² spread": "{:.3f}",
        }
        return [
            self.method,
            *self.notices,
            Table("", self.models.select(titles.keys()).rename(titles), formats),
        ]

    def figures(self) -> dict[str, "Figure"]:
        from comparand.charts import plots

        return {
            "errors": plots.bars(
                self.models["name"].to_list(),
                self.models["mdape"].to_list(),
                "Median error on held-out sales",
                "Percent",
            )
        }


def compare(
    sales: Source | Sales,
    *,
    models: Sequence[str] | Mapping[str, PriceModel] = (),
    folds: int = 5,
    repeats: int = 2,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Repeated cross-validation on the price scale. `models` names some, or gives your own."""
    if not 2 <= folds <= 20 or not 1 <= repeats <= 100:
        raise ComparandError(
            f"{option('folds')} must be from 2 to 20, and {option('repeats')} from 1 to 100."
        )
    sales = read_sales(sales, **options)
    splits.require_enough(sales, "A comparison")
    chosen = dict(models) if isinstance(models, Mapping) else standard_models(seed)
    if models and not isinstance(models, Mapping):
        chosen = {
            name: chosen[name]
            for name in (require(n, chosen, "The list of models") for n in names(models))
        }
    notices = []
    if len(sales) > MOST_SALES:
        notices.append(
            f"The models were compared on a random {MOST_SALES:,} of the {len(sales):,} sales."
        )
        sales = sales.take(
            np.sort(np.random.default_rng(seed).permutation(len(sales))[:MOST_SALES])
        )
    rows, failures = [], {}
    for repeat in range(repeats):
        values = {name: np.empty(len(sales)) for name in chosen}
        for fold, split in enumerate(splits.grouped(sales, folds, seed + repeat)):
            progress.report("Comparing the models", (repeat * folds + fold) / (repeats * folds))
            with progress.listening(None):
                known, unseen = split.parts(sales)
                for name, model in chosen.items():
                    try:
                        found = clone(model).fit(known).predict(unseen.unpriced())
                        # Every model is judged on every sale, so a refusal must cost something.
                        guess = np.median(known.numbers("price"))
                        values[name][split.test] = np.where(np.isnan(found), guess, found)
                    except ComparandError as error:
                        failures[name] = error.message
        chosen = {name: model for name, model in chosen.items() if name not in failures}
        rows += [
            {"name": name, "repeat": repeat + 1, **errors_of(values[name], sales.numbers("price"))}
            for name in chosen
        ]
    notices += [
        Message(f"{name} could not be fitted: {marked(why)}") for name, why in failures.items()
    ]
    if not chosen:
        raise ComparandError(notices[-1])
    method = f"{count(len(sales), 'sale')}, in {folds} folds, {count(repeats, 'time')}. Each fold tunes its own models."
    return Comparison(
        pl.DataFrame(rows).filter(pl.col("name").is_in(list(chosen))),
        method,
        tuple(notices),
        sales.paths,
    )
