"""Accuracy on sales that the model has not seen."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from comparand import progress
from comparand.errors import ComparandError
from comparand.evidence import splits
from comparand.evidence.equity_trade import EquityTrade
from comparand.evidence.groups import fifths, labels_of
from comparand.evidence.noise import noise_in_resales
from comparand.layout import TEXTS
from comparand.options import Effort, Terms
from comparand.reading import Source, read_sales
from comparand.reading.headers import require
from comparand.results import Block, Result, Table, plain
from comparand.sales import Sales
from comparand.stats import ratios
from comparand.stats.accuracy import Accuracy
from comparand.text import count
from comparand.valuation.fitting import fit

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

FOLDS = 5
ENOUGH_TESTED = 6000
"""Random folds stop here, since more would not change the figures."""


@dataclass(frozen=True, repr=False, eq=False)
class Backtest(Result):
    title = "Accuracy on unseen sales"

    sales: pl.DataFrame
    """Each tested sale, with its `value`, `low` and `high`."""
    splits: dict[str, pl.Series]
    """Each way of grouping them, as a label per sale."""
    method: str
    level: float
    equity: EquityTrade | None
    inputs: tuple[Path, ...]

    @cached_property
    def overall(self) -> dict[str, Any]:
        return _measures(self.sales)

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        def table(labels: pl.Series) -> pl.DataFrame:
            parts = sorted(
                self.sales.with_columns(label=labels).partition_by("label", as_dict=True).items()
            )
            return pl.DataFrame(
                [{"group": label, **_measures(part)} for (label,), part in parts],
                infer_schema_length=None,
            )

        return {name: table(labels) for name, labels in self.splits.items()}

    def to_dict(self) -> dict[str, Any]:
        found = {
            "method": self.method,
            "by": self.tables,
            "equity": self.equity and self.equity.to_dict(),
        }
        return dict(plain(self.overall | found))

    def headline(self) -> str:
        return f"On {count(len(self.sales), 'sale')} {self.method}, {_accuracy(self.sales).sentence(self.level)}"

    def summary(self) -> list[Block]:
        names = {
            "mdape": "median error",
            "ppe5": "within 5%",
            "ppe10": "within 10%",
            "ppe20": "within 20%",
        }
        names |= {
            "coverage": "in range",
            "hit_rate": "valued",
            "cod": "COD",
            "prd": "PRD",
            "prb": "PRB",
        }
        formats = dict.fromkeys(names.values(), "{:.0f}%") | {
            "median error": "{:.1f}%",
            "bias": "{:+.1f}%",
        }
        formats |= {"COD": "{:.1f}", "PRD": "{:.3f}", "PRB": "{:+.3f}"}
        tables = {"All tested sales": pl.DataFrame([self.overall])}
        for name, table in self.tables.items():
            tables[f"By {name}"] = table.drop("ppe5", "ppe20", "prd", "prb", "hit_rate")
        shown = (
            Table(title, t.drop("median", "vei", "mki").rename(names, strict=False), formats)
            for title, t in tables.items()
        )
        return [self.headline(), *shown, *(self.equity.summary() if self.equity else ())]

    def figures(self) -> dict[str, "Figure"]:
        from comparand.charts import plots

        valued, bands = self.sales.drop_nulls("value"), self.tables["value"].drop_nulls("mdape")
        return {
            "accuracy": plots.against_prices(
                valued["value"].to_numpy(), valued["price"].to_numpy(), "Values of unseen sales"
            ),
            "bands": plots.bars(
                bands["group"].to_list(),
                bands["mdape"].to_list(),
                "Median error, by value",
                "Percent",
            ),
        }


def _accuracy(sales: pl.DataFrame) -> Accuracy:
    return Accuracy.of(*sales.select("value", "price", "low", "high").drop_nulls().to_numpy().T)


def _measures(sales: pl.DataFrame) -> dict[str, Any]:
    """A sale that got no value lowers the hit rate, and counts in nothing else."""
    valued = sales.drop_nulls("value")
    found = asdict(_accuracy(valued)) if len(valued) else dict.fromkeys(Accuracy.__annotations__)
    statistics = ratios.points(
        ratios.statistics(valued["value"].to_numpy(), valued["price"].to_numpy())
    )
    return {**found, "n": len(sales), "hit_rate": 100 * len(valued) / len(sales), **statistics}


def backtest(
    sales: Source | Sales,
    *,
    by: str | None = None,
    origins: int = 3,
    level: float = 0.9,
    own_sales: bool = False,
    equity: float = 0,
    effort: Effort = "normal",
    seed: int = 0,
    **options: Any,
) -> Backtest:
    """Test on later sales from rolling origins; with no dates, or `origins=0`, on random folds."""
    terms = asdict(Terms(own_dates=True, level=level, own_sales=own_sales, equity=equity))
    sales = read_sales(sales, **options)
    splits.require_enough(sales, "A backtest")
    header = by and require(by, sales.table.columns, sales.source)
    chosen, method = splits.rolling(sales, origins), "valued from earlier sales alone"
    if not chosen:
        folds = splits.grouped(sales, FOLDS, seed)
        chosen, method = folds[: 1 + ENOUGH_TESTED * FOLDS // len(sales)], "held out at random"
    tested = []
    for done, split in enumerate(chosen):
        with progress.part(done / len(chosen), (done + 1) / len(chosen), "Testing on unseen sales"):
            known, unseen = split.parts(sales)
            model = fit(known, effort=effort, seed=seed)
        with progress.listening(None):
            values = model.value(unseen.unpriced(), **terms).table
            accurate = (
                model.value(unseen.unpriced(), **terms | {"equity": 0}).table if equity else values
            )
        shifts = model.equity_shifts(accurate["value"].to_numpy(), unseen.numbers("date"))
        extra = {"accurate": accurate["value"], "shift": pl.Series(shifts)}
        extra |= {"group": unseen.table[header]} if header else {}
        tested.append(
            unseen.facts.drop("refusal", *TEXTS).with_columns(
                values.select("value", "low", "high"), **extra
            )
        )
    table = pl.concat(tested)
    if not table["value"].count():
        raise ComparandError(f"No held-out sale of {sales.source} could be valued from the others.")
    groups = {"value": fifths(table["value"]), "price": fifths(table["price"])}
    if sales.has("area"):
        groups["area"] = fifths(table["area"])
    if sales.has("date"):
        groups["period"] = labels_of(table["date"])
    if header:
        groups[header] = labels_of(table["group"])
    trade = EquityTrade.of(table, noise_in_resales(sales.facts))
    return Backtest(table.drop("accurate", "shift"), groups, method, level, trade, sales.paths)
