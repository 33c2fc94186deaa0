"""Time Comparand beside its peers and print Markdown tables. Run it on an idle machine."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import MARKETS

SUITES = (
    "reading",
    "valuation",
    "stages",
    "few_facts",
    "blanked",
    "regression",
    "ratios",
    "segments",
    "shortlists",
    "commands",
    "serving",
    "scale",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds markets/NAME/{train,test}.csv")
parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
parser.add_argument("--markets", nargs="+", default=MARKETS)
parser.add_argument("--peers", nargs="*", default=["expert"], help="modules of peers/")
parser.add_argument("--peer-python", default=sys.executable, help="for AutoGluon and GPBoost")
parser.add_argument("--backtest", action="store_true", help="also set the backtest beside the test")
options = parser.parse_args()

# Idle BLAS threads spin, which would count as CPU time for us and for the peers alike.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
with tempfile.TemporaryDirectory() as scratch:
    for suite in options.only:
        importlib.import_module(f"benchmarks.{suite}").run(options.data, Path(scratch), options)
