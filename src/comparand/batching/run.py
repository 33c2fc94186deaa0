"""Planning a batch, running what is missing from it, and reporting."""

import datetime
import hashlib
import os
import re
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl

from comparand import progress
from comparand.batching.cluster import connect
from comparand.errors import ComparandError, WriteError
from comparand.layout import Layout
from comparand.messages import marked, option
from comparand.options import (
    FILE_OPTIONS,
    Effort,
    HomesReading,
    Reading,
    Terms,
    entries,
    only,
    split,
)
from comparand.reading import read_sales
from comparand.reading.formats.files import Paths, expand
from comparand.reading.formats.layers import side_files
from comparand.reading.formats.partitions import Partition, partition
from comparand.reading.headers import require
from comparand.reading.homes_file import check_options
from comparand.reading.index_file import PublishedIndex, read_index
from comparand.reading.opening import stated_recipe
from comparand.reading.parsing import dates
from comparand.results import Block, Result
from comparand.text import count
from comparand.valuation.inputs.indexing import Indexed, check_needed, check_reach, follow
from comparand.valuation.loading import load
from comparand.writing import (
    PathLike,
    check_target,
    clear_abandoned,
    failures_explained,
    whole_file,
)

PART = re.compile(r"part-(?P<source>[0-9a-f]{12})-\d{6}-[0-9a-f]{12}\.parquet")
MODELS = "_models"
K = TypeVar("K")


@dataclass(frozen=True, repr=False, eq=False)
class Batch(Result):
    title = "Batch"

    parts: tuple[Path, ...]
    reused: int
    rows: int
    valued: int
    notices: tuple[str, ...]

    def scan(self) -> pl.LazyFrame:
        """Every part, in the order of the inputs."""
        return pl.scan_parquet(list(self.parts), glob=False)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "parts": list(map(str, self.parts)), "notices": list(self.notices)}

    def summary(self) -> list[Block]:
        parts = f"{count(len(self.parts), 'part')}, of which {self.reused:,} were already there"
        return [f"Valued {self.valued:,} of {count(self.rows, 'home')}, in {parts}.", *self.notices]


