import numpy as np
import polars as pl
import pytest
from markets import shared, simulate
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

import comparand as cp
from comparand.stats.kmeans import kmeans, silhouette

SALES = simulate(1500).drop("truth")


@pytest.mark.parametrize("k", [2, 3, 5, 7])
def test_planted_clusters_are_recovered_with_the_right_k(k):
    random = np.random.default_rng(k)
    truth = random.integers(0, k, 1200)
    points = 8 * np.array(list(np.ndindex(2, 2, 2)))[[0, 7, 3, 5, 6, 1, 2]][truth] + random.normal(
        size=(1200, 3)
    )
    found = cp.segment(pl.DataFrame(points, ["a", "b", "c"]).with_columns(price=1000), on="a,b,c")
    assert found.k == k
    assert adjusted_rand_score(truth, found.homes["segment"]) > 0.97


@pytest.mark.parametrize("k", [1, 4, 9])
def test_inertia_and_silhouette_match_scikit_learn(k):
    points = np.random.default_rng(0).gamma(2, size=(2000, 3))
    ours = kmeans(points, k)
    assert ours.inertia == pytest.approx(((points - ours.centres[ours.labels]) ** 2).sum())
    assert ours.inertia < 1.005 * KMeans(k, n_init=10, random_state=0).fit(points).inertia_
    assert silhouette(points, ours.labels) == (
        pytest.approx(silhouette_score(points, ours.labels)) if k > 1 else None
    )


def test_wrongly_geocoded_homes_claim_no_segment():
    table = SALES.with_columns(
        pl.when(pl.int_range(pl.len()) < 6).then(12.0).otherwise("latitude").alias("latitude")
    )
    found = cp.segment(table, k=4)
    assert found.profiles["size"].min() > 100
    assert (
        adjusted_rand_score(found.homes["segment"], cp.segment(SALES, k=4).homes["segment"]) > 0.8
    )


def test_names_follow_the_profiles_and_new_homes_are_assigned():
    found = cp.segment(SALES, on=["area", "price"], k=3)
    assert found.names[0] in ("economical (small, cheap)", "economical (cheap, small)")
    assert found.assign(SALES)["segment"].equals(found.homes["segment"])
    assert found.assign(pl.DataFrame({"area": [40, 300]}))["segment"].to_list() == [
        found.names[0],
        found.names[2],
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"on": "kind"}, "holds text"), ({"k": 0}, "k= must be"), ({"on": "aera"}, "Did you mean")],
)
def test_bad_requests(options, message):
    with pytest.raises(cp.ComparandError, match=message):
        cp.segment(SALES, **options)


def test_the_beijing_paper():
    found = cp.segment(shared("studies/beijing_paper.csv"), on="area,distance,unit_price", k=5)
    assert found.inertia == pytest.approx(16_125, rel=0.002)
