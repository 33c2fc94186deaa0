"""What runs on a worker."""

import io
import tempfile
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from distributed import WorkerPlugin, get_worker
from threadpoolctl import threadpool_limits

from comparand.layout import Layout
from comparand.options import Effort, Reading, Terms
from comparand.reading.formats.partitions import Partition
from comparand.reading.headers import require
from comparand.reading.homes_file import homes_from
from comparand.reading.parsing.labels import as_text, label_keys
from comparand.sales import Homes, Sales
from comparand.valuation.fitting import fit
from comparand.valuation.loading import load
from comparand.valuation.model import Model
from comparand.valuation.storage import archive
from comparand.writing import failures_explained, write_table

SCHEMA = (
    {"row": pl.Int64, "id": pl.String}
    | dict.fromkeys(("value", "low", "high", "fsd", "confidence"), pl.Float64)
    | {"note": pl.String}
)


@dataclass
class Job(WorkerPlugin):  # type: ignore[misc]
    """Dask sends a plugin once to each worker, also to one that joins later."""

    name: str
    models: dict[str | None, bytes]
    """Model files by market; the only one is under None."""
    layout: Layout
    by: str | None
    terms: Terms
    reading: Reading

    @cached_property
    def opened(self) -> dict[str | None, Model]:
        threadpool_limits(1, "blas")
        place = f"to {tempfile.gettempdir()}"
        with failures_explained(place), tempfile.TemporaryDirectory() as folder:
            path, models = Path(folder, "model"), {}
            for market, data in self.models.items():
                path.write_bytes(data)
                models[market] = load(path)
        return models

    def value(self, homes: Homes) -> pl.DataFrame:
        markets = (
            homes.facts["row"].clear(len(homes)) if self.by is None else market_keys(homes, self.by)
        )
        tables = [pl.DataFrame(schema=SCHEMA)]
        for market in markets.unique():
            part = homes.take(np.flatnonzero(markets.eq_missing(market))) if self.by else homes
            if model := self.opened.get(market):
                tables.append(
                    model.value(part, as_is=self.reading.as_is, **asdict(self.terms)).table
                )
            else:
                tables.append(
                    part.facts.select(
                        "row", "id", note=pl.lit(f"too few sales for a model of this {self.by}")
                    )
                )
        return pl.concat(tables, how="diagonal").sort("row")


def market_keys(homes: Homes, by: str) -> pl.Series:
    labels = as_text(homes.table[by])
    distinct = labels.drop_nulls().unique()
    return labels.replace_strict(
        distinct, label_keys(distinct), default=None, return_dtype=pl.String
    )


def count_rows(partition: Partition, reading: Reading) -> int:
    raw = partition.read(reading)
    return 0 if raw is None else len(raw.cells)


def value_partition(
    job_name: str, partition: Partition, rows_before: int, source: str, target: Path
) -> None:
    worker: Any = get_worker()
    job: Job = worker.plugins[job_name]
    table = pl.DataFrame(schema=SCHEMA)
    if raw := partition.read(job.reading):
        if job.by:
            require(job.by, raw.cells.columns, raw.source)
        table = job.value(homes_from(raw, job.layout, job.reading, job.terms.as_of_column))
    columns = pl.lit(source).alias("source"), pl.col("row") + rows_before, pl.exclude("row")
    write_table(table.select(columns), target)


def fit_market(sales: Sales, effort: Effort, seed: int) -> bytes:
    return as_bytes(fit(sales, effort=effort, seed=seed))


def as_bytes(model: Model) -> bytes:
    file = io.BytesIO()
    archive.save(model.fitted, file)
    return file.getvalue()