def batch(
    model: PathLike,
    inputs: Paths,
    *,
    out: PathLike,
    workers: int | None = None,
    scheduler: str | None = None,
    by: str | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    **options: Any,
) -> Batch:
    """Value files of homes into Parquet parts. With `by`, `model` is a sales file, fitted per market."""
    from comparand.batching import tasks

    if (workers is not None and scheduler is not None) or (workers is not None and workers < 1):
        raise ComparandError(
            f"Give {option('workers')}, from 1 up, or {option('scheduler')}, but not both."
        )
    if by is None and effort != "normal":
        raise ComparandError(
            f"{option('effort')} has no effect without {option('by')}, as the model is fitted already."
        )
    terms, options = split(Terms, options)
    # Read here, so that no worker needs its file, and a new figure makes every part stale.
    index = None if terms.index is None else read_index(terms.index, terms.index_series)
    terms = replace(terms, index=cast(Any, index))
    for_homes = {
        name: value for name, value in options.items() if by is None or name in FILE_OPTIONS
    }
    reading = only(
        HomesReading, {n: x for n, x in for_homes.items() if x != getattr(Reading, n, ...)}
    )
    recipe = replace(stated_recipe(reading)[0], complete=frozenset())
    joined = [path.resolve() for path in expand(entries(recipe.join))] if recipe.join else []
    recipe = replace(recipe, join=list(map(str, joined)))
    paths, folder = (
        expand([inputs] if isinstance(inputs, str | os.PathLike) else inputs),
        Path(out).expanduser().resolve(),
    )
    check_target(folder / "part", ())
    read = (*paths, *(index.paths if index else ()))
    if any(PART.fullmatch(path.name) and path.resolve().parent == folder for path in read):
        raise ComparandError(
            f"An input is a part in {folder}, which would be overwritten. "
            f"Choose another folder with {option('out')}."
        )
    failures: dict[Any, str] = {}
    # Opened here, so that a model from an earlier release is fitted again once, not on each worker.
    opened = load(model) if by is None else None
    if opened:
        check_options(reading, opened.layout)
    with ExitStack() as stack:
        # Last of all, since a worker that is stopped cannot clear up after itself.
        stack.callback(clear_abandoned, folder)
        client = stack.enter_context(connect(workers, scheduler))
        if opened is None:
            layout, by, models, notices = _fit_markets(
                client, model, str(by), folder, effort, seed, options
            )
        else:
            layout, models, notices = (
                opened.layout,
                {None: tasks.as_bytes(opened)},
                list(opened.notices),
            )
        followed = _follow(index, terms, models) if index else {}
        job = tasks.Job(f"comparand-{uuid.uuid4().hex}", models, layout, by, terms, reading, recipe)
        setting = _digest(
            metadata.version("comparand"),
            terms,
            recipe,
            list(map(_stamp, joined)),
            by,
            sorted((str(k), _digest(v)) for k, v in models.items()),
        )
        plan: dict[Path, Partition] = {}
        names = {path.resolve(): str(path) for path in paths}
        for path, name in names.items():
            try:
                version = _digest(setting, name, _stamp(path))
                pieces = enumerate(partition(path, recipe))
                plan |= {
                    folder / f"part-{_digest(path)}-{k:06}-{_digest(version, piece)}.parquet": piece
                    for k, piece in pieces
                }
            except ComparandError as error:
                failures[name] = error.message
        notices += _clear_stale(folder, plan, set(map(_digest, names)))
        missing = {target: piece for target, piece in plan.items() if not target.exists()}

        # A row's number depends on the rows before it, so a file in several pieces is counted first.
        waiting = {piece.path for piece in missing.values() if piece.start}
        # A part that is done gives its own count, unless it holds only some of its rows.
        uncounted = plan if recipe.where else missing
        counting = {
            target: (piece, recipe) for target, piece in uncounted.items() if piece.path in waiting
        }
        counts = dict(_gather(client, tasks.count_rows, counting, failures, "Counting the rows"))
        work, before = {}, dict.fromkeys(names, 0)
        for target, piece in plan.items():
            if target in missing and target not in failures and piece.path in before:
                work[target] = (job.name, piece, before[piece.path], names[piece.path], target)
            if target in failures:
                before.pop(piece.path, None)
            elif piece.path in before and piece.path in waiting:
                before[piece.path] += counts[target] if target in counts else _tally([target])[0]
        client.register_plugin(job)
        if scheduler is not None:
            stack.callback(client.unregister_worker_plugin, job.name)
        list(_gather(client, tasks.value_partition, work, failures, "Valuing the homes"))
    if failures:
        lines = dict.fromkeys(
            f"{names[plan[key].path] if key in plan else key}: {marked(why)}"
            for key, why in failures.items()
        )
        done = sum(target.exists() for target in plan)
        raise ComparandError(
            f"{' '.join(list(lines)[:10])} The other {count(done, 'part')} in {folder} will be kept by a rerun."
        )
    notices += _index_notices(followed, list(plan))
    return Batch(tuple(plan), len(plan) - len(missing), *_tally(list(plan)), notices=tuple(notices))


def _follow(
    index: PublishedIndex, terms: Terms, models: Mapping[str | None, bytes]
) -> dict[str | None, tuple[datetime.date, Indexed]]:
    """Each market's last sale and its level from then on. An index that will not do stops the run."""
    from comparand.batching import tasks

    followed = {}
    for market, data in models.items():
        fitted = tasks.from_bytes(data).fitted
        try:
            followed[market] = check_reach(index, fitted.last_date), follow(index, *fitted.levels)
        except ComparandError as error:
            raise ComparandError(_of(market) + marked(error.message)) from None
    if followed and terms.as_of is not None:
        earliest = min(last for last, _ in followed.values())
        check_needed(earliest, dates.stated(terms.as_of, option("as_of")))
    return followed


