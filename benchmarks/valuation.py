"""Fitting and valuing each market, beside the machine-learning peers."""

import sys

import numpy as np
import polars as pl

import comparand as cp
from benchmarks.measure import call, command, comparand, script, table
from comparand.evidence.equity_trade import EquityTrade
from comparand.evidence.noise import noise_in_resales


def ours(market, scratch):
    model_path = scratch / f"{market.name}.comparand"
    _, fitting = comparand("fit", market / "train.csv", "--out", model_path)
    model, test = cp.load(model_path), pl.read_csv(market / "test.csv", infer_schema_length=None)
    terms = {"as_of_column": "sale_date" if "sale_date" in test else None}
    values, valuing = call(lambda: model.value(test.drop("price"), **terms).table)
    prices = test["price"]
    covered = ((values["low"] <= prices) & (prices <= values["high"])).fill_null(False)
    errors = (values["value"].fill_null(model.facts["price"].median()) / prices).log().abs()
    shifts = (model.value(test.drop("price"), equity=1, **terms)["value"] / values["value"]).log()
    return {
        "error": 100 * errors.mean(),
        "tested": values.with_columns(prices, covered=covered, shift=shifts).drop_nulls("value"),
        "noise": noise_in_resales(model.facts),
        "coverage": 100 * covered.mean(),
        "fit": fitting.cpu,
        "megabytes": fitting.megabytes,
        "value": valuing.cpu,
        "homes": len(test),
    }


def run(data, scratch, options):
    markets = [data / "markets" / name for name in options.markets]
    found = {market: ours(market, scratch) for market in markets}
    rows = [
        {
            "market": market.name,
            "error": row["error"],
            "90% range holds": row["coverage"],
            "fit, CPU s": row["fit"],
            "peak MB": row["megabytes"],
            "homes per CPU s": row["homes"] / row["value"],
        }
        for market, row in found.items()
    ]
    table("Valuation", rows)
    fairness(found)
    if options.backtest:
        forecasts(found)
    for peer in options.peers:
        python = sys.executable if peer in ("tuned_lightgbm", "expert") else options.peer_python
        rows = []
        for market, row in found.items():
            theirs, _ = script(f"peers.{peer}", market, python=python)
            ratios = {
                "our error over its": row["error"] / theirs["error"],
                "our fit, times faster": theirs["fit"] / row["fit"],
                "our valuing, times faster": theirs["value"] / row["value"],
            }
            rows.append(
                {
                    "market": market.name,
                    "its error": theirs["error"],
                    "its fit, CPU s": theirs["fit"],
                    **ratios,
                }
            )
        table(f"Beside {peer}", rows, list(ratios))
    one_home(markets, scratch)


def fairness(found):
    rows, covers = [], []
    for market, row in found.items():
        tested = row["tested"].sort("value")
        covers.append([100 * part.mean() for part in np.array_split(tested["covered"], 5)])
        trade = EquityTrade.of(tested.rename({"value": "accurate"}), row["noise"])
        bias, errors = trade.table["prb"], trade.table["mean_error"]
        cost = np.interp(trade.real_share, trade.table["equity"], errors) / errors[0] - 1
        rows.append(
            {
                "market": market.name,
                "PRB": f"{bias[0]:+.3f}",
                "noise": f"{trade.noise:.1%}" + " (assumed)" * (not trade.is_measured),
                "PRB of noise alone": f"{trade.baseline:+.3f}",
                "equity that removes the rest": trade.real_share,
                "its cost": f"{cost:+.1%}",
                "PRB at equity 1": f"{bias[-1]:+.3f}",
                "cost at 1": f"{errors[-1] / errors[0] - 1:+.1%}",
            }
        )
    table("Fairness", rows)
    table(
        "Coverage by fifth of value, over the markets",
        [dict(zip("12345", np.mean(covers, axis=0), strict=True))],
    )


def forecasts(found):
    rows = []
    for market, row in found.items():
        # Where the test sales are a random share, so is the backtest's.
        train, test = (cp.read_sales(market / f"{part}.csv") for part in ("train", "test"))
        is_later = train.has("date") and test.facts["date"].min() >= train.facts["date"].max()
        tested = cp.backtest(train, origins=3 * is_later).overall["mdape"]
        actual = 100 * (row["tested"]["value"] / row["tested"]["price"] - 1).abs().median()
        rows.append(
            {
                "market": market.name,
                "backtest": tested,
                "test sales": actual,
                "ratio": tested / actual,
            }
        )
    table("Median error: the backtest's forecast", rows, ["ratio"])


def one_home(markets, scratch):
    rows = []
    for market in markets:
        pl.read_csv(market / "test.csv", n_rows=1, infer_schema=False).write_csv(
            scratch / "one.csv"
        )
        words = (
            "value",
            scratch / f"{market.name}.comparand",
            scratch / "one.csv",
            "--out",
            scratch / "v.csv",
        )
        loading = (
            "import sys, comparand.cli as c; c.run(sys.argv[1:]); print(); print(*sys.modules)"
        )
        loaded = command(sys.executable, "-c", loading, *words)[0].splitlines()[-1].split()
        public = ("cyclopts", "rich", "polars", "charset_normalizer", "numpy", "numba", "scipy")
        imports = "import " + ", ".join(m for m in loaded if m.startswith(public) and "._" not in m)
        valuing = np.min([comparand(*words)[1].wall for _ in range(5)])
        importing = np.min([command(sys.executable, "-c", imports)[1].wall for _ in range(5)])
        rows.append(
            {"market": market.name, "seconds": valuing, "over the imports": valuing / importing}
        )
    table("One home from the command line", rows)
