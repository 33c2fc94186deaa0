"""Regression kriging: the additive model, plus the comparables' weighted residuals.

    estimate = price level + linear predictor + sum over comparables i of weight[i] * residual[i]

See Hengl, Heuvelink and Rossiter (2007). Each residual is first adjusted from its sale's texts to
the home's, where those are known. Where attributes are not known, the linear predictor takes
their expected effects, each residual gains its sale's surprise in them, and neither the search nor
the kernel compares them.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.schema import Stored
from comparand.valuation.additive.effects import Additive
from comparand.valuation.additive.texts import Text
from comparand.valuation.additive.unknowns import Unknowns
from comparand.valuation.comparables.features import ATTRIBUTES, PREDICTOR, Points
from comparand.valuation.comparables.weights import Comparables, Match
from comparand.valuation.folds import FOLDS
from comparand.valuation.inputs.encoding import Encoded

TIE_BREAK = 0.03
"""What an unknown attribute's estimate counts in the search: enough to settle ties."""


@dataclass(frozen=True)
class Kriged:
    logs: Floats
    """The estimate."""
    linear_predictor: Floats
    local: Floats
    """The weighted mean of the residuals."""
    residuals: Floats
    """(home, neighbour)."""
    ignorance: Floats
    """As in `unknowns.Regression`; zero for a complete home."""
    points: Points
    match: Match
    text_leads: Floats
    """(home, text): each text's effect, less the comparables' weighted mean of theirs."""


@dataclass(frozen=True)
class RegressionKriging:
    sales: Annotated[Encoded, Stored("sales")]
    additive: Annotated[Additive, Stored("additive")]
    texts: Annotated[tuple[Text, ...], Stored("texts")]
    comparables: Annotated[Comparables, Stored("comparables")]
    unknowns: Annotated[Unknowns, Stored("unknowns")]
    residuals: Annotated[Floats, Stored("residuals", "fold, sale")]
    """Of the additive model."""
    deflated: Annotated[Floats, Stored("deflated", "sale")]
    """Log prices less the price level."""
    log_prices: Annotated[Floats, Stored("log_prices", "sale")]

    def __post_init__(self) -> None:
        if {self.residuals.shape} != {
            (FOLDS + 1, len(x)) for x in (self.sales, self.comparables.noise)
        }:
            raise ValueError("the residuals do not fit the sales")

    def estimate(
        self, homes: Encoded, usable: Flags | None = None, neighbours: Ints | None = None
    ) -> Kriged:
        """From the `usable` sales. A fit passes the `neighbours` that it has already found."""
        additive, comparables = self.additive, self.comparables
        predictor, ignorance = additive.linear_predictor(homes), np.zeros(len(homes))
        is_partial = homes.unknown.any(axis=1)
        partial, complete = np.flatnonzero(is_partial), np.flatnonzero(~is_partial)
        if len(partial):
            regression = self.unknowns.regress(additive, homes[partial])
            predictor[partial] += regression.expected
            ignorance[partial] = regression.ignorance
        points = comparables.features.points(homes, predictor)
        hidden = np.zeros(points.features.shape, bool)
        compared = comparables.features.of_attributes(homes)
        hidden[:, ATTRIBUTES : ATTRIBUTES + len(compared)] = homes.unknown[:, compared]
        if neighbours is None:
            trust = np.where(hidden, TIE_BREAK, 1)
            trust[:, PREDICTOR] = np.exp(-2 * ignorance)
            neighbours = comparables.search.find(points.features, usable, trust)
        residuals = self.residuals[homes.folds[:, None], neighbours].astype(float)
        match = Match(
            neighbours, np.empty(neighbours.shape, np.float32), np.empty(len(homes), np.float32)
        )
        found = comparables.weigh(points[complete], neighbours[complete])
        match.weights[complete], match.variances[complete] = found.weights, found.variances
        if len(partial):
            near = neighbours[partial]
            surprises = self.unknowns.surprises(
                additive, self.sales, near, homes.folds[partial], regression.contrasts
            )
            residuals[partial] += surprises
            match.weights[partial], match.variances[partial] = self._weigh_partial(
                points[partial], near, hidden[partial], surprises, ignorance[partial]
            )
        masses = match.weights.sum(axis=1, dtype=float)
        leads = np.zeros((len(homes), len(self.texts)))
        if self.texts:
            lines = self.text_adjustments(homes, neighbours)
            leads = np.einsum("ij,ijk->ik", match.weights, lines) / masses[:, None]
            residuals += lines.sum(axis=2)
            doubt = np.isnan(homes.text_effects[:, :, 0]) @ [text.variance for text in self.texts]
            match.variances[:] += doubt + homes.novelty[np.arange(len(homes)), homes.folds]
            ignorance = np.log1p(np.expm1(ignorance) + doubt / self.unknowns.usual_variance)
        local = np.einsum("ij,ij->i", match.weights, residuals) / masses
        logs = additive.price_level(homes) + predictor + local
        return Kriged(logs, predictor, local, residuals, ignorance, points, match, leads)

    def text_adjustments(self, homes: Encoded, sales: Ints) -> Floats:
        """(home, sale, text), from each of a home's `sales` to it. None for a text that it lacks."""
        own = homes.text_effects[np.arange(len(homes)), :, homes.folds]
        theirs = np.nan_to_num(self.sales.text_effects[sales, :, homes.folds[:, None]])
        return np.nan_to_num(own[:, None] - theirs)

    def _weigh_partial(
        self, homes: Points, neighbours: Ints, hidden: Flags, surprises: Floats, ignorance: Floats
    ) -> tuple[Floats, Floats]:
        """Each home sees copies of its neighbours, of which no more is known than of itself."""
        comparables = self.comparables
        copies = comparables.search.sales[neighbours]
        np.copyto(copies, homes.features[:, None], where=hidden[:, None])
        copies[:, :, PREDICTOR] -= surprises / comparables.features.predictor_deviation
        slots = np.arange(neighbours.size, dtype=np.int32).reshape(neighbours.shape)
        weights, variances = comparables.kernel.krige(
            copies.reshape(neighbours.size, -1),
            comparables.noise[neighbours].ravel(),
            homes.features,
            comparables.kernel.noise(homes.covariates),
            np.where(neighbours < 0, -1, slots),
        )
        return weights, variances + self.unknowns.usual_variance * np.expm1(ignorance)
