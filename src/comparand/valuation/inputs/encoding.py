"""Homes as arrays. Nothing here looks at a price."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress
from typing import Annotated

import numpy as np

from comparand import geo
from comparand.arrays import Flags, Floats, Ints
from comparand.sales import Homes
from comparand.schema import Stored
from comparand.valuation.folds import ALL_FOLDS, FOLDS
from comparand.valuation.inputs.attributes import CLIP, TIGHT, UNSEEN, Category, Number
from comparand.valuation.inputs.blanks import Blanks
from comparand.valuation.inputs.derived import OF_ADDRESS, STREET
from comparand.valuation.inputs.line_choice import choose_line
from comparand.valuation.inputs.pseudo_coordinates import PseudoCoordinates

NO_PARCEL = -2


@dataclass(frozen=True)
class Encoded:
    numbers: Annotated[Floats, Stored("numbers", "home, number")]
    """Standard scores, with each gap filled from the home's other numbers."""
    missing: Annotated[Flags, Stored("missing", "home, number")]
    """Blank, as some of the sales are. Such a blank has an effect of its own."""
    codes: Annotated[Ints, Stored("codes", "home, category")]
    """Each category's level, of which a blank may be one. UNSEEN where it is not known."""
    unknown: Annotated[Flags, Stored("unknown", "home, attribute")]
    """Not known, and so to be averaged over. Never true of a sale."""
    position: Annotated[Floats, Stored("position", "home, axis")]
    """Kilometres east and north, or else pseudo-coordinates."""
    position_error: Annotated[Floats, Stored("position_error", "home")]
    """In kilometres: zero for given coordinates, infinite for a home that could not be placed."""
    place_unknown: Annotated[Flags, Stored("place_unknown", "home")]
    """Whether the coordinates are not known, rather than blank as some of the sales' are."""
    area_error: Annotated[Floats, Stored("area_error", "home")]
    """In logs: zero but for an area that was estimated from like homes."""
    years: Annotated[Floats, Stored("years", "home")]
    """Since 1970."""
    parcels: Annotated[Ints, Stored("parcels", "home")]
    """The parcel whose sales may not be the home's comparables, or NO_PARCEL."""
    folds: Annotated[Ints, Stored("folds", "home")]
    """The fold that values the home, or ALL_FOLDS."""
    text_effects: Annotated[Floats, Stored("text_effects", "home, text, fold")]
    """Of its description and the like, once those are fitted. NaN where the text is not known."""
    novelty: Annotated[Floats, Stored("novelty", "home, fold")]
    """The variance of what its texts leave unsure: a new street's effect, or what a short one omits."""

    def __len__(self) -> int:
        return len(self.years)

    def __getitem__(self, rows: slice | Ints) -> "Encoded":
        return Encoded(*(getattr(self, field.name)[rows] for field in fields(self)))

    def in_fold(self, fold: int | Ints) -> "Encoded":
        return replace(self, folds=np.full(len(self), fold, np.int32))

    def is_estimated(self, number: int) -> Flags:
        """Whether each home has a blank there that is filled in, rather than averaged over."""
        return self.missing[:, number] & ~self.unknown[:, number]

    @property
    def of_texts(self) -> Floats:
        """(home, fold): the sum of the texts' effects."""
        return np.asarray(np.nansum(self.text_effects, axis=1))

    @property
    def placed(self) -> Flags:
        return np.isfinite(self.position_error)


@dataclass(frozen=True)
class Cells:
    values: Floats
    """(home, number), in the sales' units, with NaN for a gap."""
    codes: Ints
    """(home, category)."""
    unknown: Flags
    """(home, attribute)."""
    place_unknown: Flags
    """Whether a gap in the home's coordinates would mean that they are not known."""


