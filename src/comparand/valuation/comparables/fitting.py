"""Learning what makes sales comparable: the attributes, the covariance and the search for them."""

import numpy as np

from comparand import progress
from comparand.arrays import Flags, Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.valuation.additive.effects import Additive
from comparand.valuation.additive.fitting import SMALL_MARKET, fit_additive
from comparand.valuation.additive.text_fitting import fit_texts
from comparand.valuation.additive.texts import with_text_effects
from comparand.valuation.additive.unknown_fitting import fit_unknowns
from comparand.valuation.comparables.features import (
    ATTRIBUTES,
    POSITION_ERROR,
    PREDICTOR,
    TIME,
    KernelFeatures,
)
from comparand.valuation.comparables.kernel_fitting import BATCH, Learner
from comparand.valuation.comparables.regression_kriging import RegressionKriging
from comparand.valuation.comparables.search import Search, Space
from comparand.valuation.comparables.weights import Comparables
from comparand.valuation.folds import ALL_FOLDS, FOLDS
from comparand.valuation.inputs.encoding import Encoded
from comparand.valuation.inputs.tokens import Tokens

# By trial.
MOST_ATTRIBUTES = 20
SEARCHED_ATTRIBUTES = 7
FEWEST_STEPS, MOST_STEPS = 150, 400
MANY_LEVELS = 50
WALK = 300
"""One standard deviation in the attributes counts as much as a walk past this many sales."""
UNUSUAL = 4.0
"""Standard deviations from its neighbours, beyond which a price loses weight."""
CHUNK = 2048


