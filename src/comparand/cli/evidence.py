"""The commands that give evidence of accuracy and fairness."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import comparand as cp
from comparand.cli.shell import (
    OUTPUT,
    PRICES,
    READING,
    OutputFlags,
    PricesFlags,
    ReadingFlags,
    ReportFlag,
    app,
    named,
    present,
    read,
    tell,
)
from comparand.options import Effort, RatioRules

RULES = RatioRules()


@app.command(sort_key=6)
def backtest(
    *sales: str,
    by: str | None = None,
    origins: int = 3,
    level: float = 0.9,
    own_sales: bool = False,
    equity: float = 0,
    effort: Effort = "normal",
    report: ReportFlag = None,
    reading: ReadingFlags = READING,
    output: OutputFlags = OUTPUT,
) -> None:
    """Accuracy on sales that the model has not seen.

    Args:
        sales: The sales: CSV, Excel or Parquet, one file or several.
        by: A column to break the results down by.
        origins: How many windows of later sales to test on. With 0, random folds.
        level: The share of prices that the ranges should hold.
        own_sales: Move each value towards the price of the home's earlier sale.
        equity: The share of the bias against cheap homes to remove, from 0 to 1.
        effort: 'normal' and 'best' fit the same model, which is the most accurate one.
    """
    table = read(sales, reading)
    with cp.progress_bar():
        result = cp.backtest(
            table,
            by=by,
            origins=origins,
            level=level,
            own_sales=own_sales,
            equity=equity,
            effort=effort,
            seed=output.seed,
        )
    present(result, output, report, table.paths)


@app.command(sort_key=7)
def ratios(
    *file: str,
    value: str | None = None,
    by: str | None = None,
    as_of: str | None = None,
    rules: Annotated[RatioRules, Parameter(name="*")] = RULES,
    report: ReportFlag = None,
    reading: PricesFlags = PRICES,
    output: OutputFlags = OUTPUT,
) -> None:
    """A ratio study of anyone's values.

    Args:
        file: A file with a value and a price for each sale.
        value: The column of values.
        by: A column whose groups to study apart, and to test for different levels.
        as_of: The date of the values, to which prices are first moved.
    """
    result = cp.ratio_study(
        named(file, "values"), value, by=by, as_of=as_of, **asdict(rules), **asdict(reading)
    )
    present(result, output, report, result.inputs)


@app.command(sort_key=8)
def index(
    *sales: str,
    method: Literal["hedonic", "repeat-sales"] = "hedonic",
    frequency: Literal["month", "quarter"] | None = None,
    anchor: str | None = None,
    by: str | None = None,
    out: Path | None = None,
    report: ReportFlag = None,
    reading: ReadingFlags = READING,
    output: OutputFlags = OUTPUT,
) -> None:
    """A price index, with its band.

    Args:
        sales: The sales: CSV, Excel or Parquet, one file or several.
        method: Adjust for quality by the attributes, or by resales of the same home.
        frequency: By default, monthly if the sales allow.
        anchor: The date at which the index is 100. By default, the first period.
        by: A column of areas, each of which gets its own index.
        out: A file for the whole market's index, which --index takes: .csv, .xlsx or .parquet.
    """
    from comparand.writing import write_table

    table = read(sales, reading)
    result = cp.price_index(table, method=method, frequency=frequency, anchor=anchor, by=by)
    if out:
        write_table(result.periods.drop("date"), out, table.paths)
        tell(f"Wrote {out}.")
    present(result, output, report, table.paths)


@app.command(sort_key=9)
def compare(
    *sales: str,
    models: Sequence[str] = (),
    folds: int = 5,
    repeats: int = 2,
    report: ReportFlag = None,
    reading: ReadingFlags = READING,
    output: OutputFlags = OUTPUT,
) -> None:
    """Regressions, GAMs, nearest neighbours, a forest and the valuation model, on the same folds.

    Args:
        sales: The sales: CSV, Excel or Parquet, one file or several.
        models: Only these, as in 'log ols,forest,valuation'.
        folds: The number of folds.
        repeats: How many times to draw the folds afresh.
    """
    table = read(sales, reading)
    with cp.progress_bar():
        result = cp.compare(table, models=models, folds=folds, repeats=repeats, seed=output.seed)
    present(result, output, report, table.paths)
