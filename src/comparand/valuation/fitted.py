"""Everything that a fit learns, which is also what a model file holds."""

import datetime
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats, Ints
from comparand.sales import DAYS_PER_YEAR
from comparand.schema import Stored
from comparand.stats.accuracy import Accuracy
from comparand.valuation.additive.effects import WEIGHTY
from comparand.valuation.engine import Engine
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.derived import Deriver
from comparand.valuation.inputs.encoding import Encoded, Encoder
from comparand.valuation.inputs.history import History
from comparand.valuation.inputs.parcels import ParcelIndex
from comparand.valuation.inputs.tokens import WORDS
from comparand.valuation.inputs.training_set import TrainingSet
from comparand.valuation.outputs.equity import Equity
from comparand.valuation.outputs.intervals import Intervals
from comparand.valuation.outputs.notes import Scope
from comparand.valuation.outputs.own_sales import Persistence


@dataclass(frozen=True)
class Fitted:
    """Every per-sale array is in the order of the training set."""

    training_set: Annotated[TrainingSet, Stored("training_set")]
    deriver: Annotated[Deriver, Stored("deriver")]
    encoder: Annotated[Encoder, Stored("encoder")]
    parcel_index: Annotated[ParcelIndex, Stored("parcel_index")]
    parcel_folds: Annotated[Ints, Stored("parcel_folds", "parcel")]
    centre: Annotated[float, Stored("centre")]
    """The sales' median log price, about which the engine works."""
    engine: Annotated[Engine, Stored("engine")]
    intervals: Annotated[Intervals, Stored("intervals")]
    equity: Annotated[Equity, Stored("equity")]
    persistence: Annotated[Persistence, Stored("persistence")]
    scope: Annotated[Scope, Stored("scope")]
    held_out: Annotated[pl.DataFrame, Stored("held_out")]
    """Each sale's `value` at its date, the `scale` of its error, and whether it is `unusual`."""
    accuracy: Annotated[Accuracy, Stored("accuracy")]
    """Of those values."""

    @property
    def last_date(self) -> datetime.date | None:
        days = datetime.timedelta(round(self.scope.last_year * DAYS_PER_YEAR))
        return datetime.date(1970, 1, 1) + days if self.scope.has_dates else None

    @cached_property
    def history(self) -> History:
        undated = self.training_set.facts["date"].is_null().to_numpy()
        return History(self.parcel_index.parcels, self.engine.kriging.sales.years, undated)

    @cached_property
    def weighty(self) -> Flags:
        """Per attribute: whether the model leans on its column, for its effect or to place a home."""
        weighty = self.engine.kriging.additive.importance > WEIGHTY
        weighty[[k for k in (self.encoder.area, self.encoder.place) if k is not None]] = True
        return weighty & ~self.encoder.is_derived

    @cached_property
    def leans_on(self) -> dict[str, bool]:
        """The same by header, for the attributes, the address and the description that it uses."""
        roles = self.training_set.layout.roles
        used = {
            roles.address: self.deriver.gazetteer is not None,
            roles.description: WORDS in self.engine.text_names,
        }
        leans_on = dict(zip(self.encoder.names, map(bool, self.weighty), strict=True))
        return leans_on | {header: True for header, is_used in used.items() if header and is_used}

    @cached_property
    def levels(self) -> tuple[Floats, Floats]:
        """The months up to the last sale, and the market's log price level in each."""
        level, scope = self.engine.kriging.additive.index, self.scope
        is_inside = (level.knots > scope.first_year) & (level.knots < scope.last_year - 1e-6)
        months = np.unique(np.r_[scope.first_year, level.knots[is_inside], scope.last_year])
        return months, level.at(months, np.full(len(months), ALL_FOLDS))

    def variance_of_new_labels(self, homes: Encoded) -> Floats:
        """A street that no sale is on has an effect too, of the size that the others' are."""
        is_new = homes.codes == [len(category.levels) for category in self.encoder.categories]
        effects = self.engine.kriging.additive.importance[len(self.encoder.numbers) :]
        return np.asarray((is_new * effects**2).sum(axis=1))

    def equity_shifts(self, log_values: Floats, years: Floats) -> Floats:
        """What `equity=1` adds to each log value. Years count from 1970."""
        when, folds = np.nan_to_num(years, nan=self.scope.last_year), np.full(len(years), ALL_FOLDS)
        return self.equity.shifts(log_values - self.engine.kriging.additive.index.at(when, folds))
