"""Homes as arrays. Nothing here looks at a price."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Annotated

import numpy as np
import polars as pl

from comparand import geo
from comparand.arrays import Flags, Floats, Ints
from comparand.reading.labels import label_key
from comparand.sales import Homes
from comparand.schema import Stored
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.pseudo_coordinates import PseudoCoordinates

UNSEEN = -1
NO_PARCEL = -2
SKEWED = 1.0
"""A positive column more skewed than this is logged. It is the textbook bound of a strong skew."""
CLIP = 6.0
"""Standard scores are held within this, so that one typing error cannot steer a fit."""
RARELY = 0.02
"""A model learns to handle a kind of gap only if at least this share of the sales had it."""


@dataclass(frozen=True)
class Encoded:
    numbers: Annotated[Floats, Stored("numbers", "home, number")]
    """Standard scores, with each gap filled from the home's other numbers."""
    missing: Annotated[Flags, Stored("missing", "home, number")]
    codes: Annotated[Ints, Stored("codes", "home, category")]
    """Each category's level; a blank is a level like any other."""
    position: Annotated[Floats, Stored("position", "home, axis")]
    """Kilometres east and north, or else pseudo-coordinates."""
    position_error: Annotated[Floats, Stored("position_error", "home")]
    """In kilometres: zero for given coordinates, infinite for a home that could not be placed."""
    area_error: Annotated[Floats, Stored("area_error", "home")]
    """In logs: zero but for an area that was estimated from like homes."""
    years: Annotated[Floats, Stored("years", "home")]
    """Since 1970."""
    parcels: Annotated[Ints, Stored("parcels", "home")]
    """The parcel whose sales may not be the home's comparables, or NO_PARCEL."""
    folds: Annotated[Ints, Stored("folds", "home")]
    """The fold that values the home, or ALL_FOLDS."""

    def __len__(self) -> int:
        return len(self.years)

    def __getitem__(self, rows: slice | Ints) -> "Encoded":
        return Encoded(*(getattr(self, field.name)[rows] for field in fields(self)))

    def in_fold(self, fold: int) -> "Encoded":
        return replace(self, folds=np.full(len(self), fold, np.int32))

    @property
    def placed(self) -> Flags:
        return np.isfinite(self.position_error)


@dataclass(frozen=True)
class Number:
    name: Annotated[str, Stored("name")]
    shift: Annotated[float | None, Stored("shift")]
    """Added before taking logs; None for a column that is not logged."""
    mean: Annotated[float, Stored("mean")]
    deviation: Annotated[float, Stored("deviation")]
    low: Annotated[float, Stored("low")]
    high: Annotated[float, Stored("high")]
    missing_share: Annotated[float, Stored("missing_share")]

    @classmethod
    def fit(cls, column: pl.Series, is_area: bool) -> "Number":
        known = column.drop_nulls().to_numpy()
        low, high = float(known.min()), float(known.max())
        shift = None
        if 0 <= low < high and (is_area or (column.skew() or 0) > SKEWED):
            shift = 0.0 if low > 0 else float(np.quantile(known[known > 0], 0.25))
            known = np.log(known + shift)
        known = np.clip(known, *_fences(known))
        missing_share = column.null_count() / len(column)
        mean, deviation = float(known.mean()), float(known.std()) or 1.0
        return cls(column.name, shift, mean, deviation, low, high, missing_share)

    def scores(self, values: Floats) -> Floats:
        if self.shift is not None:
            values = np.log(np.maximum(values + self.shift, 1e-12))
        reach = CLIP * self.deviation
        return np.asarray(np.clip(values - self.mean, -reach, reach) / self.deviation)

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

    @classmethod
    def fit(cls, column: pl.Series, position: Floats) -> "Category":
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
        return cls(column.name, tuple(levels["level"]), np.column_stack([centres, spread]))

    def codes(self, column: pl.Series) -> Ints:
        labels = column.to_list()
        codes = {label: self._codes.get(label_key(label), UNSEEN) for label in set(labels)}
        return np.fromiter(map(codes.__getitem__, labels), np.int32, len(labels))

    @cached_property
    def _codes(self) -> dict[str | None, int]:
        return {label_key(level): code for code, level in reversed(list(enumerate(self.levels)))}


