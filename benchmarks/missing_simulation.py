"""The simulation of EM against dropping rows and filling in means.

Run it with `python -m benchmarks.missing_simulation [REPLICATES]`.
"""

import multiprocessing
import os
import sys

import numpy as np
from scipy import special

from benchmarks.measure import table
from comparand.hedonics.gaps import fit_em
from comparand.stats.design import Block, Design
from comparand.stats.ols import fit_ols

ROWS, SIGMA, SLOPE = 300, 1.0, 1.0


def replicate(case, share, sigma, random):
    """Each method's estimate of the first incomplete attribute's slope, and its standard error."""
    z = random.normal(size=ROWS)
    first, second = 0.5 * z + random.normal(size=(2, ROWS))
    if case == "a category":
        first = 1.0 * (random.random(ROWS) < special.expit(z))
    y = z + SLOPE * first + 0.5 * second + SIGMA * random.normal(size=ROWS)
    draw = random.random(ROWS)
    holes = [draw < 0, draw < 0, draw < share, (draw >= 1 - share) & (case == "two, alternately")]
    columns = [np.ones(ROWS), z, first, second]

    def least_squares(columns, rows):
        design = Design(tuple(Block(column[rows]) for column in columns), y[rows])
        return fit_ols(design, "classical") if rows.sum() > 10 else None

    blocks = [
        Block(np.where(hole, np.nan, column)) for column, hole in zip(columns, holes, strict=True)
    ]
    if case == "a category":
        blocks[2] = Block(index=first.astype(int), table=np.eye(2)[:, 1:])
    means = [
        np.where(hole, column[~hole].mean(), column)
        for column, hole in zip(columns, holes, strict=True)
    ]
    fits = [
        fit_em(Design(tuple(blocks), y), holes, list("1zab"), "classical", None, sigma)[0],
        least_squares(columns, ~np.any(holes, axis=0)),
        least_squares(means, draw >= 0),
    ]
    return [
        (fit.coefficients[2], fit.covariance[2, 2] ** 0.5) if fit else (np.nan,) * 2 for fit in fits
    ]


def cell(case, share, sigma, replicates):
    random = np.random.default_rng(0)
    found = np.array([replicate(case, share, sigma, random) for _ in range(replicates)])
    misses, errors = found[..., 0] - SLOPE, found[..., 1]
    row = {"missing": case, "share": f"{share:.0%}", "σ": "known" if sigma else "unknown"}
    for method, miss, error in zip(
        ("EM", "dropping rows", "means"), misses.T, errors.T, strict=True
    ):
        figures = f"{miss.mean():+.3f} / {np.mean(miss**2) ** 0.5:.3f} / {np.mean(abs(miss) < 1.96 * error):.1%}"
        row[method] = "no row is left" if np.isnan(miss).any() else figures
    return row


if __name__ == "__main__":
    replicates = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    cells = [
        (case, share, sigma, replicates)
        for case in ("one", "two, alternately", "a category")
        for sigma in ((None,) if case == "a category" else (None, SIGMA))
        for share in (0.1, 0.3, 0.5)
    ]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool() as pool:
        table(
            "Bias / root mean squared error / coverage of 95% intervals",
            pool.starmap(cell, cells, 1),
        )
