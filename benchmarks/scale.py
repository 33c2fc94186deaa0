"""Large inputs: ten times the sales in a fit, and millions of homes through a batch."""

import shutil
import threading
import time

import numpy as np
import polars as pl
import psutil

from benchmarks.measure import comparand, table


def cities(sales, copies):
    """Copies of one market side by side, each with prices and buildings of its own."""
    random = np.random.default_rng(0)
    return pl.concat(
        sales.with_columns(
            pl.col("longitude") + 0.5 * copy,
            (pl.col("price") * np.exp(random.normal(0.02 * copy, 0.02, len(sales)))).round(),
            building=pl.format("{} {}", "building", copy),
        )
        for copy in range(copies)
    )


def batch(sales, scratch, count, workers):
    """Its wall time, and the most memory that any one of its processes held."""
    homes = scratch / "homes.parquet"
    sales.drop("price").sample(count, with_replacement=True, seed=0).write_parquet(homes)
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.5):
            for process in psutil.Process().children(recursive=True):
                try:
                    peak[0] = max(peak[0], process.memory_info().rss)
                except psutil.NoSuchProcess:
                    continue

    shutil.rmtree(scratch / "parts", ignore_errors=True)
    watcher, start = threading.Thread(target=watch), time.perf_counter()
    watcher.start()
    try:
        comparand(
            "batch",
            scratch / "1.comparand",
            homes,
            "--out",
            scratch / "parts",
            "--workers",
            workers,
        )
    finally:
        done.set()
    seconds = time.perf_counter() - start
    rows = pl.scan_parquet(scratch / "parts" / "*.parquet").select(pl.len()).collect().item()
    return {
        "homes": rows,
        "workers": workers,
        "seconds": seconds,
        "homes a second": rows / seconds,
        "peak MB": peak[0] / 2**20,
    }


def run(data, scratch, options):
    sales = pl.read_csv(data / "markets/singapore/train.csv").tail(200_000)
    fits(sales, scratch)
    table("Batch", [batch(sales, scratch, *case) for case in ((10**6, 1), (10**6, 2), (10**7, 2))])


def fits(sales, scratch):
    rows = []
    for copies in (1, 10):
        cities(sales, copies).write_parquet(scratch / "sales.parquet")
        _, cost = comparand(
            "fit", scratch / "sales.parquet", "--out", scratch / f"{copies}.comparand"
        )
        rows.append(
            {
                "sales": copies * len(sales),
                "CPU s": cost.cpu,
                "seconds": cost.wall,
                "peak MB": cost.megabytes,
            }
        )
    table("Fitting ten times the sales", rows)
