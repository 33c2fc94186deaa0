"""From encoded homes to log values. Fitting and valuing both go through these steps."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.schema import Stored
from comparand.valuation.comparables.areas import Areas
from comparand.valuation.comparables.regression_kriging import RegressionKriging
from comparand.valuation.comparables.weights import Match
from comparand.valuation.correction import direct_booster, signals
from comparand.valuation.correction.direct_booster import DirectBooster
from comparand.valuation.correction.ensemble import Correction
from comparand.valuation.correction.features import Describer, Draft
from comparand.valuation.inputs.encoding import Encoded


@dataclass(frozen=True)
class Estimate:
    log_values: Floats
    """About the sales' median."""
    scales: Floats
    """Of the error, before the intervals are calibrated."""
    distances: Floats
    """To the nearest sale, in kilometres."""
    match: Match


@dataclass(frozen=True)
class Engine:
    """A stage that is None is skipped, so a fit can run the engine on the stages that it has."""

    attributes: Annotated[tuple[str, ...], Stored("attributes")]
    areas: Annotated[Areas | None, Stored("areas")]
    kriging: Annotated[RegressionKriging, Stored("kriging")]
    correction: Annotated[Correction | None, Stored("correction")] = None
    direct_booster: Annotated[DirectBooster | None, Stored("direct_booster")] = None

    def __post_init__(self) -> None:
        names = list(self.attributes)
        if (self.correction and self.correction.features != self.describer.names(names)) or (
            self.direct_booster
            and self.direct_booster.features != direct_booster.feature_names(names)
        ):
            raise ValueError("a stage was trained on other features than it would be given")

    @cached_property
    def describer(self) -> Describer:
        return Describer(self.kriging)

    def complete(self, homes: Encoded) -> Encoded:
        return self.areas.fill(homes) if self.areas else homes

    def draft(
        self,
        homes: Encoded,
        own: Ints | None = None,
        usable: Flags | None = None,
        neighbours: Ints | None = None,
    ) -> tuple[Draft, Match]:
        kriged = self.kriging.estimate(homes, own, usable, neighbours)
        return self.describer.draft(homes, kriged), kriged.match

    def correct(self, homes: Encoded, draft: Draft) -> tuple[Floats, Floats]:
        """The log values, and the scales of their errors."""
        log_values, scales = draft.log_values, draft.deviations
        if self.correction:
            change, scales = self.correction.apply(draft.features, draft.deviations, homes.folds)
            log_values = log_values + change
        if booster := self.direct_booster:
            direct = booster.log_values(self.kriging.additive, homes)
            log_values = booster.blend(log_values, scales, direct)
        return log_values, scales

    def estimate(
        self, homes: Encoded, own: Ints | None = None, usable: Flags | None = None
    ) -> Estimate:
        draft, match = self.draft(homes, own, usable)
        distances = np.exp(draft.features[:, signals.DISTANCE])
        return Estimate(*self.correct(homes, draft), distances, match)
