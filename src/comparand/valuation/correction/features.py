"""The comparables' estimate of each home, with the features that its correction is judged from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.valuation.comparables.features import TIME
from comparand.valuation.comparables.regression_kriging import Kriged, RegressionKriging
from comparand.valuation.correction import signals
from comparand.valuation.inputs.encoding import Encoded

OF_THE_HOME = (
    *("local", "estimate", "linear predictor", "comparables' price", "near comparables' price"),
    *("kriging deviation", "missing effects", "area error", "position error"),
    *("date", "east", "north"),
)
_DATES = [
    signals.AGE,
    *range(signals.ROUGH_PRICE, signals.FIRST_ATTRIBUTE),
    OF_THE_HOME.index("date") - len(OF_THE_HOME),
]
STICKY = 0.12
"""Twins often have the very same price, until the market has moved by about this much. By trial."""
HANDOVER = 2.0
"""How fast the correction for few facts takes over from the usual one. By trial."""


def few_facts_names(names: tuple[str, ...]) -> tuple[str, ...]:
    return (*np.delete(np.array(names, object), _DATES), "ignorance", "ignorance of place")


@dataclass(frozen=True)
class Draft:
    log_values: Floats
    deviations: Floats
    """The kriging standard deviations."""
    ignorance: Floats
    """The log of the factor by which what is not known raises the error's variance."""
    ignorance_of_place: Floats
    """The part of it that is for want of coordinates."""
    features: Floats
    """(home, feature)."""

    @property
    def few_facts_features(self) -> Floats:
        """Without the dates: with so few rows to learn from, a trend in them would be noise."""
        return np.hstack(
            [
                np.delete(self.features, _DATES, axis=1),
                np.column_stack([self.ignorance, self.ignorance_of_place]),
            ],
            dtype=np.float32,
        )

    @property
    def distances(self) -> Floats:
        """To the nearest sale, in kilometres."""
        return np.exp(self.features[:, signals.DISTANCE])

    @property
    def completeness(self) -> Floats:
        """One for a home like the sales, falling to zero as facts go missing."""
        return np.asarray(np.exp(-HANDOVER * self.ignorance))

    def __getitem__(self, rows: slice | Ints) -> "Draft":
        return Draft(*(array[rows] for array in vars(self).values()))

    @classmethod
    def stack(cls, drafts: list["Draft"]) -> "Draft":
        return cls(*map(np.concatenate, zip(*(vars(d).values() for d in drafts), strict=True)))


@dataclass(frozen=True)
class Describer:
    kriging: RegressionKriging

    def names(self, attributes: list[str]) -> tuple[str, ...]:
        compared = [attributes[k] for k in self._compared]
        texts = [text.name for text in self.kriging.texts]
        leads = [f"lead in {name}" for name in (*compared, *texts)]
        return (*signals.NAMES, *compared, *leads, *texts, *OF_THE_HOME)

    def draft(self, homes: Encoded, kriged: Kriged) -> Draft:
        kriging, match = self.kriging, kriged.match
        additive, width = kriging.additive, signals.FIRST_ATTRIBUTE + 2 * len(self._compared)
        summary = np.zeros((len(homes), width), np.float32)
        deviations = np.sqrt(match.variances)
        paid = self._price_gaps(homes, kriged)
        signals.summarise(
            kriging.comparables.search.sales,
            kriging.deflated,
            len(kriging.comparables.features.numbers),
            self._level_effects,
            self._stakes,
            kriged.points.features,
            homes.folds.astype(np.int32),
            match.neighbours,
            match.weights,
            ((kriged.residuals - kriged.local[:, None]) / deviations[:, None]).astype(np.float32),
            (paid / deviations[:, None]).astype(np.float32),
            np.ascontiguousarray(homes.unknown[:, self._compared]),
            summary,
        )
        estimate = kriged.linear_predictor + kriged.local
        columns = [
            *kriged.text_leads.T,
            *np.nan_to_num(homes.text_effects[np.arange(len(homes)), :, homes.folds]).T,
            kriged.local,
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
        # By trial: a sixth of the market's extent loses most of what the place tells.
        lost = -np.expm1(-6 * homes.position_error / kriging.comparables.features.extent)
        of_place = 2.0 * lost * homes.place_unknown
        return Draft(kriged.logs, deviations, kriged.ignorance + of_place, of_place, features)

    def _price_gaps(self, homes: Encoded, kriged: Kriged) -> Floats:
        """(home, neighbour): log prices less the estimate, with no adjustment but for a real rise."""
        kriging, sales = self.kriging, kriged.match.neighbours
        # Past the last sale, prices as paid would only hold back the projection.
        latest = np.minimum(homes.years, kriging.comparables.features.last_year)
        level = kriging.additive.price_level(replace(homes, years=latest))
        rise = level.astype(np.float32)[:, None] - (
            kriging.log_prices[sales] - kriging.deflated[sales]
        )
        ignored = rise / (1 + np.square(np.square(rise / STICKY)))
        estimate = kriged.linear_predictor + kriged.local
        return np.asarray(kriging.deflated[sales] - ignored - estimate[:, None])

    @cached_property
    def _compared(self) -> Ints:
        return self.kriging.comparables.features.of_attributes(self.kriging.sales)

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
