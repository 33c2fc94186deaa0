import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import shared

import comparand as cp
from comparand.finance import fuzzy

EXAMPLE = {
    **{
        "company": "Example",
        "period": "2025",
        "total_assets": 1000,
        "total_liabilities": 780,
        "equity": 220,
    },
    **{
        "current_assets": 750,
        "current_liabilities": 500,
        "inventory": 500,
        "cash": 100,
        "advance_receipts": 200,
    },
    **{
        "short_term_debt": 125,
        "long_term_debt": 250,
        "ebit": 60,
        "interest_expense": 30,
        "operating_cash_flow": 25,
    },
}


def graded(options=None, **changes):
    return cp.solvency(pl.DataFrame([EXAMPLE | changes]), **options or {}).to_dict()["companies"][0]


def test_the_worked_example():
    """The arithmetic is set out in docs/solvency.md."""
    found = graded()
    assert list(found["ratios"].values()) == pytest.approx(
        [1.5, 0.5, 0.2, 0.05, 0.78, 1.25, 2, 0.725, 0.8]
    )
    assert list(found["membership"].values()) == pytest.approx(
        [0, 2.8 / 7, (3.2 + 2 / 3) / 7, 1 / 21, 0]
    )
    assert (found["score"], found["grade"]) == (pytest.approx(41.1905, abs=1e-4), "fair")
    assert (found["red_lines"]["breached"], found["red_lines"]["tier"]) == (3, "red")
    assert list(found["red_lines"]["cures"].values()) == pytest.approx([200 / 7, 27.5, 25])


def test_the_cures_clear_the_lines():
    new = 200 / 7
    assert (
        graded(total_assets=1000 + new, equity=220 + new, cash=100 + new)["red_lines"]["tier"]
        == "green"
    )
    assert (
        "cash_to_short_debt"
        not in graded(short_term_debt=100, long_term_debt=275)["red_lines"]["lines"]
    )


def test_the_what_ifs():
    cases = graded()["what_if"]
    fallen = graded(inventory=400, current_assets=650, total_assets=900, equity=120)
    assert cases["prices fall 20%"]["score"] == pytest.approx(fallen["score"])
    assert cases["inventory is let at 3.0%"]["score"] == pytest.approx(
        graded(ebit=75, operating_cash_flow=40)["score"]
    )
    assert cases["advances become loans"]["score"] == pytest.approx(
        graded(short_term_debt=325)["score"]
    )


@pytest.mark.parametrize(
    "cells",
    [
        (["70.3%", "75.9%"], ["98%", "144%"]),
        ([0.703, 0.759], [0.98, 1.44]),
        ([70.3, 75.9], [98, 144]),
    ],
)
def test_kaisa(cells):
    table = pl.DataFrame(
        {
            "公司": "Kaisa",
            "年份": [2020, 2019],
            "剔除预收款后的资产负债率": cells[0],
            "净负债率": cells[1],
            "现金短债比": [1.56, 1.1],
        }
    )
    companies = cp.solvency(table).to_dict()["companies"]
    assert [(row["period"], row["red_lines"]["tier"]) for row in companies] == [
        ("2019", "orange"),
        ("2020", "yellow"),
    ]
    assert companies[1]["change"] == pytest.approx(51.25 - 28)


@given(
    st.lists(st.floats(-3, 9) | st.just(np.nan), min_size=7, max_size=7),
    st.lists(st.floats(0.01, 1), min_size=7, max_size=7),
    st.integers(0, 6),
    st.floats(0, 3),
)
def test_improving_a_ratio_never_lowers_the_score(values, weights, which, step):
    rows = np.array([values, values])
    anchors = list(fuzzy.ANCHORS.values())
    rows[:, which] = np.nan_to_num(rows[0, which]) + np.array(
        [0, step * np.sign(anchors[which][-1] - anchors[which][0])]
    )
    points = np.column_stack(
        [fuzzy.points_of(column, ends) for column, ends in zip(rows.T, anchors, strict=True)]
    )
    membership = fuzzy.memberships(points, np.array(weights))
    assert membership.sum(axis=1) == pytest.approx([1, 1])
    assert np.diff(membership @ fuzzy.POINTS)[0] > -1e-9


def test_entropy_weights():
    # Shares (0, 1/2, 1/2) and (0, 0, 1) have entropies ln 2 / ln 3 and 0; a constant says nothing.
    weights = fuzzy.entropy_weights(np.array([[0, 10, 50], [40, 10, 50], [40, 90, 50.0]]))
    first = 1 - np.log(2) / np.log(3)
    assert weights == pytest.approx([first / (first + 1), 1 / (first + 1), 0])


def test_hard_cases():
    insolvent = graded(total_liabilities=1100, equity=-100)
    assert (insolvent["grade"], insolvent["score"] < graded()["score"]) == ("very weak", True)
    assert "net_gearing" in insolvent["red_lines"]["lines"]
    clear = graded(short_term_debt=0, long_term_debt=0, interest_expense=0)
    assert (clear["note"], clear["red_lines"]["lines"], clear["score"] > 55) == (
        "no debt",
        ["adjusted_liabilities"],
        True,
    )
    assert "does not balance" in graded(equity=400)["note"]
    with pytest.raises(cp.ComparandError, match="several companies"):
        graded({"weights": "entropy"})


def test_given_weights_anchors_and_ahp(tmp_path):
    assert graded({"weights": "current=1", "anchor": ["current=0,1,2,3,4"]})["score"] == 37.5
    path = tmp_path / "ahp.csv"
    path.write_text(
        ",current,quick,net_gearing\ncurrent,1,2,4\nquick,1/2,1,2\nnet_gearing,1/4,0.5,1\n"
    )
    weights = cp.solvency(pl.DataFrame([EXAMPLE]), ahp=path).weights
    assert [weights[name] for name in ("current", "quick", "net_gearing")] == pytest.approx(
        [4 / 7, 2 / 7, 1 / 7]
    )
    path.write_text(
        ",current,quick,net_gearing\ncurrent,1,5,1/5\nquick,1/5,1,5\nnet_gearing,5,1/5,1\n"
    )
    with pytest.raises(cp.ComparandError, match="inconsistent"):
        graded({"ahp": path})


def test_us_companies():
    path = shared("studies/us_property_companies.csv")
    result = cp.solvency(path)
    companies = json.loads(json.dumps(result.to_dict(), allow_nan=False))["companies"]
    unreported = (
        pl.read_csv(path, infer_schema_length=None)["Total Current Liabilities"] == 0
    ).sum()
    assert sum(row["ratios"]["current"] is None for row in companies) == unreported > 54
    assert (
        len(companies),
        result.companies["score"].count(),
        set(result.companies["peer_group"]),
    ) == (108, 108, {1, 2, 3})
