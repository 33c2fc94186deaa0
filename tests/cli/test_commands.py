import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import comparand as cp
from comparand import progress


def test_appraise_writes_every_file_and_keeps_every_row(comparand):
    lines = Path("sales.csv").read_text().splitlines()
    Path("sales.csv").write_text("\n".join([*lines, lines[1]]))
    done = comparand("appraise sales.csv --out result --json")
    assert done.data["sales"]["kept"] == 400
    values = pl.read_csv("result/values.csv")
    assert values.columns == [
        "row",
        "id",
        "value",
        "low",
        "high",
        "fsd",
        "confidence",
        "note",
        "as_of",
    ]
    assert values["row"].to_list() == list(range(1, 402))
    assert values["value"][400] == values["value"][0]
    assert pl.read_csv("result/excluded.csv").row(0)[:2] == (401, "a duplicate of an earlier row")
    assert len(cp.load("result/model.comparand").facts) == 400
    assert Path("result/report.html").stat().st_size > 10**6


def test_fit_value_and_explain_agree_with_python(comparand):
    assert "holds the sales" in comparand("fit sales.csv --out m --seed 3").err
    assert comparand("value m homes.csv --out v.parquet --level 0.8 --as-of 2024-06-30").status == 0
    expected = cp.fit("sales.csv", seed=3).value("homes.csv", level=0.8, as_of="2024-06-30")
    assert pl.read_parquet("v.parquet").equals(expected.table)
    grid = comparand("explain m homes.csv --row 2 --as-of 2024-06-30 --json").data
    assert grid["value"] == expected["value"][1]
    keys = {"row", "price", "date", "distance_km", "weight", "adjustments", "adjusted_price"}
    assert keys <= set(grid["comparables"][0])
    assert "Boosted correction" in comparand("explain m homes.csv --row 2").out


def test_inspect_accounts_for_every_row(comparand):
    found = comparand("inspect sales.csv --drop-rows 3,10-12 --ignore age,kind --json").data
    assert (found["rows"], found["kept"], sum(found["excluded"].values())) == (400, 396, 4)
    assert found["features"] == ["area", "bedrooms", "district"]
    assert "left out: named to be left out" in comparand("inspect sales.csv --ignore age").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("appraise homes.csv --out result", "no price column"),
        ("appraise empty.csv --out result", "is empty"),
        ("appraise header.csv --out result", "no rows of data"),
        ("appraise few.csv --out result", "Too few sales"),
        ("appraise sales.csv --homes empty.csv --out result", "is empty"),
        ("appraise sales.csv --out sales.csv", "is a file"),
        ("appraise --out result", "Name the sales file"),
        ("fit absent.csv --out m", "There is no file"),
        ("fit sales.csv --out sales.csv", "overwrite an input"),
        ("fit sales.csv --out m --price prize", "Did you mean 'price'"),
        ("fit sales.csv --out m --price kind", "cannot be the price"),
        ("fit sales.csv --out m --until 2001-01-01", "Too few sales"),
        ("fit sales.csv --out m --effort lazy", "lazy"),
        ("value sales.csv homes.csv --out v.csv", "damaged"),
        ("value model.comparand homes.csv --out v.txt", "must end in"),
        ("value model.comparand homes.csv --out homes.csv", "overwrite an input"),
        ("explain model.comparand homes.csv --row 51", "no row 51"),
        ("appraize sales.csv", "appraise"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(comparand, line, message):
    lines = Path("sales.csv").read_text().splitlines(keepends=True)
    for name, count in {"empty.csv": 0, "header.csv": 1, "few.csv": 6}.items():
        Path(name).write_text("".join(lines[:count]))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = comparand(line)
    assert (done.status, done.out) == (2, "")
    assert message in done.err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_help_loads_no_numerical_library():
    script = "import sys; from comparand.cli import run; run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "cyclopts" in loaded
    assert not {"numpy", "polars", "scipy", "numba", "lightgbm", "plotly"} & set(loaded)


def test_progress_only_rises(market):
    shares = []
    with progress.listening(lambda step, done: shares.append(done)):
        cp.appraise(market.drop("truth").head(200))
    assert shares == sorted(shares)
    assert len(set(shares)) > 5


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ("backtest sales.csv --origins 1", "n mdape ppe10 coverage cod prd prb"),
        (
            "ratios sales.csv --value area --price price --target 0.0003",
            "n median cod prd prb vei mki intervals verdicts",
        ),
        ("index sales.csv --by kind", "periods"),
        ("compare sales.csv --models knn,ols --folds 2", "models"),
        (
            "hedonic sales.csv --group home=area,age --completed c.csv",
            "n r2 adj_r2 aic gcv coefficients smooths importance",
        ),
        ("segment sales.csv", "k inertia silhouette elbow segments"),
        ("locate sales.csv --method ann --want beds>=3 --budget 500k", "places"),
        ("locate sales.csv --budget 5", "places advice"),
        ("solvency firms.csv", "companies"),
    ],
)
def test_every_study_gives_json_a_summary_and_a_page(comparand, line, keys):
    Path("firms.csv").write_text("company,current_ratio,net_gearing\nA,1.2,0.5\nB,0.9,1.7\n")
    assert set(keys.split()) <= set(comparand(f"{line} --json").data)
    assert comparand(f"{line} --report page.html").out
    assert "<h1>" in Path("page.html").read_text("utf-8")


def test_the_run_that_compiles_gives_the_same_values_as_later_ones(comparand, tmp_path):
    command = [sys.executable, "-m", "comparand", "value", "model.comparand", "sales.csv", "--out"]
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for name in ("first.csv", "second.csv"):
        subprocess.run([*command, name], env=cold, check=True, capture_output=True)
    assert Path("first.csv").read_text() == Path("second.csv").read_text()


def test_errors_notices_json_and_pages_name_flags(comparand):
    line = "explain model.comparand homes.csv --as-of"
    assert "--as-of 'soon' is not" in comparand(f"{line} soon").err
    assert "fit with --until." in comparand(f"{line} 2021-06-30 --report page.html").out
    assert "fit with --until." in Path("page.html").read_text("utf-8")
    assert "fit with --until." in comparand(f"{line} 2021-06-30 --json").data["notices"][-1]
    comparand("appraise sales.csv --quick --as-of 2021-06-30 --out result")
    assert "fit with --until." in Path("result/report.html").read_text("utf-8")
