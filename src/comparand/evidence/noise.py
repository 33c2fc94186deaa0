"""The noise in prices, and what it alone does to a ratio study."""

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.evidence.levels import FEWEST_PAIRS, repeat_sales_level, resales
from comparand.sales import DAYS_PER_YEAR
from comparand.stats import ratios

USUAL_NOISE = (0.05, 0.15)


def noise_in_resales(sales: pl.DataFrame) -> float | None:
    """From each sale's `id`, `date` and `price`. None if too few homes sold twice."""
    years = sales["date"].to_physical().to_numpy() / DAYS_PER_YEAR
    pairs = resales(sales["id"], years, sales["price"].to_numpy())
    if len(pairs) < 2 * FEWEST_PAIRS:
        return None
    return max(round(repeat_sales_level(pairs)[1], 3), 0.01)


def noise_baseline(values: Floats, noise: float) -> dict[str, float | None]:
    """What these values would score if they were perfect, and prices had this noise."""
    quantiles = np.quantile(np.sort(values), np.linspace(0, 1, 10_000), method="nearest")
    shocks = noise * np.random.default_rng(0).normal(size=len(quantiles))
    perfect = np.tile(quantiles, 2)
    return ratios.points(ratios.statistics(perfect, perfect * np.exp(np.r_[shocks, -shocks])))
