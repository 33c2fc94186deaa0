"""The statistics of an assessment ratio study, with 90% intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from comparand.arrays import Flags, Floats

Z = float(special.ndtri(0.95))
FEWEST, FEWEST_FOR_VEI = 5, 20
JACKKNIFE_GROUPS = 40
NAMES = ("median", "cod", "prd", "prb", "vei", "mki")


@dataclass(frozen=True)
class Statistic:
    value: float
    low: float
    high: float

    @classmethod
    def about(cls, value: float, reach: float) -> "Statistic":
        return cls(float(value), float(value - reach), float(value + reach))


def untrimmed(ratios: Floats) -> Flags:
    """The ratios within three interquartile ranges of the quartiles."""
    low, high = np.quantile(ratios, [0.25, 0.75])
    reach = 3 * (high - low) or np.inf
    return np.asarray((ratios >= low - reach) & (ratios <= high + reach))


def statistics(values: Floats, prices: Floats) -> dict[str, Statistic]:
    """Those that these sales can support, whatever their order."""
    if len(values) < FEWEST:
        return {}
    order = np.lexsort((values, prices))
    values, prices = values[order], prices[order]
    ratios = values / prices
    ordered, count = np.sort(ratios), len(ratios)
    median = float(np.median(ordered))
    rank = max(int((count + 1 - Z * np.sqrt(count)) / 2), 1)
    found = {
        "median": Statistic(median, ordered[rank - 1], ordered[-rank]),
        "cod": _cod(ordered, median),
    }
    prd = ratios.mean() * prices.sum() / values.sum()
    influence = ratios / ratios.mean() + prices / prices.mean() - values / values.mean()
    t = special.stdtrit(count - 2, 0.95)
    found["prd"] = Statistic.about(prd, t * prd * influence.std(ddof=1) / np.sqrt(count))
    if bias := price_related_bias(values, prices):
        found["prb"] = bias
        if count >= FEWEST_FOR_VEI:
            found["vei"] = _vei(ratios[np.argsort(prices + values / median, kind="stable")], median)
    if prices[1] < prices[-2]:
        found["mki"] = _mki(values, prices)
    return found


def points(found: dict[str, Statistic]) -> dict[str, float | None]:
    return {name: found[name].value if name in found else None for name in NAMES}


def price_related_bias(values: Floats, prices: Floats) -> Statistic | None:
    """The change in the ratio, over its median, as homes double in worth."""
    ratios, count = values / prices, len(values)
    median = np.median(ratios)
    x, y = np.log2(prices + values / median), (ratios - ratios.mean()) / median
    if count < FEWEST or np.ptp(x) == 0:
        return None
    x -= x.mean()
    slope = x @ y / (x @ x)
    error = np.sqrt(np.sum((y - slope * x) ** 2) / (count - 2) / (x @ x))
    return Statistic.about(slope, special.stdtrit(count - 2, 0.95) * error)


def _cod(ordered: Floats, median: float) -> Statistic:
    """With Bonett and Seier's interval."""
    count, spread = len(ordered), float(np.mean(np.abs(ordered - median)))
    if spread == 0:
        return Statistic(0, 0, 0)

    def log_ends(reach: float) -> tuple[float, float]:
        rank = max(round((count + 1) / 2 - reach), 1)
        return np.log(ordered[rank - 1]), np.log(ordered[-rank])

    skew = (ordered.mean() - median) / spread
    median_error = np.ptp(log_ends(np.sqrt(count))) / 4
    spread_error = np.sqrt((ordered.var(ddof=1) / spread**2 + skew**2 - 1) / count)
    joint = median_error**2 + spread_error**2 - 2 * skew * median_error / np.sqrt(count)
    z = Z * np.sqrt(max(joint, 0)) / (median_error + spread_error)
    low, high = log_ends(z * np.sqrt(count / 4))
    centre = np.log(100 * spread * count / (count - 1))
    ends = np.exp([centre - z * spread_error - high, centre + z * spread_error - low])
    return Statistic(100 * spread / median, *ends.tolist())


def _vei(ratios: Floats, median: float) -> Statistic:
    """`ratios` are in order of the value proxy."""
    count = len(ratios)
    groups = 2 if count <= 50 else 4 if count <= 500 else 10
    ends = ratios[: (count - 1) // groups + 1], ratios[(groups - 1) * (count - 1) // groups + 1 :]
    medians = [float(np.median(end)) for end in ends]
    errors = [
        m * np.sqrt(np.pi / 2 / len(e)) * np.log(e).std(ddof=1)
        for m, e in zip(medians, ends, strict=True)
    ]
    return Statistic.about(
        100 * (medians[1] - medians[0]) / median, 100 * Z * np.hypot(errors[0], errors[1]) / median
    )


def _mki(values: Floats, prices: Floats) -> Statistic:
    """Both are in order of price. The interval is a jackknife's."""
    ties = np.cumsum(np.r_[0, np.diff(prices) > 0])

    def index(kept: Floats) -> float:
        sizes, *totals = (np.bincount(ties, kept * x) for x in (1, values, prices))
        # Centred mid-ranks, which is the same as averaging the values within tied prices.
        ranks = np.cumsum(sizes) - (sizes + sizes.sum()) / 2
        of_values, of_prices = (ranks @ total / total.sum() for total in totals)
        return float(of_values / of_prices)

    count = min(len(prices), JACKKNIFE_GROUPS)
    groups = np.random.default_rng(0).permutation(len(prices)) % count
    without = np.array([index(1.0 * (groups != group)) for group in range(count)])
    reach = special.stdtrit(count - 1, 0.95) * np.sqrt(count - 1) * without.std()
    return Statistic.about(index(np.ones(len(prices))), reach)


def chasing(ratios: Floats) -> tuple[float, float, float]:
    """The share of ratios within 2% of the median, the share expected, and the p-value of the excess.

    The expectation comes from the ratios 2 to 8% away, on a Laplace curve, which is peaked already.
    """
    gaps = np.abs(np.log(ratios / np.median(ratios)))
    near, around = int((gaps <= 0.02).sum()), int(((gaps > 0.02) & (gaps <= 0.08)).sum())
    if near == len(gaps):
        return 1.0, 0.0, 0.5 ** len(gaps)
    scale = max(float(np.median(gaps[gaps > 0.02] - 0.02)) / np.log(2), 1e-3)
    share = np.expm1(-0.02 / scale) / np.expm1(-0.08 / scale)
    expected = min(around * share / (1 - share + 1e-12), len(gaps)) / len(gaps)
    return (
        near / len(gaps),
        float(expected),
        float(special.bdtrc(near - 1, near + around, share)) if near else 1.0,
    )
