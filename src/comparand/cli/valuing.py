"""The commands that read sales, fit a model and value homes."""

from dataclasses import asdict, replace
from pathlib import Path

import comparand as cp
from comparand.cli.imports import import_bare_lightgbm
from comparand.cli.shell import (
    HOMES,
    OUTPUT,
    READING,
    TERMS,
    HomesFlags,
    Output,
    OutputFlags,
    ReadingFlags,
    ReportFlag,
    TermsFlags,
    app,
    named,
    present,
    read,
    show,
    tell,
)
from comparand.options import FILE_OPTIONS, JOIN_OPTIONS, Effort, Terms


@app.command(sort_key=0)
def demo(*, out: Path = Path("comparand-demo"), output: OutputFlags = OUTPUT) -> None:
    """Appraise the bundled Ames sales, offline.

    Args:
        out: The folder to write to. By default, comparand-demo.
    """
    appraise(str(cp.ames()), out=out, output=output)


@app.command(sort_key=1)
def appraise(
    *sales: str,
    out: Path,
    homes: str | None = None,
    effort: Effort = "normal",
    quick: bool = False,
    terms: TermsFlags = TERMS,
    reading: ReadingFlags = READING,
    output: OutputFlags = OUTPUT,
) -> None:
    """From a sales file to values, a model and a report.

    Args:
        sales: The sales: CSV, Excel or Parquet, one file or several.
        out: The folder to write to.
        homes: The homes to value. By default each sale is valued at its own date, without itself.
        effort: 'normal' and 'best' fit the same model, which is the most accurate one.
        quick: Leave out the backtest and the other studies, which take most of the time.
    """
    options = asdict(terms) | {
        name: getattr(reading, name) for name in (*FILE_OPTIONS, *JOIN_OPTIONS)
    }
    table = read(sales, reading)
    with cp.progress_bar():
        result = cp.appraise(
            table, homes, out=out, effort=effort, quick=quick, seed=output.seed, **options
        )
    show(result, output)


@app.command(sort_key=2)
def inspect(
    *sales: str,
    out: Path | None = None,
    save_recipe: Path | None = None,
    reading: ReadingFlags = READING,
    output: OutputFlags = OUTPUT,
) -> None:
    """Show how a file is read: its columns' roles, and what is left out, excluded or repaired.

    Args:
        sales: The sales: CSV, Excel or Parquet, one file or several.
        out: A folder in which to list every excluded row and repaired cell.
        save_recipe: A TOML file for every decision and its reason, to edit and pass back as --recipe.
    """
    from comparand.writing import write_table

    with cp.progress_bar():
        result = cp.read_sales(named(sales, "sales"), **asdict(reading))
    if out:
        write_table(result.exclusions(), out / "excluded.csv", result.paths)
        write_table(result.repairs, out / "repairs.csv", result.paths)
    if save_recipe:
        result.save_recipe(save_recipe)
        tell(f"Wrote {save_recipe}.")
    show(result, output)


@app.command(sort_key=3)
def fit(
    *sales: str,
    out: Path,
    until: str | None = None,
    effort: Effort = "normal",
    reading: ReadingFlags = READING,
    output: OutputFlags = OUTPUT,
) -> None:
    """Fit the valuation model and save it.

    Args:
        sales: The sales: CSV, Excel or Parquet, one file or several.
        out: The model file to write.
        until: Use only the sales up to this date.
        effort: 'normal' and 'best' fit the same model, which is the most accurate one.
    """
    from comparand.writing import check_target

    table = read(sales, reading)
    check_target(out, table.paths)
    import_bare_lightgbm()
    with cp.progress_bar():
        model = cp.fit(table, until=until, effort=effort, seed=output.seed)
    model.save(out)
    show(model, output)
    tell(f"Saved {out}. It holds the sales, which are its comparables: share it as you would them.")


@app.command(sort_key=4)
def value(
    model: Path,
    /,
    *homes: str,
    out: Path,
    terms: TermsFlags = TERMS,
    reading: HomesFlags = HOMES,
    output: OutputFlags = OUTPUT,
) -> None:
    """Value homes with a saved model.

    Args:
        model: The model file.
        homes: The homes: CSV, Excel or Parquet, one file or several.
        out: The file to write: .csv, .xlsx or .parquet.
    """
    from comparand.writing import TABLE_SUFFIXES, check_target

    check_target(out, (model, *homes, *_index_file(terms)), TABLE_SUFFIXES)
    with cp.progress_bar():
        values = cp.load(model).value(named(homes, "homes"), **asdict(terms), **asdict(reading))
    values.save(out)
    show(values, output, data={**values.facts(), "file": str(out)})
    tell(f"Wrote {out}.")


@app.command(sort_key=5)
def explain(
    model: Path,
    /,
    *homes: str,
    row: int = 1,
    report: ReportFlag = None,
    terms: TermsFlags = TERMS,
    reading: HomesFlags = HOMES,
    output: OutputFlags = OUTPUT,
) -> None:
    """Show one home's comparables grid.

    Args:
        model: The model file.
        homes: The homes: CSV, Excel or Parquet.
        row: The home's row, counting from 1 below the header.
    """
    grid = cp.load(model).explain(named(homes, "homes"), row, **asdict(terms), **asdict(reading))
    present(grid, output, report, [model, *map(Path, homes), *_index_file(terms)])


def _index_file(terms: Terms) -> list[Path]:
    from comparand.reading.formats.files import expand

    return [] if terms.index is None else expand([terms.index])


@app.command(sort_key=90)
def upgrade(model: Path, /, *, out: Path, json: bool = False) -> None:
    """Save a model from an earlier release in today's format, so that it opens at once.

    Args:
        model: The model file.
        out: The model file to write.
        json: Print one JSON object instead of tables.
    """
    from comparand.writing import check_target

    check_target(out, (model,))
    with cp.progress_bar():
        opened = replace(cp.load(model), notices=())
    opened.save(out)
    show(opened, Output(json=json))
    tell(f"Saved {out}.")
