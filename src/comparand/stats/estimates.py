"""What every way of fitting a regression returns."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.stats.least_squares import CrossProducts

Errors = Literal["hc3", "classical", "cluster"]


@dataclass(frozen=True)
class Estimates:
    coefficients: Floats
    covariance: Floats
    products: CrossProducts
    """Within the absorbed groups, if there are any."""
    rss: float
    parameters: float
    """The effective number of coefficients, the absorbed ones included."""
    log_likelihood: float
    freedom: float
    """For t and F tests."""
    residuals: Floats
    leverage: Floats | None = None
    group_effects: Floats | None = None


def normal_likelihood(rss: float, count: int, weights: Floats | None) -> float:
    spread = 0.0 if weights is None else float(np.log(weights).sum())
    return float(spread - count * (np.log(2 * np.pi * max(rss, 1e-300) / count) + 1)) / 2


def cluster_factor(clusters: Ints, parameters: float) -> float:
    """The small-sample correction that Stata and R's sandwich use."""
    groups, count = int(clusters.max()) + 1, len(clusters)
    return groups / (groups - 1) * (count - 1) / (count - parameters)
