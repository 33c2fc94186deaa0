"""Measuring how the attributes' effects go together."""

import numpy as np

from comparand.arrays import Floats
from comparand.stats.linear_spline import basis
from comparand.stats.trend import months_of
from comparand.valuation.additive.effects import Additive
from comparand.valuation.additive.fitting import cells_of
from comparand.valuation.additive.unknowns import Unknowns, groups_of, terms
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.encoding import Encoded

MOST_SALES = 50_000
RIDGE = 0.01
"""As a share of each term's variance over the whole market. By trial."""


def fit_unknowns(additive: Additive, sales: Encoded, usual_variance: float) -> Unknowns:
    cells = cells_of(sales)
    rows = np.flatnonzero(cells % (1 + len(sales) // MOST_SALES) == 0)
    cells = np.unique(cells[rows], return_inverse=True)[1]
    found = terms(additive, sales[rows].in_fold(ALL_FOLDS))
    means, ridge = found.mean(axis=0), found.var(axis=0) * (RIDGE + 3 / len(rows)) + 1e-12
    for term in found.T:
        term -= (np.bincount(cells, term) / np.bincount(cells))[cells]
    years, groups = sales.years[rows], groups_of(sales)[rows]
    knots = months_of(years)
    paths = np.zeros((2, len(knots), len(means)))
    for group in np.unique(groups):
        paths[group] = _paths(found[groups == group], years[groups == group], knots)
    return Unknowns(knots, means + paths, found.T @ found / len(rows), ridge, usual_variance)


def _paths(terms: Floats, years: Floats, knots: Floats) -> Floats:
    """Each term's mean at the knots: (knot, term), from `terms` as (sale, term).

    Each path is the posterior mean of a random walk (the local level model). Its steps' variance is
    that of the changes in the monthly means, less their noise. So it is flat where the mix is steady.
    """
    design = basis(knots, years)
    counts = design.sum(axis=0) + 1e-9
    monthly, noise = design.T @ terms / counts[:, None], terms.var(axis=0) + 1e-12
    precisions = 1 / (1 / counts[1:] + 1 / counts[:-1])
    # A sale is shared between two knots, which halves the noise in their difference.
    excess = precisions @ np.diff(monthly, axis=0) ** 2 / noise - len(precisions) / 2
    signal = np.maximum(excess, 0) / (precisions @ np.diff(knots))
    steps = np.diff(np.eye(len(knots)), axis=0) / np.sqrt(np.diff(knots))[:, None]
    roughness, sums = steps.T @ steps, counts[:, None] * monthly
    paths = [
        np.linalg.solve(np.diag(counts + 1e-3) + roughness / (ratio + 1e-7), its)
        for ratio, its in zip(signal, sums.T, strict=True)
    ]
    return np.reshape(paths, (-1, len(knots))).T
