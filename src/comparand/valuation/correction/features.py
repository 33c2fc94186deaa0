"""The comparables' estimate of each home, with the features that its correction is judged from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from comparand.arrays import Floats
from comparand.valuation.comparables.features import TIME
from comparand.valuation.comparables.regression_kriging import Kriged, RegressionKriging
from comparand.valuation.correction import signals
from comparand.valuation.inputs.encoding import Encoded

OF_THE_HOME = (
    *("estimate", "linear predictor", "comparables' price", "near comparables' price"),
    *("kriging deviation", "missing effects", "area error", "position error"),
    *("date", "east", "north"),
)


@dataclass(frozen=True)
class Draft:
    log_values: Floats
    deviations: Floats
    """The kriging standard deviations."""
    features: Floats
    """(home, feature)."""


@dataclass(frozen=True)
class Describer:
    kriging: RegressionKriging

    def names(self, attributes: list[str]) -> tuple[str, ...]:
        compared = [attributes[k] for k in self._compared]
        return (*signals.NAMES, *compared, *(f"lead in {name}" for name in compared), *OF_THE_HOME)

    def draft(self, homes: Encoded, kriged: Kriged) -> Draft:
        kriging, match = self.kriging, kriged.match
        additive, width = kriging.additive, signals.FIRST_ATTRIBUTE + 2 * len(self._compared)
        summary = np.zeros((len(homes), width), np.float32)
        signals.summarise(
            kriging.comparables.search.sales,
            kriging.residuals,
            kriging.deflated,
            len(kriging.comparables.features.numbers),
            self._level_effects,
            self._stakes,
            kriged.points.features,
            homes.folds.astype(np.int32),
            match.neighbours,
            match.weights,
            match.variances,
            summary,
        )
        estimate = kriged.linear_predictor + summary[:, signals.LOCAL]
        deviations = np.sqrt(match.variances)
        columns = [
            estimate,
            kriged.linear_predictor,
            summary[:, signals.PRICE] - estimate,
            summary[:, signals.NEAR_PRICE] - estimate,
            np.log(deviations),
            np.einsum("ij,j->i", homes.missing, additive.importance[: len(additive.curves)]),
            homes.area_error,
            np.log1p(np.minimum(homes.position_error, 50)),
            kriged.points.features[:, TIME],
            *homes.position.T,
        ]
        features = np.hstack([summary, np.column_stack(columns)], dtype=np.float32)
        return Draft(estimate + additive.price_level(homes), deviations, features)

    @cached_property
    def _compared(self) -> list[int]:
        """The kernel's attributes, by their places among all."""
        features, numbers = self.kriging.comparables.features, len(self.kriging.additive.curves)
        return [*features.numbers, *(numbers + features.categories)]

    @cached_property
    def _level_effects(self) -> Floats:
        """(fold, compared category, level), each table padded with its rare levels' effect."""
        categories = self.kriging.comparables.features.categories
        tables = [self.kriging.additive.level_effects[k] for k in categories]
        width = max((table.shape[1] for table in tables), default=1)
        padded = np.empty((len(self.kriging.residuals), len(tables), width), np.float32)
        for place, table in enumerate(tables):
            padded[:, place] = np.pad(table, ((0, 0), (0, width - table.shape[1])), "edge")
        return padded

    @cached_property
    def _stakes(self) -> Floats:
        """Each compared attribute's part in telling whether two homes are the same."""
        stakes = np.sqrt(self.kriging.additive.importance)[self._compared] + 1e-6
        return np.asarray(stakes / stakes.sum(), np.float32)
