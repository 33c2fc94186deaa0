"""The commands that need an extra: batch and serve."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import comparand as cp
from comparand.cli.shell import (
    OUTPUT,
    READING,
    TERMS,
    OutputFlags,
    ReadingFlags,
    TermsFlags,
    app,
    named,
    show,
    tell,
)
from comparand.options import Effort


@app.command(sort_key=14)
def batch(
    model: Path,
    /,
    *inputs: str,
    out: Path,
    workers: int | None = None,
    scheduler: str | None = None,
    by: str | None = None,
    effort: Effort = "normal",
    terms: TermsFlags = TERMS,
    reading: ReadingFlags = READING,
    output: OutputFlags = OUTPUT,
) -> None:
    """Value more homes than fit in memory, on Dask.

    Args:
        model: The model file; with --by, the sales file.
        inputs: The homes: CSV or Parquet files, or globs.
        out: The folder for the Parquet parts. A rerun does only what is missing.
        workers: The size of a local cluster. By default, one worker per core.
        scheduler: The address of a running Dask scheduler.
        by: The column of markets. One model is fitted for each, and each home goes to its own.
        effort: With --by: 'normal' and 'best' fit the same model, which is the most accurate one.
    """
    with cp.progress_bar():
        result = cp.batch(
            model,
            named(inputs, "homes"),
            out=out,
            workers=workers,
            scheduler=scheduler,
            by=by,
            effort=effort,
            seed=output.seed,
            **asdict(terms),
            **asdict(reading),
        )
    show(result, output)


@app.command(sort_key=15)
def serve(
    *,
    model: Path | None = None,
    port: int = 8000,
    host: str = "127.0.0.1",
    token: Annotated[str | None, Parameter(env_var="COMPARAND_TOKEN")] = None,
) -> None:
    """The web app and the HTTP API.

    Args:
        model: A saved model to serve.
        port: The port; by default 8000, and 0 for any free one.
        host: Where to listen; by default 127.0.0.1. Anywhere else needs a token.
        token: A secret that every request must carry.
    """
    cp.serve(
        model, port=port, host=host, token=token, ready=lambda url: tell(f"Comparand is at {url}")
    )