@dataclass(frozen=True)
class Encoder:
    numbers: Annotated[tuple[Number, ...], Stored("numbers")]
    categories: Annotated[tuple[Category, ...], Stored("categories")]
    area: Annotated[int | None, Stored("area")]
    """The area's place among the numbers."""
    precision: Annotated[Floats, Stored("precision", "number, number")]
    """The inverse correlation matrix of the numbers, from which gaps are filled."""
    blanks: Annotated[Blanks, Stored("blanks")]
    origin: Annotated[tuple[float, float] | None, Stored("origin")]
    pseudo_coordinates: Annotated[PseudoCoordinates | None, Stored("pseudo_coordinates")]
    """For sales with no coordinates."""
    extent: Annotated[float, Stored("extent")]
    """The typical distance of a sale from the origin, in kilometres."""
    unplaced_share: Annotated[float, Stored("unplaced_share")]
    sources: Annotated[dict[str, str], Stored("sources")]
    """For each attribute that is derived, the header that it comes from."""

    @classmethod
    def fit(cls, sales: Homes, sources: dict[str, str] | None = None) -> "Encoder":
        sources = sources or {}
        varied = [column for column in sales.attributes if column.n_unique() > 1]
        labels = [column for column in varied if not column.dtype.is_numeric()]
        origin, line, extent = None, None, 1.0
        if sales.facts["latitude"].n_unique() > 2:
            origin = geo.middle(sales.numbers("latitude"), sales.numbers("longitude"))
        else:
            line = choose_line(sales, [c for c in labels if c.name not in sources])
        position = _positions(sales, origin, line)
        if origin or line:
            extent = max(float(np.nanquantile(np.hypot(*position.T), 0.7)), 0.05)
        numbers = tuple(
            Number.fit(column, column.name == sales.roles.area)
            for column in varied
            if column.dtype.is_numeric()
        )
        categories = tuple(Category.fit(c, position, c.name in sources) for c in labels)
        area = next((k for k, n in enumerate(numbers) if n.name == sales.roles.area), None)
        precision = _precision(_scores(numbers, _values(numbers, sales)))
        names = [n.name for n in numbers] + [c.name for c in categories]
        blank = [sales.table[name].is_null().to_numpy() for name in names]
        blanks = Blanks.fit(np.reshape(blank, (-1, len(sales))).T, _codes(categories, sales))
        return cls(
            numbers,
            categories,
            area,
            precision,
            blanks,
            origin,
            line,
            extent,
            float(np.isnan(position[:, 0]).mean()),
            sources,
        )

    @property
    def names(self) -> list[str]:
        """The numbers, then the categories: the order of every per-attribute array."""
        return [n.name for n in self.numbers] + [c.name for c in self.categories]

    @cached_property
    def is_derived(self) -> Flags:
        return np.array([name in self.sources for name in self.names], bool)

    @cached_property
    def is_of_address(self) -> Flags:
        return np.array([n in self.sources and n.startswith(OF_ADDRESS) for n in self.names], bool)

    def lack_address(self, homes: Encoded) -> Flags:
        """Whether nothing of each home's address is known. Never so where the sales have none."""
        return np.asarray(
            homes.unknown[:, self.is_of_address].all(axis=1) & self.is_of_address.any()
        )

    def is_on_known_street(self, codes: Ints) -> Flags:
        for category, levels in zip(self.categories, codes.T, strict=True):
            if category.name == STREET:
                return np.asarray((levels != UNSEEN) & (levels < len(category.levels)))
        return np.zeros(len(codes), bool)

    def as_written(self, cells: Cells) -> list[Floats]:
        """The values and codes of the file's own columns, a column at a time."""
        return list(compress([*cells.values.T, *cells.codes.T], ~self.is_derived))

    @property
    def place(self) -> int | None:
        """For sales with no coordinates, the attribute that tells most finely where a home is."""
        line = self.pseudo_coordinates
        return self.names.index(line.names[-1]) if line else None

    def cells(self, homes: Homes) -> Cells:
        values, codes = _values(self.numbers, homes), _codes(self.categories, homes)
        unknown = np.zeros((len(homes), len(self.names)), bool)
        return Cells(values, codes, unknown, np.zeros(len(homes), bool))

    def positions(self, homes: Homes) -> Floats:
        """(home, axis), in kilometres. NaN where a home's own columns do not place it."""
        return _positions(homes, self.origin, self.pseudo_coordinates)

    def encode(self, homes: Homes, years: Floats, cells: Cells | None = None) -> Encoded:
        """`cells` are the homes' own, if they have been checked."""
        cells = cells or self.cells(homes)
        position = self.positions(homes)
        scores = _scores(self.numbers, cells.values)
        return self._assemble(replace(cells, values=scores), position, years)

    def forget(self, homes: Encoded, unknown: Flags, unplaced: Flags) -> Encoded:
        """The same homes, had some attributes and some homes' coordinates not been given."""
        scores = np.where(homes.missing, np.nan, homes.numbers.astype(float))
        position = np.where(
            (unplaced | (homes.position_error > 0))[:, None], np.nan, homes.position
        )
        encoded = self._assemble(
            Cells(scores, homes.codes, unknown, unplaced), position, homes.years
        )
        return replace(encoded, parcels=homes.parcels, folds=homes.folds)

    def _assemble(self, cells: Cells, position: Floats, years: Floats) -> Encoded:
        """The cells' values are standard scores. They and `position` are overwritten."""
        scores, codes, unknown = cells.values, cells.codes, cells.unknown
        place_unknown = cells.place_unknown & np.isnan(position[:, 0])
        of_numbers, of_categories = np.split(unknown, [len(self.numbers)], axis=1)
        missing = np.isnan(scores) & ~of_numbers
        self._fill(scores, missing | of_numbers)
        has_none = missing & self.blanks.is_inapplicable[: len(self.numbers)]
        scores[has_none] = 0
        # A sale's blank was filled from its other facts. With few of those, that is no estimate.
        has_few = 2 * unknown.sum(axis=1, keepdims=True) > unknown.shape[1]
        unknown = np.hstack([of_numbers | (missing & has_few & ~has_none), of_categories])
        codes = np.where(of_categories, np.int32(UNSEEN), codes)
        place, exact = self._place(position, codes), np.zeros(len(years), np.float32)
        # An address that leads nowhere is as good as none.
        is_lost = place_unknown & np.isinf(place[1]) & ~self.is_on_known_street(codes)
        astray = np.outer(is_lost, self.is_of_address)
        unknown |= astray
        codes[astray[:, len(self.numbers) :]] = UNSEEN
        parcels, folds = (np.full(len(years), mark, np.int32) for mark in (NO_PARCEL, ALL_FOLDS))
        return Encoded(
            scores.astype(np.float32),
            missing,
            codes,
            unknown,
            *place,
            place_unknown,
            exact,
            years,
            parcels,
            folds,
            np.empty((len(years), 0, FOLDS + 1), np.float32),
            np.zeros((len(years), FOLDS + 1), np.float32),
        )

    def _fill(self, numbers: Floats, missing: Flags) -> None:
        """With the conditional mean of a Gaussian: x[lost] = -P[lost, lost]⁻¹ P[lost, given] x[given]."""
        numbers[missing] = 0
        for alike in by_pattern(missing):
            lost = np.flatnonzero(missing[alike[0]])
            slopes = np.linalg.solve(self.precision[np.ix_(lost, lost)], self.precision[lost])
            numbers[np.ix_(alike, lost)] = np.clip(
                -np.einsum("ij,kj->ik", numbers[alike], slopes), -CLIP, CLIP
            )

    def _place(self, position: Floats, codes: Ints) -> tuple[Floats, Floats]:
        """A home without coordinates stands with the tightest of its categories, such as its street."""
        lost = np.flatnonzero(np.isnan(position).any(axis=1))
        error = np.zeros(len(position))
        position[lost], error[lost] = 0, np.inf
        for category, levels in zip(self.categories, codes[lost].T, strict=True):
            places = category.places[levels]
            tighter = (levels != UNSEEN) & (
                places[:, 2] < np.minimum(error[lost], TIGHT * self.extent)
            )
            position[lost[tighter]] = places[tighter, :2]
            error[lost[tighter]] = np.maximum(places[tighter, 2], 1e-3)
        return position.astype(np.float32), error.astype(np.float32)


