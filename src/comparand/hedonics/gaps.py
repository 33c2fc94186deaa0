"""Fitting through gaps by EM."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats, Ints
from comparand.errors import LimitError
from comparand.hedonics.terms import UNKNOWN, Encodings, Values
from comparand.messages import option
from comparand.stats import em
from comparand.stats.design import Design
from comparand.stats.em_errors import Information, slopes_over_correlations
from comparand.stats.estimates import Errors, Estimates
from comparand.stats.least_squares import CrossProducts
from comparand.text import listing

MOST_COMBINATIONS = 200
"""Of unknown categories, in one row."""
MOST_CELLS = 250_000_000
MOST_PARAMETERS = 8000


class GapsError(LimitError):
    """EM cannot fit this formula, though it might one with fewer gaps."""


@dataclass(frozen=True)
class Frame:
    """How the design's columns are ordered and scaled for EM, the response last."""

    order: Ints
    scales: Floats
    numbers: int
    categories: tuple[slice, ...]

    def rows(self, design: Design, holes: list[Flags]) -> Floats:
        """`holes` marks each block's unknown rows."""
        rows = np.column_stack([design.rows(slice(None)), design.response])
        for span, hole in zip(design.spans, holes, strict=True):
            rows[hole, span] = np.nan
        return np.asarray(rows.take(self.order, axis=1) / self.scales)

    def data(self, rows: Floats) -> em.Incomplete:
        combinations = np.ones(len(rows))
        for span in self.categories:
            combinations[np.isnan(rows[:, span.start])] *= span.stop - span.start + 1
        if (
            combinations.max() > MOST_COMBINATIONS
            or combinations.sum() * rows.shape[1] > MOST_CELLS
        ):
            raise LimitError(
                f"A row's unknown categories have {combinations.max():,.0f} combinations, and the "
                f"limit is {MOST_COMBINATIONS}. Use {option('missing', 'auto')}, "
                "which makes a blank a level."
            )
        return em.Incomplete.of(rows, self.numbers, self.categories)


@dataclass(frozen=True)
class Filling:
    """What EM found beside the coefficients."""

    frame: Frame
    chain: em.Chain
    path: list[float]
    """The log-likelihood of the scaled data after each cycle of three steps."""
    information_lost: Floats
    completed: Floats
    """The design, with each gap's expected value given the rest of its row and its price."""
    assumptions: list[str]
    sensitivity: pl.DataFrame | None

    def predict(self, design: Design, holes: list[Flags]) -> tuple[Floats, Floats]:
        """The expected design, and the variance that the gaps add, given what else is known."""
        rows = self.frame.rows(design, holes)
        rows[:, -1] = np.nan
        data = self.frame.data(rows)
        posterior = em.expect(data, self.chain)
        possible = posterior.completed(data)
        weights = np.ones(len(possible)) if posterior.weights is None else posterior.weights
        own = (
            np.repeat(posterior.spreads[:, -1, -1], np.diff(data.edges)) - self.chain.variances[-1]
        )
        expected = _expected(self.frame, data, posterior)
        squares = np.bincount(data.owners, weights * (possible[:, -1] ** 2 + own))
        variance = squares * self.frame.scales[-1] ** 2 - expected[:, -1] ** 2
        return expected[:, :-1], np.maximum(variance, 0)


def holes_of(encodings: Encodings, design: Design, values: Values) -> list[Flags]:
    holes = []
    for term, block in zip(encodings.terms, design.blocks, strict=True):
        hole = np.zeros(len(values), bool) if block.scale is None else np.isnan(block.scale)
        for factor, levels in term.levels.items():
            hole |= values.codes(factor, levels) == UNKNOWN
        holes.append(hole)
    return holes


def _expected(frame: Frame, data: em.Incomplete, posterior: em.Posterior) -> Floats:
    possible = posterior.completed(data) * frame.scales
    rows = np.zeros((data.owners.max() + 1, len(frame.order)))
    if posterior.weights is None:
        rows[data.owners] = possible
    else:
        np.add.at(rows, data.owners, possible * posterior.weights[:, None])
    return rows.take(np.argsort(frame.order), axis=1)


def _frame(design: Design, holes: list[Flags]) -> Frame:
    sizes = [int(hole.sum()) for hole in holes]
    # The complete columns, then the categories, then the numbers from the best known down.
    stages = [
        0 if not size else 1 if block.table is not None else 2
        for size, block in zip(sizes, design.blocks, strict=True)
    ]
    ranked = sorted(range(len(holes)), key=lambda k: (stages[k], sizes[k]))
    order = np.r_[*(design.spans[k] for k in ranked), design.width]
    edges = np.cumsum([0, *(design.blocks[k].width for k in ranked)]).tolist()
    categories = tuple(slice(*edges[i : i + 2]) for i, k in enumerate(ranked) if stages[k] == 1)
    scales = np.ones(design.width + 1)
    for block, span in zip(design.blocks, design.spans, strict=True):
        if block.scale is not None:
            scales[span] = np.sqrt(np.nanmean(block.scale**2)) or 1
    scales[-1] = design.response.std() or 1
    return Frame(order, scales[order], stages.count(2) + 1, categories)


