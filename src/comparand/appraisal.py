"""The main job: from a sales file to values, a model and a report."""

from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import polars as pl

from comparand import data, progress
from comparand.options import FILE_OPTIONS, Reading, Terms, split
from comparand.reading import Source, read_homes, read_sales
from comparand.reporting import Report, Section
from comparand.results import Block, Result
from comparand.sales import Homes, Sales
from comparand.valuation.fitting import fit
from comparand.valuation.grid import Grid
from comparand.valuation.model import Model
from comparand.valuation.values import Values
from comparand.writing import PathLike, check_target, whole_file, write_table

FILES = {
    "report.html": "the evidence, to open in a browser",
    "values.csv": "a value and a range for every row",
    "model.comparand": "the model; it holds the sales, so share it as you would them",
    "excluded.csv": "each row that was not used, and why",
    "repairs.csv": "each cell that was made missing, and why",
    "unusual.csv": "the sales whose prices were given little weight",
}


@dataclass(frozen=True, repr=False, eq=False)
class Appraisal(Result):
    title = "Appraisal"

    sales: Sales
    model: Model
    values: Values
    samples: tuple[Grid, ...]
    folder: Path | None

    def report(self) -> Report:
        sections = [Section.of(result) for result in (self.sales, self.values, self.model)]
        sections += [Section.of(grid, "A sample grid") for grid in self.samples]
        findings = [self.values.sentences()[0], self.model.sentences()[0]]
        return Report("Market report", sections, findings, self.sales.source)

    def save(self, folder: PathLike) -> None:
        """Write every file of `FILES`, or none."""
        page = self.report()
        tables = {
            "values.csv": self.values.table,
            "excluded.csv": self.sales.exclusions(),
            "repairs.csv": self.sales.repairs,
            "unusual.csv": self.model.unusual,
        }
        inputs = (*self.sales.paths, *self.values.inputs)
        with ExitStack() as stack:
            paths = {n: stack.enter_context(whole_file(Path(folder, n), inputs)) for n in FILES}
            page.save(paths["report.html"])
            self.model.save(paths["model.comparand"])
            for name, table in tables.items():
                write_table(table, paths[name])

    def to_dict(self) -> dict[str, Any]:
        return {
            "sales": self.sales.to_dict(),
            "model": self.model.to_dict(),
            "values": self.values.facts(),
            "files": [str(self.folder / name) for name in FILES] if self.folder else [],
        }

    def summary(self) -> list[Block]:
        blocks = [*self.model.sentences(), *self.values.summary()]
        if self.folder:
            blocks.append(f"Wrote to {self.folder}:")
            blocks += [f"  {name:16} {what}" for name, what in FILES.items()]
        return blocks


def appraise(
    sales: Source | Sales,
    homes: Source | None = None,
    *,
    out: PathLike | None = None,
    effort: Literal["normal", "best"] = "normal",
    seed: int = 0,
    **options: Any,
) -> Appraisal:
    """Fit on the sales and value the homes. With no homes, value each sale without using it.

    `options` are those of `Terms` and `Reading`.
    """
    given, options = split(Terms, options)
    at_sale = homes is None and given.as_of is None and given.as_of_column is None
    terms = asdict(given) | {"own_dates": given.own_dates or at_sale}
    for_homes = {name: options[name] for name in FILE_OPTIONS if name in options}
    if isinstance(sales, Sales):
        options = {name: value for name, value in options.items() if name not in for_homes}
    sales = read_sales(sales, **options)
    subjects: Homes = sales.everyone
    if homes is not None:
        subjects = read_homes(homes, sales.layout, Reading(**for_homes), given.as_of_column)
    folder = None if out is None else Path(out).expanduser()
    for name in FILES if folder else ():
        check_target(Path(folder or "", name), (*sales.paths, *subjects.paths))
    with progress.part(0, 0.8):
        model = fit(sales, effort=effort, seed=seed)
    with progress.part(0.8, 0.9):
        values = model.value(subjects, **terms)
    progress.report("Writing the report", 0.9)
    samples = tuple(model.explain(subjects, row, **terms) for row in _typical_rows(values))
    appraisal = Appraisal(sales, model, values, samples, folder)
    if folder:
        appraisal.save(folder)
    return appraisal


def demo(out: PathLike | None = "comparand-demo", *, seed: int = 0) -> Appraisal:
    """`appraise` on the bundled Ames sales."""
    return appraise(data.ames(), out=out, seed=seed)


def _typical_rows(values: Values) -> list[int]:
    """The home in the middle by value."""
    valued = values.table.drop_nulls("value").sort("value", "row")
    return valued.select(pl.col("row").slice(len(valued) // 2, 1))["row"].to_list()
