"""The commands that study a market."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import comparand as cp
from comparand.cli.shell import (
    OUTPUT,
    READING,
    TABLE,
    OutputFlags,
    ReadingFlags,
    ReportFlag,
    TableFlags,
    app,
    named,
    present,
    read,
)
from comparand.options import Regression

REGRESSION = Regression()


@app.command(sort_key=10)
def hedonic(
    *sales: str,
    formula: str | None = None,
    regression: Annotated[Regression, Parameter(name="*")] = REGRESSION,
    out: Path | None = None,
    completed: Path | None = None,
    report: ReportFlag = None,
    reading: ReadingFlags = READING,
    output: OutputFlags = OUTPUT,
) -> None:
    """What drives prices: regression, smooth terms, and EM for missing attributes.

    Args:
        sales: The sales: CSV, Excel or Parquet, one file or several.
        formula: As in 'log(price) ~ s(area) + district'. By default, one is built from the columns.
        out: A file for the coefficients: .csv, .xlsx, .parquet or .tex.
        completed: A file for the table with its gaps filled and marked.
    """
    from comparand.writing import write_table

    table = read(sales, reading)
    with cp.progress_bar():
        result = cp.hedonic(table, formula, **asdict(regression))
    if out:
        result.save(out)
    if completed:
        write_table(result.completed(), completed, table.paths)
    present(result, output, report, table.paths)


@app.command(sort_key=11)
def segment(
    *sales: str,
    on: Sequence[str] = (),
    k: int | None = None,
    centre: str | None = None,
    out: Path | None = None,
    report: ReportFlag = None,
    reading: ReadingFlags = READING,
    output: OutputFlags = OUTPUT,
) -> None:
    """The kinds of home that a market holds.

    Args:
        sales: The sales: CSV, Excel or Parquet, one file or several.
        on: The columns to cluster on. By default area, distance to the centre and unit price.
        k: The number of segments. By default, the elbow of the curve.
        centre: The market's centre as latitude,longitude. By default, the middle of the sales.
        out: A file for each sale's segment.
    """
    from comparand.writing import write_table

    table = read(sales, reading)
    result = cp.segment(table, on=on, k=k, centre=centre, seed=output.seed)
    if out:
        write_table(result.homes, out, table.paths)
    present(result, output, report, table.paths)


@app.command(sort_key=12)
def locate(
    *sales: str,
    levels: Sequence[str] = (),
    budget: str | None = None,
    want: Sequence[str] = (),
    method: Literal["rank", "pca", "ann"] = "rank",
    top: int = 20,
    weight: Sequence[str] = (),
    listings: Path | None = None,
    model: Path | None = None,
    resamples: int = 5,
    report: ReportFlag = None,
    reading: ReadingFlags = READING,
    output: OutputFlags = OUTPUT,
) -> None:
    """Where to buy, within a budget and wishes.

    Args:
        sales: The sales: CSV, Excel or Parquet, one file or several.
        levels: The area column and the building column. By default, clusters of the coordinates.
        budget: The most to pay, at today's prices.
        want: A wish, such as 'beds>=3' or 'town=Bedok|Yishun'. Repeat it for each.
        method: rank weighs every place; pca and ann are the location paper's two layers.
        top: How many places to list.
        weight: What matters, as in supply=2,growth=1. Also price, trade and yield.
        listings: Homes for sale, to rank by asking price against their range.
        model: A saved model for the listings. By default one is fitted.
        resamples: How many samples of the sales to test the shortlist's stability on.
    """
    table = read(sales, reading)
    with cp.progress_bar():
        result = cp.locate(
            table,
            levels=levels,
            budget=budget,
            want=want,
            method=method,
            top=top,
            weight=weight,
            listings=listings,
            model=cp.load(model) if model else None,
            resamples=resamples,
            seed=output.seed,
        )
    present(result, output, report, [*table.paths, *filter(None, [listings, model])])


@app.command(sort_key=13)
def solvency(
    *file: str,
    weights: str | None = None,
    ahp: Path | None = None,
    anchor: Sequence[str] = (),
    groups: int = 3,
    price_fall: float = 0.2,
    rent_yield: float = 0.03,
    report: ReportFlag = None,
    reading: TableFlags = TABLE,
    output: OutputFlags = OUTPUT,
) -> None:
    """Developers' ability to pay their debts.

    Args:
        file: One row per company and period, with statement items or ready-made ratios.
        weights: entropy (the default), equal, or your own, as in current=2,net_gearing=3.
        ahp: A file with a pairwise comparison matrix of the ratios.
        anchor: A ratio's five grades from worst to best, as in current=0.8,1.1,1.4,1.7,2.
        groups: The number of peer groups.
        price_fall: The share by which the what-if writes down the inventory.
        rent_yield: The yearly rent that the what-if earns on the inventory, as a share of it.
    """
    result = cp.solvency(
        named(file, "statements"),
        weights=weights,
        ahp=ahp,
        anchor=anchor,
        groups=groups,
        price_fall=price_fall,
        rent_yield=rent_yield,
        seed=output.seed,
        **asdict(reading),
    )
    present(result, output, report, [*result.inputs, *filter(None, [ahp])])
