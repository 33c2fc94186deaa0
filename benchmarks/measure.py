"""Timing a call or a command, and printing what was found."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

MARKETS = (
    *("ames", "beijing", "coachella", "ireland", "king", "lucas"),
    *("melbourne", "milwaukee", "recife", "seattle", "singapore", "valencia"),
)


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float | None = None


def call(job, repeats=3):
    """The job's result, and the least that it cost in this process."""
    costs = []
    for _ in range(repeats):
        cpu, wall = time.process_time(), time.perf_counter()
        result = job()
        costs.append(Cost(time.process_time() - cpu, time.perf_counter() - wall))
    return result, min(costs, key=lambda cost: cost.cpu)


def command(*words, environment=None):
    """A command's standard output, and its cost with that of its children."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        variables = os.environ | (environment or {})
        process = subprocess.Popen(list(map(str, words)), stdout=out, stderr=err, env=variables)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0), err.seek(0)
        if status:
            sys.exit(f"{words} failed:\n{err.read()[-2000:]}")
        cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
        return out.read(), Cost(cpu, wall, usage.ru_maxrss / 1024)


def comparand(*words, **options):
    return command(sys.executable, "-m", "comparand", *words, **options)


def script(module, *words, python=sys.executable):
    """Run one of our modules on one thread, and read the JSON on its last line."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    out, cost = command(python, "-m", f"benchmarks.{module}", *words, environment=threads)
    return json.loads(out.splitlines()[-1]), cost


def table(title, rows, means=()):
    """Print rows of dictionaries as Markdown, then the geometric mean of the named columns."""

    def cell(value):
        return (
            value
            if isinstance(value, str)
            else f"{value:,.0f}"
            if abs(value) >= 100
            else f"{value:.4g}"
        )

    names = list(rows[0])
    if means:
        last = {name: statistics.geometric_mean(row[name] for row in rows) for name in means}
        rows = [*rows, {names[0]: "geometric mean", **last}]
    lines = [names, ["---"] * len(names), *([cell(row.get(n, "")) for n in names] for row in rows)]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