def fit_regression_kriging(
    sales: Encoded,
    log_prices: Floats,
    extent: float,
    random: np.random.Generator,
    tokens: dict[str, Tokens],
) -> tuple[RegressionKriging, Ints, Flags]:
    """Also returns each sale's neighbours among the others, and whether its price lost weight."""
    progress.report("Fitting the additive model", 0)
    texts = fit_texts(sales, tokens, log_prices)
    if texts and len(sales) < SMALL_MARKET:
        # Few sales give noisy curves, which are better once the texts have taken their share.
        texts = fit_texts(with_text_effects(sales, texts, tokens), tokens, log_prices)
    sales = with_text_effects(sales, texts, tokens)
    additive = fit_additive(sales, log_prices)

    def residuals_in(fold: int) -> Floats:
        homes = sales.in_fold(fold)
        explained = additive.linear_predictor(homes) + additive.price_level(homes)
        return (log_prices - explained).astype(np.float32)

    residuals = np.array(in_parallel(residuals_in, range(FOLDS + 1)))
    deflated = (log_prices - additive.price_level(sales.in_fold(ALL_FOLDS))).astype(np.float32)
    comparables, neighbours, discounted = _fit_comparables(
        sales,
        additive,
        residuals[ALL_FOLDS],
        extent,
        random,
    )
    few = slice(None, None, 1 + len(sales) // 1000)
    points = comparables.features.points(sales[few], additive.linear_predictor(sales[few]))
    usual = float(np.median(comparables.weigh(points, neighbours[few]).variances))
    unknowns = fit_unknowns(additive, sales, usual)
    kriging = RegressionKriging(
        sales,
        additive,
        texts,
        comparables,
        unknowns,
        residuals,
        deflated,
        log_prices.astype(np.float32),
    )
    return kriging, neighbours, discounted


def _fit_comparables(
    sales: Encoded,
    additive: Additive,
    residuals: Floats,
    extent: float,
    random: np.random.Generator,
) -> tuple[Comparables, Ints, Flags]:
    """Also returns each sale's neighbours among the others, and whether its price lost weight."""
    # As comparables the sales take the mean of the folds, which hardly depends on the seed.
    linear_predictor = additive.linear_predictor(sales.in_fold(ALL_FOLDS))
    features, relevance = _choose_attributes(sales, linear_predictor, additive.importance, extent)
    points = features.points(sales, linear_predictor)
    trimmed = np.clip(residuals, *np.quantile(residuals, [0.01, 0.99]))
    variance = 0.3 * max(float(trimmed.var()), 1e-4)
    groups = _finest_categories(sales, features)
    learner = Learner.begin(points, relevance, len(features.numbers), extent, variance, groups)
    search = Search.build(points.features, *_spaces(sales, features, relevance, extent))
    neighbours = _find(search, features.points(sales, additive.linear_predictor(sales)).features)
    progress.report("Learning the comparables", 0.3)
    steps = int(np.clip(len(sales) // BATCH, FEWEST_STEPS, MOST_STEPS))
    rows = random.permutation(len(sales))[: steps * BATCH]
    excess = _excess_variance(residuals, neighbours, variance / 30)
    # Each sale's neighbours are seen as its own fold sees them, or its price would be among theirs.
    members, of_texts = np.column_stack([neighbours[rows], rows]), sales.of_texts
    targets = residuals[members] - of_texts[members, sales.folds[rows, None]]
    learner.learn(points, excess, members, targets.astype(np.float32), steps)

    kernel = learner.kernel()
    noise = kernel.noise(points.covariates)
    comparables = Comparables(features, kernel, search, noise + excess)
    return comparables, neighbours, comparables.noise > 2 * noise


def _choose_attributes(
    sales: Encoded, linear_predictor: Floats, importance: Floats, extent: float
) -> tuple[KernelFeatures, Floats]:
    count = sales.numbers.shape[1]
    importance = importance.copy()
    # The additive model sees little of a category such as the building, yet it may matter most.
    many = count + np.flatnonzero(sales.codes.max(axis=0) >= MANY_LEVELS)
    importance[many] = np.maximum(importance[many], importance.max(initial=0) / 3)
    chosen = np.sort(np.argsort(-importance, kind="stable")[:MOST_ATTRIBUTES])
    features = KernelFeatures(
        chosen[chosen < count],
        chosen[chosen >= count] - count,
        float(linear_predictor.mean()),
        float(linear_predictor.std()) or 1.0,
        float(sales.years.max()),
        extent,
    )
    return features, np.r_[importance.max(initial=0), importance[chosen]] ** 0.6 + 1e-3


def _finest_categories(sales: Encoded, features: KernelFeatures) -> Ints:
    """The two kernel features with the most levels, or none unless one has many."""
    levels = sales.codes[:, features.categories].max(axis=0)
    if not (levels >= MANY_LEVELS).any():
        return np.empty(0, np.intp)
    # A lone category serves twice, since the kernel takes its terms in pairs.
    return ATTRIBUTES + len(features.numbers) + np.resize(np.argsort(-levels, kind="stable"), 2)


def _spaces(
    sales: Encoded, features: KernelFeatures, relevance: Floats, extent: float
) -> tuple[Space, Space]:
    """Where to look for the nearest sales, and for the most alike."""
    shares = relevance[: 1 + len(features.numbers)]
    ranked = np.argsort(-shares, kind="stable")
    chosen = np.sort(ranked[:SEARCHED_ATTRIBUTES])
    # The last one chosen counts for little, so that it hardly matters which one just missed.
    missed = shares[ranked[SEARCHED_ATTRIBUTES:]].max(initial=0)
    shares = np.sqrt(shares[chosen] ** 2 - missed**2 + 1e-9)
    walk = extent * min(np.sqrt(WALK / len(sales)), 1)
    places, near, alike = [0, 1], [1.0, 1.0], [1 / walk, 1 / walk]
    if sales.position_error.any():
        # Homes that only stand in for their street or district must not crowd out real neighbours.
        places, near, alike = [*places, POSITION_ERROR], [*near, 1.0], [*alike, 0.0]
    per_year = 0.5 / max(float(sales.years.std()), 0.5) ** 0.5
    scales = [*alike, per_year, *shares / np.linalg.norm(shares)]
    # Among the nearest, date and linear predictor only break ties, as between flats in one building.
    return (
        Space(np.array([*places, TIME, PREDICTOR]), np.array([*near, 0.02, 0.01], np.float32)),
        Space(np.r_[places, TIME, PREDICTOR + chosen], np.array(scales, np.float32)),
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
