"""Ordinary and weighted least squares, with fixed effects and robust errors."""

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.stats.design import Design
from comparand.stats.estimates import Errors, Estimates, cluster_factor, normal_likelihood
from comparand.stats.least_squares import CrossProducts

CHUNK = 2048
EXACTLY_FITTED = 1 - 1e-8


def within_products(design: Design) -> CrossProducts:
    groups = design.group_totals
    return design.products if groups is None else design.products - groups.between(0)


def fit_ols(design: Design, errors: Errors, clusters: Ints | None = None) -> Estimates:
    groups, products, count = design.group_totals, within_products(design), len(design.response)
    root = products.inverse_root()
    coefficients = root @ (root.T @ products.xy)
    residuals = design.response - design.times(coefficients)
    weights = np.ones(count) if design.weights is None else design.weights
    effects = None
    if groups is not None:
        effects = groups.effects(coefficients, 0)
        residuals -= effects[design.groups]
    parameters = design.width + (0 if effects is None else len(effects))
    rss = float(weights @ residuals**2)
    variance, leverage = rss / (count - parameters), np.empty(count)
    means = None if groups is None else groups.x / groups.weights[:, None]

    def visit(stretch: slice) -> Floats:
        """Fill in the leverages, and return these rows' part of the sandwich's filling."""
        total = np.zeros((design.width if clusters is None else clusters.max() + 1, design.width))
        for part in blocks(stretch.stop, CHUNK, stretch.start):
            rows, weight, own = design.rows(part), weights[part], np.zeros(1)
            if groups is not None and means is not None and design.groups is not None:
                rows -= means[design.groups[part]]
                own = 1 / groups.weights[design.groups[part]]
            # In these axes the cross-products are the identity, which keeps every digit.
            rows = rows @ root
            leverage[part] = weight * (np.einsum("ij,ij->i", rows, rows) + own)
            if clusters is not None:
                np.add.at(total, clusters[part], rows * (weight * residuals[part])[:, None])
            elif errors == "hc3":
                # A row that is fitted exactly has no residual to speak for it, so the usual one does.
                free = leverage[part] < EXACTLY_FITTED
                size = weight * residuals[part] / np.where(free, 1 - leverage[part], 1)
                rows *= np.where(free, size, np.sqrt(weight * variance))[:, None]
                total += rows.T @ rows
        return total

    filling = np.sum(in_parallel(visit, blocks(count, max(8 * CHUNK, count // 8))), axis=0)
    freedom = count - parameters
    if clusters is not None:
        filling = filling.T @ filling * cluster_factor(clusters, parameters)
        freedom = int(clusters.max())
    elif errors == "classical":
        filling = variance * np.eye(design.width)
    likelihood = normal_likelihood(rss, count, design.weights)
    covariance = root @ filling @ root.T
    return Estimates(
        coefficients,
        covariance,
        products,
        rss,
        parameters,
        likelihood,
        freedom,
        residuals,
        leverage,
        effects,
    )
