"""The main job: from a sales file to values, a model, and the evidence for them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from comparand import data, progress
from comparand.errors import ComparandError
from comparand.evidence.backtest import Backtest, backtest
from comparand.evidence.index import PriceIndex, price_index
from comparand.evidence.ratio_study import RatioStudy, study
from comparand.hedonics.result import Hedonic
from comparand.hedonics.study import hedonic
from comparand.market.segments import Segments, segment
from comparand.messages import Message, marked, option
from comparand.options import (
    FILE_OPTIONS,
    JOIN_OPTIONS,
    Effort,
    HomesReading,
    RatioRules,
    Terms,
    entries,
    split,
)
from comparand.reading import Source, read_homes, read_sales
from comparand.reading.index_file import read_index
from comparand.reporting import Report, Section
from comparand.results import Block, Result
from comparand.sales import Homes, Sales
from comparand.valuation.fitting import fit
from comparand.valuation.inputs.indexing import check_reach
from comparand.valuation.model import Model
from comparand.valuation.outputs.grid import Grid
from comparand.valuation.outputs.values import Values
from comparand.valuation.storage import archive
from comparand.writing import PathLike, check_target, whole_file, write_csv

FILES = {
    "report.html": "the evidence, to open in a browser",
    "values.csv": "a value and a range for every row",
    "model.comparand": "the model; it holds the sales, so share it as you would them",
    "excluded.csv": "each row that was not used, and why",
    "repairs.csv": "each cell that was made missing, and why",
    "unusual.csv": "the sales whose prices were given little weight",
}
SAMPLES = {"a cheaper home": 0.15, "a typical home": 0.5, "a dearer home": 0.85}
Study = Backtest | RatioStudy | PriceIndex | Hedonic | Segments


@dataclass(frozen=True, repr=False, eq=False)
class Appraisal(Result):
    title = "Market report"

    sales: Sales
    model: Model
    values: Values
    studies: dict[str, Study]
    """Of `index`, `backtest`, `ratios`, `hedonic` and `segments`, those that the data supports."""
    lacking: dict[str, str]
    """Why each other one is absent."""
    samples: dict[str, Grid]
    folder: Path | None

    def findings(self) -> list[str]:
        tested = [] if "backtest" in self.studies else self.model.sentences()[:1]
        order = ("backtest", "ratios", "index", "hedonic", "segments")
        found = {name: self.studies[name].headline() for name in order if name in self.studies}
        ratios = self.studies.get("ratios")
        is_unfair = isinstance(ratios, RatioStudy) and ratios.verdicts["prb"] == "fail"
        if is_unfair and self.model.fitted.equity.stretch:
            found["ratios"] = Message(
                f"{marked(found['ratios'])} Values are fairer to cheap homes with "
                f"{option('equity')}, at a cost that the backtest shows."
            )
        return [self.values.sentences()[0], *tested, *found.values()]

    def report(self) -> Report:
        sections = [
            Section.of(self.sales),
            Section.of(self.values),
            Section.of(self.model),
        ]
        for name, kind in _KINDS.items():
            if name in self.studies:
                sections.append(Section.of(self.studies[name]))
            elif name in self.lacking:
                sections.append(Section(kind.title, [self.lacking[name]]))
        sections += [
            Section.of(grid, f"Comparables of {name}") for name, grid in self.samples.items()
        ]
        return Report(self.title, sections, self.findings(), self.sales.source)

    def save(self, folder: PathLike) -> None:
        """Write every file of `FILES`, or none."""
        page = self.report().html().encode()
        tables = {
            "values.csv": self.values.table,
            "excluded.csv": self.sales.exclusions(),
            "repairs.csv": self.sales.repairs,
            "unusual.csv": self.model.unusual,
        }
        inputs = (*self.sales.paths, *self.values.inputs)
        with ExitStack() as stack:
            # Each is written as soon as it is opened, so that a failure names the right file.
            def scratch(name: str) -> Path:
                return stack.enter_context(whole_file(Path(folder, name), inputs))

            scratch("report.html").write_bytes(page)
            archive.save(self.model.fitted, scratch("model.comparand"))
            for name, table in tables.items():
                write_csv(table, scratch(name))

    def to_dict(self) -> dict[str, Any]:
        return {
            "findings": self.findings(),
            "sales": self.sales.to_dict(),
            "model": self.model.to_dict(),
            "values": self.values.facts(),
            **{
                name: self.studies[name].to_dict() if name in self.studies else None
                for name in _KINDS
            },
            "lacking": self.lacking,
            "files": [str(self.folder / name) for name in FILES] if self.folder else [],
        }

    def summary(self) -> list[Block]:
        blocks = [*self.findings(), *self.values.summary()[1:]]
        if self.folder:
            blocks.append(f"Wrote to {self.folder}:")
            blocks += [f"  {name:16} {what}" for name, what in FILES.items()]
        return blocks


_KINDS: dict[str, type[Study]] = {
    "index": PriceIndex,
    "backtest": Backtest,
    "ratios": RatioStudy,
    "hedonic": Hedonic,
    "segments": Segments,
}


def appraise(
    sales: Source | Sales,
    homes: Source | None = None,
    *,
    out: PathLike | None = None,
    effort: Effort = "normal",
    quick: bool = False,
    seed: int = 0,
    **options: Any,
) -> Appraisal:
    """Fit on the sales and value the homes. With no homes, value each sale without using it.

    `quick` leaves out the studies. `options` are those of `Terms` and `Reading`.
    """
    given, options = split(Terms, options)
    index = None if given.index is None else read_index(given.index, given.index_series)
    given = replace(given, index=cast(Any, index))
    at_sale = homes is None and given.as_of is None and given.as_of_column is None and not index
    held_out = given.held_out or (homes is None and not given.own_sales)
    terms = asdict(given) | {"own_dates": given.own_dates or at_sale, "held_out": held_out}
    terms |= {"as_is": options.get("as_is", False)}
    for_homes = {name: options[name] for name in FILE_OPTIONS if name in options}
    joins = {name: options[name] for name in JOIN_OPTIONS if name in options}
    if isinstance(sales, Sales):
        options = {name: x for name, x in options.items() if name not in for_homes | joins}
    sales = read_sales(sales, **options)
    subjects = (
        sales.asked_for() if homes is None else _read_homes(homes, sales, given, for_homes, joins)
    )
    if index:
        check_reach(index, cast(Any, sales.facts["date"].max()))
    inputs = (*sales.paths, *subjects.paths, *(index.paths if index else ()))
    folder = None if out is None else Path(out).expanduser()
    for name in FILES if folder else ():
        check_target(Path(folder or "", name), inputs)
    with progress.part(0, 0.25):
        model = fit(sales, effort=effort, seed=seed)
    with progress.part(0.25, 0.3):
        values = model.value(subjects, **terms)
    studies, lacking = ({}, {}) if quick else _studies(sales, model, given, effort, seed)
    progress.report("Writing the report", 0.95)
    valued = values.table.drop_nulls("value").sort("value", "row")["row"]
    rows = {
        valued[int(share * len(valued))]: name for name, share in SAMPLES.items() if len(valued)
    }
    samples = {
        name: replace(model.explain(subjects, row, **terms | {"carry": ()}), notices=())
        for row, name in rows.items()
    }
    appraisal = Appraisal(sales, model, values, studies, lacking, samples, folder)
    if folder:
        appraisal.save(folder)
    return appraisal


def _read_homes(
    source: Source, sales: Sales, terms: Terms, options: dict[str, Any], joins: dict[str, Any]
) -> Homes:
    def read(**more: Any) -> Homes:
        reading = HomesReading(**options, **more)
        return read_homes(source, sales.layout, reading, terms.as_of_column, terms.carry)

    homes = read()
    # The homes are often one of the tables that were joined to the sales.
    own = {path.resolve() for path in homes.paths}
    tables = [
        table
        for table in entries(joins.get("join", ()))
        if table is not source
        and not (isinstance(table, str | Path) and Path(table).resolve() in own)
    ]
    lacks_columns = set(homes.absent) - {homes.roles.address, homes.roles.description}
    return read(**joins | {"join": tables}) if lacks_columns and tables else homes


def demo(out: PathLike | None = "comparand-demo", *, seed: int = 0) -> Appraisal:
    """`appraise` on the bundled Ames sales."""
    return appraise(data.ames(), out=out, seed=seed)


def _studies(
    sales: Sales, model: Model, terms: Terms, effort: Effort, seed: int
) -> tuple[dict[str, Study], dict[str, str]]:
    values = model.facts["held_out_value"].to_numpy()
    shifts = terms.equity * model.equity_shifts(values, model.facts["year"].to_numpy())
    held_out = model.facts.select("price", "id", "date", value=values * np.exp(shifts))
    origin = "Each value is at its sale's date, from a model that never saw that sale."
    jobs: dict[str, tuple[float, Callable[[], Study]]] = {
        "backtest": (
            0.8,
            lambda: backtest(
                sales,
                level=terms.level,
                own_sales=terms.own_sales,
                equity=terms.equity,
                effort=effort,
                seed=seed,
            ),
        ),
        "ratios": (0.81, lambda: study(held_out, RatioRules(), origin)),
        "index": (0.84, lambda: price_index(sales)),
        "hedonic": (0.92, lambda: hedonic(sales)),
        "segments": (0.95, lambda: segment(sales, seed=seed)),
    }
    lacking: dict[str, str] = {}
    studies, start = {}, 0.3
    for name, (end, job) in jobs.items():
        with progress.part(start, end, _KINDS[name].title):
            progress.report("", 0)
            try:
                studies[name] = job()
            except ComparandError as error:
                lacking[name] = error.message
        start = end
    return studies, lacking