def fit_em(
    design: Design,
    holes: list[Flags],
    names: list[str],
    errors: Errors | None,
    clusters: Ints | None,
    sigma: float | None,
) -> tuple[Estimates, Filling]:
    frame, count = _frame(design, holes), len(design.response)
    unknowns = frame.numbers + sum(span.stop - span.start for span in frame.categories)
    if unknowns * design.width > MOST_PARAMETERS:
        raise GapsError(
            f"Too many columns have gaps for EM. Use a shorter formula, or {option('missing', 'drop')}."
        )
    data = frame.data(frame.rows(design, holes))
    ordered = [names[column] for column in frame.order[:-1]]
    try:
        chain, posterior, path = em.fit_chain(data, sigma and (sigma / frame.scales[-1]) ** 2)
        information = errors and Information(data, chain, posterior, sigma is not None)
    except (em.NotConvergedError, np.linalg.LinAlgError) as error:
        gappy = listing(ordered[min([data.first_number, *(s.start for s in frame.categories)]) :])
        raise GapsError(
            f"EM did not converge: {error}. Leave out the emptiest of {gappy}, "
            f"or use {option('missing', 'drop')}."
        ) from None
    covariance, lost = np.full((design.width,) * 2, np.nan), np.full(design.width, np.nan)
    if information:
        covariance = information.classical()
        lost = 1 - np.diag(information.complete_covariance) / np.diag(covariance)
    if information and errors != "classical":
        covariance = information.hc3() if clusters is None else information.clustered(clusters)

    back, units = np.argsort(frame.order[:-1]), frame.scales[-1] / frame.scales[:-1]
    coefficients = (-chain.equations[-1, :-1] * units)[back]
    moments = posterior.moments() * np.outer(frame.scales, frame.scales)
    products = CrossProducts(moments[np.ix_(back, back)], moments[back, -1], moments[-1, -1])
    rss = float(products.yy - coefficients @ products.xy)
    completed = _expected(frame, data, posterior)[:, :-1]
    estimates = Estimates(
        coefficients,
        (covariance * np.outer(units, units))[np.ix_(back, back)],
        products,
        rss,
        design.width,
        _price_likelihood(frame, data, chain, posterior),
        count - design.width if clusters is None else int(clusters.max()),
        design.response - completed @ coefficients,
    )
    assumptions, sensitivity = _never_together(data, moments, ordered)
    return estimates, Filling(
        frame, chain, path, np.clip(lost, 0, 1)[back], completed, assumptions, sensitivity
    )


def _price_likelihood(
    frame: Frame, data: em.Incomplete, chain: em.Chain, posterior: em.Posterior
) -> float:
    """Of the response given the observed attributes, which is comparable with least squares'."""
    patterns = data.patterns.copy()
    patterns[:, -1] = True
    rows = np.column_stack([data.rows[:, :-1], np.zeros(len(data.rows))])
    without = em.Incomplete(rows, data.owners, patterns, data.edges, data.categories)
    scaled = posterior.likelihood - em.expect(without, chain).likelihood
    return float(scaled - posterior.counts.sum() * np.log(frame.scales[-1]))


def _never_together(
    data: em.Incomplete, moments: Floats, names: list[str]
) -> tuple[list[str], pl.DataFrame | None]:
    seen = (~data.patterns).astype(int)
    assumptions, rows = [], []
    for pair in np.argwhere(np.triu(seen.T @ seen == 0)) + data.first_number:
        correlations, slopes = slopes_over_correlations(moments, *pair)
        first, second = (names[column] for column in pair)
        assumptions.append(
            f"{first} and {second} are never seen together, so the data cannot tell their "
            "coefficients apart. They are assumed to be conditionally independent, given the other "
            "attributes; the sensitivity table shows what other correlations would give."
        )
        for place in (
            np.unique(np.linspace(0, len(slopes) - 1, 5).round().astype(int)) if len(slopes) else ()
        ):
            rows += [
                (f"{first} and {second}", correlations[place], names[c], slopes[place, c])
                for c in pair
            ]
    table = (
        pl.DataFrame(rows, ["pair", "correlation", "term", "estimate"], orient="row")
        if rows
        else None
    )
    return assumptions, table
