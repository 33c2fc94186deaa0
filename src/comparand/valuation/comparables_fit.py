"""Learning what makes sales comparable: the attributes, the covariance and the search for them."""

import numpy as np

from comparand import progress
from comparand.arrays import Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.valuation.comparables import Comparables, Match
from comparand.valuation.encoding import Encoded
from comparand.valuation.kernel_fit import BATCH, Learner
from comparand.valuation.likeness import DOUBT, TIME, WORTH, Likeness, Points
from comparand.valuation.search import Search, Space

MOST_ATTRIBUTES = 20
SEARCHED_ATTRIBUTES = 7
FEWEST_STEPS, MOST_PASSES = 210, 3
MANY_LEVELS = 50
WALK = 300
"""One standard deviation in the attributes counts as much as a walk past this many sales."""
UNUSUAL = 4.0
"""Standard deviations from its neighbours, beyond which a price loses weight."""
CHUNK = 2048


def fit_comparables(
    sales: Encoded,
    worth: Floats,
    residuals: Floats,
    importance: Floats,
    parcels: Ints,
    extent: float,
    steps: int,
    random: np.random.Generator,
) -> tuple[Comparables, Points, Match]:
    """Also returns the sales as points, and each one's match among the others."""
    likeness, relevance = _choose_attributes(sales, worth, importance, extent)
    points = likeness.points(sales, worth, parcels)
    trimmed = np.clip(residuals, *np.quantile(residuals, [0.01, 0.99]))
    variance = 0.3 * max(float(trimmed.var()), 1e-4)
    learner = Learner.begin(points, relevance, len(likeness.numbers), extent, variance)
    search = Search.build(points.channels, *_spaces(sales, likeness, relevance, extent))
    neighbours = _find(search, points.channels)
    progress.report("Learning the comparables", 0.3)
    # More passes over a small market would only fit its noise.
    steps = min(steps, max(FEWEST_STEPS, MOST_PASSES * len(sales) // BATCH))
    rows = random.permutation(len(sales))[: steps * BATCH]
    excess = _excess_variance(residuals, neighbours, variance / 30)
    learner.learn(points, residuals, excess, rows, neighbours[rows], steps)
    progress.report("Weighing the comparables", 0.7)

    kernel = learner.kernel()
    comparables = Comparables(likeness, kernel, search, kernel.noise(points.traits) + excess)
    match = Match(neighbours, np.empty(neighbours.shape, np.float32), np.empty_like(excess))

    def weigh(part: slice) -> None:
        found = comparables.weigh(points[part], neighbours[part])
        match.weights[part], match.variances[part] = found.weights, found.variances

    in_parallel(weigh, blocks(len(sales), CHUNK))
    return comparables, points, match


def _choose_attributes(
    sales: Encoded, worth: Floats, importance: Floats, extent: float
) -> tuple[Likeness, Floats]:
    count = sales.numbers.shape[1]
    importance = importance.copy()
    # The additive model sees little of a category such as the building, yet it may matter most.
    many = count + np.flatnonzero(sales.codes.max(axis=0) >= MANY_LEVELS)
    importance[many] = np.maximum(importance[many], importance.max(initial=0) / 3)
    chosen = np.sort(np.argsort(-importance, kind="stable")[:MOST_ATTRIBUTES])
    likeness = Likeness(
        chosen[chosen < count],
        chosen[chosen >= count] - count,
        float(worth.mean()),
        float(worth.std()) or 1.0,
        float(sales.years.max()),
        extent,
    )
    return likeness, np.r_[importance.max(initial=0), importance[chosen]] ** 0.6 + 1e-3


def _spaces(
    sales: Encoded, likeness: Likeness, relevance: Floats, extent: float
) -> tuple[Space, Space]:
    """Where to look for the nearest sales, and for the most alike."""
    shares = relevance[: 1 + len(likeness.numbers)]
    ranked = np.argsort(-shares, kind="stable")
    chosen = np.sort(ranked[:SEARCHED_ATTRIBUTES])
    # The last one chosen counts for little, so that it hardly matters which one just missed.
    missed = shares[ranked[SEARCHED_ATTRIBUTES:]].max(initial=0)
    shares = np.sqrt(shares[chosen] ** 2 - missed**2 + 1e-9)
    walk = extent * min(np.sqrt(WALK / len(sales)), 1)
    places, near, alike = [0, 1], [1.0, 1.0], [1 / walk, 1 / walk]
    if sales.position_error.any():
        # Homes that only stand in for their street or district must not crowd out real neighbours.
        places, near, alike = [*places, DOUBT], [*near, 1.0], [*alike, 0.0]
    pace = 0.5 / max(float(sales.years.std()), 0.5) ** 0.5
    scales = [*alike, pace, *shares / np.linalg.norm(shares)]
    # Among the nearest, date and worth only break ties, as between flats in one building.
    return (
        Space(np.array([*places, TIME, WORTH]), np.array([*near, 0.02, 0.01], np.float32)),
        Space(np.r_[places, TIME, WORTH + chosen], np.array(scales, np.float32)),
    )


def _find(search: Search, homes: Floats) -> Ints:
    search.find(homes[:1])  # Lays out the trees once, before the threads need them.
    return np.vstack(in_parallel(lambda part: search.find(homes[part]), blocks(len(homes), CHUNK)))


def _excess_variance(residuals: Floats, neighbours: Ints, floor: float) -> Floats:
    """The extra noise of each price, which is slight until it is far from its neighbours'.

    It is judged against their trimmed mean and spread, which no one neighbour can sway. Otherwise a
    sale's own price would decide which of its comparables count.
    """

    def excess(part: slice) -> Floats:
        around = residuals[neighbours[part]]
        around.sort(axis=1)
        low, middle, high = (
            ranks.mean(axis=1) for ranks in np.array_split(around[:, 3:-3], 3, axis=1)
        )
        variance = ((high - low) / 1.7) ** 2 + floor
        surprise = (residuals[part] - middle) ** 2 / (UNUSUAL**2 * variance)
        return np.asarray(np.minimum(variance * surprise**3, 100), np.float32)

    return np.concatenate(in_parallel(excess, blocks(len(residuals), 8 * CHUNK)))
