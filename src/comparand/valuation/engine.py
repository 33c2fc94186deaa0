"""From encoded homes to log values. Fitting and valuing both go through these steps."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.schema import Stored
from comparand.valuation.comparables.areas import Areas
from comparand.valuation.comparables.regression_kriging import Kriged, RegressionKriging
from comparand.valuation.correction.ensemble import Correction
from comparand.valuation.correction.features import Describer, Draft, few_facts_names
from comparand.valuation.correction.scales import MORE_FEATURES, ScaleModel
from comparand.valuation.inputs.encoding import Encoded


@dataclass(frozen=True)
class Estimate:
    log_values: Floats
    """About the sales' median."""
    scales: Floats
    """Of the error, before the intervals are calibrated."""
    distances: Floats
    """To the nearest sale, in kilometres."""
    kriged: Kriged


@dataclass(frozen=True)
class Engine:
    """A stage that is None is skipped, so a fit can run the engine on the stages that it has."""

    attributes: Annotated[tuple[str, ...], Stored("attributes")]
    areas: Annotated[Areas | None, Stored("areas")]
    kriging: Annotated[RegressionKriging, Stored("kriging")]
    correction: Annotated[Correction | None, Stored("correction")] = None
    few_facts_correction: Annotated[Correction | None, Stored("few_facts_correction")] = None
    """It takes over from the other as facts go missing."""
    scale_model: Annotated[ScaleModel | None, Stored("scale_model")] = None

    def __post_init__(self) -> None:
        described = self.describer.names(list(self.attributes))
        given = [
            (self.correction, described),
            (self.few_facts_correction, few_facts_names(described)),
            (self.scale_model, (*described, *MORE_FEATURES)),
        ]
        if any(stage and stage.features != names for stage, names in given):
            raise ValueError("a stage was trained on other features than it would be given")

    @cached_property
    def describer(self) -> Describer:
        return Describer(self.kriging)

    @property
    def text_names(self) -> list[str]:
        return [text.name for text in self.kriging.texts]

    def complete(self, homes: Encoded) -> Encoded:
        return self.areas.fill(homes) if self.areas else homes

    def draft(
        self, homes: Encoded, usable: Flags | None = None, neighbours: Ints | None = None
    ) -> tuple[Draft, Kriged]:
        kriged = self.kriging.estimate(homes, usable, neighbours)
        return self.describer.draft(homes, kriged), kriged

    def change(self, draft: Draft, folds: Ints) -> Floats:
        """What the corrections add to each log value."""
        completeness = draft.completeness
        change: Floats = np.zeros(len(folds))
        if self.correction:
            change += completeness * self.correction.change(draft.features, draft.deviations, folds)
        if self.few_facts_correction and len(rows := np.flatnonzero(completeness < 1)):
            few, gains = draft[rows], ((1 - completeness) * draft.deviations)[rows]
            change[rows] += self.few_facts_correction.change(
                few.few_facts_features, gains, folds[rows]
            )
        return change

    def correct(self, homes: Encoded, draft: Draft) -> tuple[Floats, Floats]:
        """The log values, and the scales of their errors."""
        change, scales = self.change(draft, homes.folds), draft.deviations
        if self.scale_model:
            scales = self.scale_model.scales(draft, change, homes.folds)
        return draft.log_values + change, scales

    def estimate(self, homes: Encoded, usable: Flags | None = None) -> Estimate:
        draft, kriged = self.draft(homes, usable)
        return Estimate(*self.correct(homes, draft), draft.distances, kriged)