@dataclass(frozen=True)
class Encoder:
    numbers: Annotated[tuple[Number, ...], Stored("numbers")]
    categories: Annotated[tuple[Category, ...], Stored("categories")]
    area: Annotated[int | None, Stored("area")]
    """The area's place among the numbers."""
    precision: Annotated[Floats, Stored("precision", "number, number")]
    """The inverse correlation matrix of the numbers, from which missing are filled."""
    origin: Annotated[tuple[float, float] | None, Stored("origin")]
    pseudo_coordinates: Annotated[PseudoCoordinates | None, Stored("pseudo_coordinates")]
    """For sales with no coordinates."""
    extent: Annotated[float, Stored("extent")]
    """The typical distance of a sale from the origin, in kilometres."""

    @classmethod
    def fit(cls, sales: Homes) -> "Encoder":
        varied = [column for column in sales.attributes if column.n_unique() > 1]
        labels = [column for column in varied if not column.dtype.is_numeric()]
        origin, line, extent = None, None, 1.0
        if sales.facts["latitude"].n_unique() > 2:
            origin = geo.middle(sales.numbers("latitude"), sales.numbers("longitude"))
        else:
            line = PseudoCoordinates.fit(labels)
        position = _positions(sales, origin, line)
        if origin or line:
            extent = max(float(np.nanquantile(np.hypot(*position.T), 0.7)), 0.05)
        numbers = tuple(
            Number.fit(column, column.name == sales.roles.area)
            for column in varied
            if column.dtype.is_numeric()
        )
        categories = tuple(Category.fit(column, position) for column in labels)
        area = next((k for k, n in enumerate(numbers) if n.name == sales.roles.area), None)
        precision = _precision(_scores(numbers, sales))
        return cls(numbers, categories, area, precision, origin, line, extent)

    @property
    def names(self) -> list[str]:
        """The numbers, then the categories: the order of every per-attribute array."""
        return [n.name for n in self.numbers] + [c.name for c in self.categories]

    def encode(self, homes: Homes, years: Floats) -> Encoded:
        numbers = _scores(self.numbers, homes)
        missing = np.isnan(numbers)
        self._fill(numbers, missing)
        codes = np.empty((len(homes), len(self.categories)), np.int32)
        for index, category in enumerate(self.categories):
            codes[:, index] = category.codes(homes.table[category.name])
        place, exact = self._place(homes, codes), np.zeros(len(homes), np.float32)
        unsold = (np.full(len(homes), mark, np.int32) for mark in (NO_PARCEL, ALL_FOLDS))
        return Encoded(numbers.astype(np.float32), missing, codes, *place, exact, years, *unsold)

    def _fill(self, numbers: Floats, missing: Flags) -> None:
        """With the conditional mean of a Gaussian: x[lost] = -P[lost, lost]⁻¹ P[lost, given] x[given]."""
        rows = np.flatnonzero(missing.any(axis=1))
        if not len(rows):
            return
        numbers[missing] = 0
        rows = rows[np.lexsort(np.packbits(missing[rows], axis=1).T)]
        changes = 1 + np.flatnonzero((missing[rows[1:]] != missing[rows[:-1]]).any(axis=1))
        for alike in np.split(rows, changes):
            lost = np.flatnonzero(missing[alike[0]])
            slopes = np.linalg.solve(self.precision[np.ix_(lost, lost)], self.precision[lost])
            numbers[np.ix_(alike, lost)] = np.clip(-numbers[alike] @ slopes.T, -CLIP, CLIP)

    def _place(self, homes: Homes, codes: Ints) -> tuple[Floats, Floats]:
        """A home without coordinates stands with the tightest of its categories, such as its street."""
        position = _positions(homes, self.origin, self.pseudo_coordinates)
        lost = np.flatnonzero(np.isnan(position).any(axis=1))
        error = np.zeros(len(homes))
        position[lost], error[lost] = 0, np.inf
        for category, levels in zip(self.categories, codes[lost].T, strict=True):
            places = category.places[levels]
            tighter = (levels != UNSEEN) & (places[:, 2] < np.minimum(error[lost], self.extent / 2))
            position[lost[tighter]] = places[tighter, :2]
            error[lost[tighter]] = np.maximum(places[tighter, 2], 1e-3)
        return position.astype(np.float32), error.astype(np.float32)


def years_of(sales: Homes) -> Floats:
    """An undated sale is taken to be of the middle date."""
    years = sales.numbers("date")
    return np.nan_to_num(years, nan=float(np.nanmedian(years)) if sales.has("date") else 0)


def encode_sales(sales: Homes) -> tuple[Encoder, Encoded]:
    encoder = Encoder.fit(sales)
    return encoder, encoder.encode(sales, years_of(sales))


def _positions(homes: Homes, origin: geo.Point | None, line: PseudoCoordinates | None) -> Floats:
    if origin:
        return geo.plane_km(homes.numbers("latitude"), homes.numbers("longitude"), origin)
    return line.positions(homes.table) if line else np.zeros((len(homes), 2))


def _scores(numbers: tuple[Number, ...], homes: Homes) -> Floats:
    scores = np.empty((len(homes), len(numbers)))
    for index, number in enumerate(numbers):
        scores[:, index] = number.scores(homes.table[number.name].to_numpy())
    return scores


def _precision(scores: Floats) -> Floats:
    sample = scores[:: 1 + len(scores) // 100_000]
    known, filled = (~np.isnan(sample)).astype(float), np.nan_to_num(sample)
    correlation = filled.T @ filled / (known.T @ known + 10)
    # Correlations taken pair by pair need not make a valid matrix.
    roots, axes = np.linalg.eigh(correlation)
    return np.asarray((axes / np.maximum(roots, 0.03)) @ axes.T)
