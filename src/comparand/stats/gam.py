"""Additive models. The search for the smoothing parameters never touches the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy import optimize, special
from scipy.linalg import lapack

from comparand.arrays import Floats
from comparand.stats.design import Design
from comparand.stats.estimates import Estimates, normal_likelihood
from comparand.stats.least_squares import CrossProducts

Criterion = Literal["gcv", "reml"]


@dataclass(frozen=True)
class Smoothing:
    score: float
    """GCV, or minus the restricted log-likelihood up to a constant of the basis."""
    freedom: Floats
    """Effective degrees of freedom per column."""
    group_freedom: float
    group_penalty: float


@dataclass(frozen=True)
class _Trial:
    coefficients: Floats
    root: Floats
    """Its transpose times itself is the inverse of the penalised cross-products."""
    rss: float
    freedom: Floats
    group_freedom: float
    reml: float
    products: CrossProducts


def fit_gam(
    design: Design, penalised: Sequence[slice], random_groups: bool, criterion: Criterion
) -> tuple[Estimates, Smoothing]:
    """Each span of `penalised` columns has a ridge penalty of its own, as have random groups."""
    groups, count = design.group_totals, len(design.response)
    sizes = np.diag(design.products.xx)
    owner = np.full(design.width, -1)
    for place, span in enumerate(penalised):
        owner[span] = place
    # Each log penalty is measured from its columns' typical size, which makes zero a fair start.
    units = [np.exp(np.log(sizes[span] + 1e-12).mean()) for span in penalised]
    if groups is not None and random_groups:
        units.append(groups.weights.mean())
    free = int((owner < 0).sum()) + (0 if groups is None or random_groups else len(groups.weights))

    @lru_cache(maxsize=2)
    def reduced(penalty: float) -> tuple[CrossProducts, CrossProducts | None]:
        if groups is None:
            return design.products, None
        again = CrossProducts.of(groups.x, groups.y, penalty / (groups.weights + penalty) ** 2)
        return design.products - groups.between(penalty), again

    def trial(logs: Floats) -> _Trial:
        strengths = np.r_[np.exp(logs) * units, 0]
        penalties, own = strengths[owner], strengths[-2] if random_groups else 0.0
        products, again = reduced(own)
        factor, failed = lapack.dpotrf(products.xx + np.diag(penalties), lower=True)
        if failed:
            raise np.linalg.LinAlgError("the penalised cross-products are singular")
        root = lapack.dtrtri(factor, lower=True)[0]
        coefficients = root.T @ (root @ products.xy)
        deviance = max(products.yy - coefficients @ products.xy, 1e-14 * products.yy)
        rss = deviance - penalties @ coefficients**2
        freedom, group_freedom = 1 - penalties * np.einsum("ij,ij->j", root, root), 0.0
        volume = 2 * np.log(np.diag(factor)).sum() - np.log(penalties[owner >= 0]).sum()
        if groups is not None and again is not None:
            rss -= again.yy - coefficients @ (2 * again.xy - again.xx @ coefficients)
            group_freedom = (groups.weights / (groups.weights + own)).sum() - np.sum(
                root @ again.xx * root
            )
            volume += np.log((groups.weights + own) / (own or 1)).sum()
        reml = ((count - free) * (np.log(2 * np.pi * deviance / (count - free)) + 1) + volume) / 2
        return _Trial(
            coefficients,
            root,
            max(rss, 1e-14 * products.yy),
            freedom,
            group_freedom,
            reml,
            products,
        )

    def gcv(found: _Trial) -> float:
        spare = count - float(found.freedom.sum()) - found.group_freedom
        return float(count * found.rss / max(spare, 1e-3) ** 2)

    def loss(logs: Floats) -> float:
        found = trial(logs)
        return found.reml if criterion == "reml" else count / 2 * float(np.log(gcv(found)))

    logs = _minimise(loss, len(units)) if units else np.zeros(0)
    best = trial(logs)
    own = float(np.exp(logs[-1]) * units[-1]) if random_groups else 0.0
    residuals, effects = design.response - design.times(best.coefficients), None
    if groups is not None:
        effects = groups.effects(best.coefficients, own)
        residuals -= effects[design.groups]
    parameters = float(best.freedom.sum() + best.group_freedom)
    estimates = Estimates(
        best.coefficients,
        best.root.T @ best.root * best.rss / (count - parameters),
        best.products,
        best.rss,
        parameters,
        normal_likelihood(best.rss, count, design.weights),
        count - parameters,
        residuals,
        group_effects=effects,
    )
    score = best.reml if criterion == "reml" else gcv(best)
    return estimates, Smoothing(score, best.freedom, float(best.group_freedom), own)


def _minimise(loss: Callable[[Floats], float], count: int) -> Floats:
    """The loss is flat far out, where one long step would strand the search; so the box moves."""
    logs: Floats = min((np.full(count, start) for start in (-6.0, -3.0, 0.0, 3.0)), key=loss)
    options = {"eps": 1e-5, "ftol": 1e-12, "gtol": 2e-3, "maxiter": 40, "maxls": 8}
    for _ in range(5):
        before, box = logs, optimize.Bounds(logs - 3, logs + 3)
        logs = optimize.minimize(loss, logs, bounds=box, options=options).x
        if np.abs(logs - before).max() < 2.99:
            break
    return logs


def smooth_test(estimates: Estimates, span: slice, freedom: float) -> tuple[float, float]:
    """The F statistic and p-value that a smooth is zero, on its best-determined shapes (Wood, 2013)."""
    roots, axes = np.linalg.eigh(estimates.products.xx[span, span])
    scaled = (axes * np.sqrt(np.maximum(roots, 0))).T
    variances, shapes = np.linalg.eigh(scaled @ estimates.covariance[span, span] @ scaled.T)
    rank = int(np.clip(np.ceil(freedom - 0.05), 1, len(variances)))
    scores = shapes[:, -rank:].T @ scaled @ estimates.coefficients[span]
    statistic = float(np.mean(scores**2 / variances[-rank:]))
    return statistic, float(special.fdtrc(rank, estimates.freedom, statistic))