def _index_notices(
    followed: Mapping[str | None, tuple[datetime.date, Indexed]], parts: list[Path]
) -> list[str]:
    if not followed or not parts:
        return []
    latest = pl.scan_parquet(parts, glob=False).select(pl.max("as_of")).collect().item()
    return [
        _of(market) + notice
        for market, (last, indexed) in followed.items()
        if latest and latest > last
        for notice in indexed.notices(last, latest)
    ] or ["The index had no effect, as no date of value is after the last sale."]


def _of(market: str | None) -> str:
    return "" if market is None else f"{market}: "


def _digest(*things: object) -> str:
    data = things[0] if isinstance(things[0], bytes) else repr(things).encode()
    return hashlib.sha256(data).hexdigest()[:12]


def _stamp(path: Path) -> list[tuple[int, int]]:
    """What changes when a file does, or one of a shapefile's others."""
    files = [path, *(side_files(path) if path.suffix.lower() == ".shp" else ())]
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _tally(parts: list[Path]) -> tuple[int, int]:
    if not parts:
        return 0, 0
    rows, valued = (
        pl.scan_parquet(parts, glob=False).select(pl.len(), pl.count("value")).collect().row(0)
    )
    return rows, valued


def _gather(
    client: Any,
    task: Callable[..., Any],
    arguments: Mapping[K, tuple[Any, ...]],
    failures: dict[Any, str],
    step: str,
) -> Iterator[tuple[K, Any]]:
    """Each task's result as it comes. One that fails is recorded, and costs no other."""
    from distributed import as_completed

    keys = {client.submit(task, *given, pure=False): key for key, given in arguments.items()}
    for done, future in enumerate(as_completed(keys, loop=client.loop)):
        progress.report(step, done / len(keys))
        if (error := future.exception()) is None:
            yield keys[future], future.result()
        elif isinstance(error, WriteError):
            # The other parts would meet the same disk.
            raise WriteError(f"{marked(error.message)} A rerun keeps the parts that are done.")
        else:
            failures[keys[future]] = (
                error.message if isinstance(error, ComparandError) else repr(error)
            )


def _clear_stale(folder: Path, plan: Mapping[Path, Partition], sources: set[str]) -> list[str]:
    """Remove these inputs' parts from an older model or input."""
    others = 0
    for path in folder.glob("*"):
        if (part := PART.fullmatch(path.name)) and path not in plan:
            others += part["source"] not in sources
            if part["source"] in sources:
                with failures_explained(path):
                    path.unlink()
    return [f"{folder} also holds {count(others, 'part')} of other inputs."] * bool(others)


def _fit_markets(
    client: Any,
    source: PathLike,
    by: str,
    folder: Path,
    effort: str,
    seed: int,
    options: dict[str, Any],
) -> tuple[Layout, str, dict[str | None, bytes], list[str]]:
    from comparand.batching import tasks

    sales = read_sales(source, **options)
    by = require(by, sales.table.columns, sales.source)
    layout, markets = sales.layout_with([by]), tasks.market_keys(sales, by)
    version = _digest(
        metadata.version("comparand"),
        options,
        by,
        effort,
        seed,
        [_digest(path.read_bytes()) for path in sales.paths],
    )
    files = {
        name: folder / MODELS / f"{_digest(name)}-{version}.comparand"
        for name in markets.drop_nulls().unique().sort()
    }
    bare = replace(sales, layout=layout, everyone=sales.everyone.take(slice(0)), from_rows=list)  # type: ignore[arg-type]
    work = {
        name: (bare.take(np.flatnonzero(markets.eq_missing(name))), effort, seed)
        for name, file in files.items()
        if not file.exists()
    }
    failures: dict[Any, str] = {}
    for name, data in _gather(client, tasks.fit_market, work, failures, "Fitting the markets"):
        with whole_file(files[name]) as scratch:
            scratch.write_bytes(data)
    if broken := [
        f"{name}: {marked(why)}"
        for name, why in failures.items()
        if not why.startswith("Too few sales")
    ]:
        raise ComparandError(f"A market could not be fitted. {broken[0]}")
    notices = [
        f"Too few sales for a model of {by} {name}, so its homes have no value."
        for name in failures
    ]
    return (
        layout,
        by,
        {name: file.read_bytes() for name, file in files.items() if name not in failures},
        notices,
    )
