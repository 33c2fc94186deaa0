"""The elbow sweep from k = 1 to 10, beside scikit-learn's KMeans with ten starts."""

import polars as pl
from sklearn.cluster import KMeans

import comparand as cp
from benchmarks.measure import call, table


def run(data, scratch, options):
    rows = []
    for name in ("ames", "singapore"):
        sales = cp.read_sales(data / "markets" / name / "train.csv")
        found, ours = call(lambda sales=sales: cp.segment(sales), 2)
        points = found.scale(
            pl.DataFrame([found.variables.column(c).alias(c) for c in found.columns]).to_numpy()
        )
        best, theirs = call(
            lambda x=points: [
                KMeans(k, n_init=10, random_state=0).fit(x).inertia_ for k in range(1, 11)
            ],
            1,
        )
        times = {
            "ours, CPU s": ours.cpu,
            "scikit-learn, CPU s": theirs.cpu,
            "times faster": theirs.cpu / ours.cpu,
        }
        worst = (found.elbow["inertia"].to_numpy() / best).max()
        rows.append({"market": name, **times, "our worst inertia": f"{worst - 1:+.2%}"})
    table("Segments", rows)
