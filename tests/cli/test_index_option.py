from pathlib import Path

import pytest
from markets import simulate

import comparand as cp
from comparand.reading.index_file import read_index


def test_our_own_index_is_taken_in_every_form_and_never_overwritten(comparand):
    simulate(600, seed=3, years=5).drop("truth").write_csv("region.csv")
    Path("index.txt").write_text(comparand("index region.csv --out index.csv").out, "utf-8")
    Path("index.json").write_text(comparand("index region.csv --json").out, "utf-8")
    expected = read_index(cp.price_index("region.csv"))
    for name in ("index.csv", "index.json", "index.txt"):
        assert read_index(name).dates == expected.dates
        assert read_index(name).figures == pytest.approx(expected.figures, abs=0.051)

    given = "model.comparand homes.csv --index index.csv"
    assert "follows column 'index' of index.csv" in comparand(f"value {given} --out v.csv").out
    assert comparand(f"explain {given} --index-series low --json").data["as_of"] == "2024-11-15"
    for line in (f"value {given} --out index.csv", f"explain {given} --report index.csv"):
        assert "overwrite an input" in comparand(line).err
