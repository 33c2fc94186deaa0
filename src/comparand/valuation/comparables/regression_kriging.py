"""Regression kriging: the additive model, plus the comparables' weighted residuals.

estimate = price level + linear predictor + sum over comparables i of weight[i] * residual[i]
"""

from dataclasses import dataclass
from typing import Annotated

from comparand.arrays import Flags, Floats, Ints
from comparand.schema import Stored
from comparand.valuation.additive.effects import Additive
from comparand.valuation.comparables.features import Points
from comparand.valuation.comparables.weights import Comparables, Match
from comparand.valuation.folds import FOLDS
from comparand.valuation.inputs.encoding import Encoded


@dataclass(frozen=True)
class Kriged:
    linear_predictor: Floats
    points: Points
    match: Match


@dataclass(frozen=True)
class RegressionKriging:
    additive: Annotated[Additive, Stored("additive")]
    comparables: Annotated[Comparables, Stored("comparables")]
    residuals: Annotated[Floats, Stored("residuals", "fold, sale")]
    """Of the additive model."""
    deflated: Annotated[Floats, Stored("deflated", "sale")]
    """Log prices less the price level."""

    def __post_init__(self) -> None:
        if self.residuals.shape != (FOLDS + 1, len(self.comparables.noise)):
            raise ValueError("the residuals do not fit the sales")

    def estimate(
        self,
        homes: Encoded,
        own: Ints | None = None,
        usable: Flags | None = None,
        neighbours: Ints | None = None,
    ) -> Kriged:
        """`own` holds sales of each home's parcel, which replace its least alike neighbours."""
        predictor = self.additive.linear_predictor(homes)
        points = self.comparables.features.points(homes, predictor)
        if neighbours is None:
            neighbours = self.comparables.search.find(points.features, usable)
        if own is not None:
            tail = neighbours[:, : -own.shape[1] - 1 : -1]
            tail[own >= 0] = own[own >= 0]
        return Kriged(predictor, points, self.comparables.weigh(points, neighbours))
