"""One attribute as the sales had it: a number's scale, or a category's levels and their places."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import polars as pl

from comparand.arrays import Floats, Ints
from comparand.reading.parsing.labels import label_key
from comparand.schema import Stored

UNSEEN = -1
SKEWED = 1.0
"""A positive column more skewed than this is logged. It is the textbook bound of a strong skew."""
CLIP = 6.0
"""Standard scores are held within this, so that one typing error cannot steer a fit."""
TIGHT = 0.5
"""A level places a home if its own homes lie within this share of the market's extent."""


@dataclass(frozen=True)
class Number:
    name: Annotated[str, Stored("name")]
    shift: Annotated[float | None, Stored("shift")]
    """Added before taking logs; None for a column that is not logged."""
    mean: Annotated[float, Stored("mean")]
    deviation: Annotated[float, Stored("deviation")]
    low: Annotated[float, Stored("low")]
    high: Annotated[float, Stored("high")]
    is_flag: Annotated[bool, Stored("is_flag")]
    """Whether it is 0 or 1 in every sale that has it."""

    @classmethod
    def fit(cls, column: pl.Series, is_area: bool) -> "Number":
        known = column.drop_nulls().to_numpy()
        low, high = float(known.min()), float(known.max())
        shift, is_flag = None, (low, high) == (0, 1) and not (known % 1).any()
        if 0 <= low < high and (is_area or (column.skew() or 0) > SKEWED):
            shift = 0.0 if low > 0 else float(np.quantile(known[known > 0], 0.25))
            known = np.log(known + shift)
        known = np.clip(known, *_fences(known))
        mean, deviation = float(known.mean()), float(known.std()) or 1.0
        return cls(column.name, shift, mean, deviation, low, high, is_flag)

    def transform(self, values: Floats) -> Floats:
        return values if self.shift is None else np.log(np.maximum(values + self.shift, 1e-12))

    def scores(self, values: Floats) -> Floats:
        reach = CLIP * self.deviation
        return np.asarray(
            np.clip(self.transform(values) - self.mean, -reach, reach) / self.deviation
        )

    def value_of(self, score: float) -> float:
        value = self.mean + self.deviation * float(score)
        return value if self.shift is None else float(np.exp(value)) - self.shift


def _fences(values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, [0.02, 0.98])
    reach = 2 * (high - low) or np.inf
    return low - reach, high + reach


@dataclass(frozen=True)
class Category:
    name: Annotated[str, Stored("name")]
    levels: Annotated[tuple[str, ...], Stored("levels")]
    """From the commonest down; a blank is the empty string."""
    places: Annotated[Floats, Stored("places", "level, part")]
    """Per level: east, north and the spread of its homes about there. Infinite where unknown."""
    is_open: Annotated[bool, Stored("is_open")]
    """Whether new labels are usual, as new streets are. They share one more level, which no sale has."""

    @classmethod
    def fit(cls, column: pl.Series, position: Floats, is_open: bool) -> "Category":
        frame = pl.DataFrame(position, ["east", "north"], orient="row", nan_to_null=True)
        east, north = pl.col("east"), pl.col("north")
        scatter = ((east - east.median()).pow(2) + (north - north.median()).pow(2)).sum()
        levels = (
            frame.group_by(level=column.fill_null(""))
            .agg(pl.len(), east.median(), north.median(), scatter=scatter, placed=east.count())
            .sort("len", "level", descending=[True, False])
        )
        scatters, placed = levels["scatter"].to_numpy(), levels["placed"].to_numpy().astype(int)
        spare = np.maximum(placed - 1, 0)
        # A level seen once or twice borrows the spread that is usual for this column.
        usual = scatters.sum() / spare.sum() if spare.any() else np.inf
        spread = np.where(placed > 0, np.sqrt((scatters + usual) / (spare + 1)), np.inf)
        centres = levels.select(east, north).fill_null(0).to_numpy()
        places = np.vstack([np.column_stack([centres, spread]), *[(0, 0, np.inf)] * is_open])
        return cls(column.name, tuple(levels["level"]), places, is_open)

    def tells_place(self, extent: float) -> bool:
        return bool(np.median(self.places[:, 2]) < TIGHT * extent)

    def codes(self, column: pl.Series) -> Ints:
        labels, known = column.to_list(), self._codes
        new = len(self.levels) if self.is_open else UNSEEN
        codes = {
            label: known[label] if label in known else known.get(label_key(label), new)
            for label in set(labels)
        }
        return np.fromiter(map(codes.__getitem__, labels), np.int32, len(labels))

    @cached_property
    def _codes(self) -> dict[str | None, int]:
        """By key, and by the sales' own spelling, which most homes share."""
        keys = list(map(label_key, self.levels))
        codes = {key: code for code, key in reversed(list(enumerate(keys)))}
        return {level: codes[key] for level, key in zip(self.levels, keys, strict=True)} | codes
