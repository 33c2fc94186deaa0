"""What runs on a worker."""

import io
import tempfile
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from distributed import WorkerPlugin, get_worker
from threadpoolctl import threadpool_limits

from comparand.layout import Layout
from comparand.messages import option
from comparand.options import Effort, HomesReading, TableReading, Terms, names
from comparand.reading.formats.partitions import Partition
from comparand.reading.headers import require
from comparand.reading.homes_file import AS_OF, homes_from
from comparand.reading.opening import opened_from
from comparand.reading.parsing import dates
from comparand.reading.parsing.labels import as_text, label_keys
from comparand.reading.recipe import Recipe
from comparand.sales import Homes, Sales
from comparand.valuation.fitting import fit
from comparand.valuation.loading import load
from comparand.valuation.model import Model
from comparand.valuation.storage import archive
from comparand.writing import failures_explained, write_table

SCHEMA = (
    {"row": pl.Int64, "id": pl.String}
    | dict.fromkeys(("value", "low", "high", "fsd", "confidence"), pl.Float64)
    | {"note": pl.String, "as_of": pl.Date}
)
NO_INDEX = {"index": None, "index_series": ()}


@dataclass
class Job(WorkerPlugin):  # type: ignore[misc]
    """Dask sends a plugin once to each worker, also to one that joins later."""

    name: str
    models: dict[str | None, bytes]
    """Model files by market; the only one is under None."""
    layout: Layout
    by: str | None
    terms: Terms
    reading: HomesReading
    recipe: Recipe
    """The recipe under those options, so that no worker needs its file."""

    @cached_property
    def opened(self) -> dict[str | None, Model]:
        threadpool_limits(1, "blas")
        return {market: from_bytes(data) for market, data in self.models.items()}

    def value(self, homes: Homes) -> pl.DataFrame:
        markets = (
            homes.facts["row"].clear(len(homes)) if self.by is None else market_keys(homes, self.by)
        )
        tables, terms = [pl.DataFrame(schema=SCHEMA)], asdict(self.terms) | {"carry": ()}
        for market in markets.unique():
            part = homes.take(np.flatnonzero(markets.eq_missing(market))) if self.by else homes
            if model := self.opened.get(market):
                own = terms if self._needs_index(model, part) else terms | NO_INDEX
                tables.append(
                    model.value(
                        replace(part, carried=pl.DataFrame()), as_is=self.reading.as_is, **own
                    ).table
                )
            else:
                tables.append(
                    part.facts.select(
                        "row", "id", note=pl.lit(f"too few sales for a model of this {self.by}")
                    )
                )
        return pl.concat(tables, how="diagonal").sort("row")

    def _needs_index(self, model: Model, homes: Homes) -> bool:
        """A part with no date past the last sale would refuse the index that the others need."""
        terms, last = self.terms, model.last_date
        if terms.index is None or last is None:
            return False
        if terms.as_of_column or terms.own_dates:
            return (homes.facts[AS_OF if terms.as_of_column else "date"] > last).any()
        return terms.as_of is None or dates.stated(terms.as_of, option("as_of")) > last


def market_keys(homes: Homes, by: str) -> pl.Series:
    labels = as_text(homes.table[by])
    distinct = labels.drop_nulls().unique()
    return labels.replace_strict(
        distinct, label_keys(distinct), default=None, return_dtype=pl.String
    )


def count_rows(partition: Partition, reading: TableReading) -> int:
    raw = partition.read(reading)
    return 0 if raw is None else len(raw.cells)


def value_partition(
    job_name: str, partition: Partition, rows_before: int, source: str, target: Path
) -> None:
    worker: Any = get_worker()
    job: Job = worker.plugins[job_name]
    table, carry = pl.DataFrame(schema=SCHEMA), names(job.terms.carry)
    carried = pl.DataFrame(schema=dict.fromkeys(carry, pl.String))
    if raw := partition.read(job.recipe):
        opened = opened_from(raw, job.recipe)
        if job.by:
            require(job.by, opened.profile.raw.cells.columns, raw.source)
        homes = homes_from(opened, job.layout, job.reading, job.terms.as_of_column, carry)
        if len(homes):
            table, carried = job.value(homes), homes.carried
    # Every part must have the same columns and types, whatever its own cells are.
    table = table.with_columns(
        as_text(column).alias(f"{name} (carried)" if name in (*SCHEMA, "source") else name)
        for name, column in zip(carry, carried, strict=False)
    )
    columns = pl.lit(source).alias("source"), pl.col("row") + rows_before, pl.exclude("row")
    write_table(table.select(columns), target)


def fit_market(sales: Sales, effort: Effort, seed: int) -> bytes:
    return as_bytes(fit(sales, effort=effort, seed=seed))


def from_bytes(data: bytes) -> Model:
    place = f"to {tempfile.gettempdir()}"
    with failures_explained(place), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        path.write_bytes(data)
        return load(path)


def as_bytes(model: Model) -> bytes:
    file = io.BytesIO()
    archive.save(model.fitted, file)
    return file.getvalue()
