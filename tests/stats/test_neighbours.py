import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from comparand.stats.neighbours import NeighbourTree


@given(st.integers(1, 400), st.integers(1, 6), st.integers(1, 20), st.booleans())
def test_search_matches_brute_force(count, axes, wanted, tied):
    random = np.random.default_rng(count)
    points = random.normal(size=(count, axes)).astype(np.float32).round(0 if tied else 6)
    queries = random.normal(size=(9, axes)).astype(np.float32)
    groups, barred = random.integers(-1, 12, count), random.integers(0, 12, 9)
    held = random.integers(0, count, (9, 2))
    weights = random.choice([0.03, 0.5, 1], (9, axes))

    found = NeighbourTree.build(points).extend(held, queries, wanted, groups, barred, weights)

    for query, row, own, had, weight in zip(queries, found, barred, held, weights, strict=True):
        allowed = (groups >= 0) & (groups != own) & ~np.isin(np.arange(count), had)
        squares = ((weight * (points - query)) ** 2).sum(axis=1)
        new = row[2:][row[2:] >= 0]
        assert allowed[new].all()
        assert len(set(new)) == len(new)
        np.testing.assert_allclose(squares[new], np.sort(squares[allowed])[:wanted], rtol=1e-5)
