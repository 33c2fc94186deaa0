"""Comparand: a value, a range and the comparable sales for every home."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from comparand.appraisal import Appraisal as Appraisal
    from comparand.appraisal import appraise as appraise
    from comparand.appraisal import demo as demo
    from comparand.batching.run import batch as batch
    from comparand.data import ames as ames
    from comparand.errors import ComparandError as ComparandError
    from comparand.evidence.backtest import backtest as backtest
    from comparand.evidence.comparison import compare as compare
    from comparand.evidence.estimators import ForestRegressor as ForestRegressor
    from comparand.evidence.estimators import HedonicRegressor as HedonicRegressor
    from comparand.evidence.estimators import NeighboursRegressor as NeighboursRegressor
    from comparand.evidence.estimators import ValuationRegressor as ValuationRegressor
    from comparand.evidence.index import price_index as price_index
    from comparand.evidence.ratio_study import ratio_study as ratio_study
    from comparand.finance.solvency import solvency as solvency
    from comparand.hedonics.study import hedonic as hedonic
    from comparand.market.locations import locate as locate
    from comparand.market.segments import segment as segment
    from comparand.progress import progress_bar as progress_bar
    from comparand.reading import read_sales as read_sales
    from comparand.reporting import report as report
    from comparand.sales import Sales as Sales
    from comparand.valuation.fitting import fit as fit
    from comparand.valuation.loading import load as load
    from comparand.valuation.model import Model as Model
    from comparand.web.server import serve as serve

# Imported on first use, so that `comparand --help` loads no numerical library.
_HOMES = {
    "Appraisal": "appraisal",
    "appraise": "appraisal",
    "demo": "appraisal",
    "ames": "data",
    "ComparandError": "errors",
    "hedonic": "hedonics.study",
    "backtest": "evidence.backtest",
    "compare": "evidence.comparison",
    "ratio_study": "evidence.ratio_study",
    "price_index": "evidence.index",
    "ValuationRegressor": "evidence.estimators",
    "HedonicRegressor": "evidence.estimators",
    "NeighboursRegressor": "evidence.estimators",
    "ForestRegressor": "evidence.estimators",
    "segment": "market.segments",
    "locate": "market.locations",
    "solvency": "finance.solvency",
    "batch": "batching.run",
    "serve": "web.server",
    "progress_bar": "progress",
    "read_sales": "reading",
    "report": "reporting",
    "Sales": "sales",
    "fit": "valuation.fitting",
    "Model": "valuation.model",
    "load": "valuation.loading",
}
# A star import must not fail for want of an extra.
__all__ = sorted(set(_HOMES) - {"batch", "serve"})

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("comparand")
        if name not in _HOMES:
            raise AttributeError(f"module 'comparand' has no attribute {name!r}")
        return getattr(import_module(f"comparand.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