def by_pattern(gaps: Flags) -> list[Ints]:
    """The rows that have any gap, in groups that have the same ones."""
    rows = np.flatnonzero(gaps.any(axis=1))
    if not len(rows):
        return []
    rows = rows[np.lexsort(np.packbits(gaps[rows], axis=1).T)]
    return np.split(rows, 1 + np.flatnonzero((gaps[rows[1:]] != gaps[rows[:-1]]).any(axis=1)))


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


def _values(numbers: tuple[Number, ...], homes: Homes) -> Floats:
    values = np.empty((len(homes), len(numbers)), order="F")
    for index, number in enumerate(numbers):
        values[:, index] = homes.table[number.name].to_numpy()
    return values


def _codes(categories: tuple[Category, ...], homes: Homes) -> Ints:
    codes = np.empty((len(homes), len(categories)), np.int32)
    for index, category in enumerate(categories):
        codes[:, index] = category.codes(homes.table[category.name])
    return codes


def _scores(numbers: tuple[Number, ...], values: Floats) -> Floats:
    scores = np.empty(values.shape)
    for index, number in enumerate(numbers):
        scores[:, index] = number.scores(values[:, index])
    return scores


def _precision(scores: Floats) -> Floats:
    sample = scores[:: 1 + len(scores) // 100_000]
    known, filled = (~np.isnan(sample)).astype(float), np.nan_to_num(sample)
    correlation = filled.T @ filled / (known.T @ known + 10)
    # Correlations taken pair by pair need not make a valid matrix.
    roots, axes = np.linalg.eigh(correlation)
    return np.asarray((axes / np.maximum(roots, 0.03)) @ axes.T)
