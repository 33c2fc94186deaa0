"""From encoded homes to log values. Fitting and valuing both go through these steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.valuation import signals
from comparand.valuation.additive import Additive
from comparand.valuation.areas import Areas
from comparand.valuation.comparables import Comparables, Match
from comparand.valuation.correction import Correction
from comparand.valuation.encoding import Encoded
from comparand.valuation.folds import ALL_FOLDS, FOLDS
from comparand.valuation.likeness import TIME, Points
from comparand.valuation.second_opinion import SecondOpinion


@dataclass(frozen=True)
class Draft:
    """The value from the comparables alone, and what its correction is judged from."""

    values: Floats
    deviations: Floats
    features: Floats


@dataclass(frozen=True)
class Drafter:
    additive: Additive
    comparables: Comparables
    residuals: Floats
    """Of the additive model, with a row per variant."""
    levels: Floats
    """Log prices less the index."""

    def __post_init__(self) -> None:
        count = len(self.comparables.noise)
        if (self.residuals.shape, self.levels.shape) != ((FOLDS + 1, count), (count,)):
            raise ValueError("the residuals do not fit the sales")

    @cached_property
    def _level_effects(self) -> Floats:
        """By variant, compared category and level, each table padded with its rare levels' effect."""
        tables = [self.additive.level_effects[k] for k in self.comparables.likeness.categories]
        width = max((table.shape[1] for table in tables), default=1)
        padded = np.empty((FOLDS + 1, len(tables), width), np.float32)
        for place, table in enumerate(tables):
            padded[:, place] = np.pad(table, ((0, 0), (0, width - table.shape[1])), "edge")
        return padded

    @cached_property
    def _stakes(self) -> Floats:
        """Each compared attribute's part in telling whether two homes are the same."""
        likeness, roots = self.comparables.likeness, np.sqrt(self.additive.importance) + 1e-6
        stakes = roots[np.r_[likeness.numbers, len(self.additive.curves) + likeness.categories]]
        return np.asarray(stakes / stakes.sum(), np.float32)

    def draft(
        self, homes: Encoded, worth: Floats, points: Points, variants: Ints, match: Match
    ) -> Draft:
        """`worth` is the sum of each home's additive effects, in its variant."""
        additive, likeness = self.additive, self.comparables.likeness
        compared = len(likeness.numbers) + len(likeness.categories)
        summary = np.zeros((len(homes), signals.FIRST_ATTRIBUTE + 2 * compared), np.float32)
        signals.summarise(
            self.comparables.search.channels,
            self.residuals,
            self.levels,
            len(likeness.numbers),
            self._level_effects,
            self._stakes,
            points.channels,
            np.clip(variants, 0, ALL_FOLDS).astype(np.int32),
            match.neighbours,
            match.weights,
            match.variances,
            summary,
        )
        level = worth + summary[:, signals.LOCAL]
        deviations = np.sqrt(match.variances)
        unknown = np.einsum("ij,j->i", homes.gaps, additive.importance[: homes.gaps.shape[1]])
        columns = [
            level,
            worth,
            summary[:, signals.LEVEL] - level,
            summary[:, signals.NEAR_LEVEL] - level,
        ]
        columns += [
            np.log(deviations),
            unknown,
            homes.area_error,
            np.log1p(np.minimum(homes.position_error, 50)),
        ]
        columns += [points.channels[:, TIME], *homes.position.T]
        features = np.hstack([summary, np.column_stack(columns)], dtype=np.float32)
        return Draft(level + additive.level(homes, variants), deviations, features)


@dataclass(frozen=True)
class Estimate:
    values: Floats
    """Log prices, about the sales' median."""
    scales: Floats
    """Of the error, before the ranges are calibrated."""
    distances: Floats
    """To the nearest sale, in kilometres."""
    match: Match


@dataclass(frozen=True)
class Engine:
    areas: Areas | None
    drafter: Drafter
    correction: Correction
    second_opinion: SecondOpinion | None

    def complete(self, homes: Encoded, parcels: Ints) -> Encoded:
        return self.areas.fill(homes, parcels) if self.areas else homes

    def estimate(
        self,
        homes: Encoded,
        parcels: Ints,
        variants: Ints,
        own: Ints | None = None,
        usable: Flags | None = None,
    ) -> Estimate:
        worth = self.drafter.additive.worth(homes, variants)
        points = self.drafter.comparables.likeness.points(homes, worth, parcels)
        match = self.drafter.comparables.match(points, own, usable)
        draft = self.drafter.draft(homes, worth, points, variants, match)
        change, scales = self.correction.apply(draft.features, draft.deviations, variants)
        distances = np.exp(draft.features[:, signals.DISTANCE])
        values: Floats = draft.values + change
        if opinion := self.second_opinion:
            second = opinion.values(self.drafter.additive, homes, variants)
            values = opinion.blend(values, scales, second)
        return Estimate(values, scales, distances, match)
