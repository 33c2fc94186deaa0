"""A formula's terms as columns. The encoding is frozen, so new homes get the sales' own."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats, Ints
from comparand.errors import ComparandError, LimitError, suggestion
from comparand.hedonics.formula import Factor, Formula, Term
from comparand.hedonics.variables import Variables
from comparand.reading.parsing.labels import label_keys
from comparand.stats.design import Block
from comparand.stats.splines import Spline, discretise

BLANK = "(blank)"
UNSEEN, UNKNOWN = -1, -2
MOST_DUMMIES = 150
"""The category with the most levels is absorbed if it has more than this."""
MOST_COLUMNS = 2500


@dataclass(frozen=True)
class Levels:
    names: tuple[str, ...]
    """The baseline first."""

    @classmethod
    def fit(cls, factor: Factor, labels: pl.Series, blank_is_level: bool) -> "Levels":
        distinct = labels.unique()
        known = distinct.drop_nulls()
        is_numeric = not known.cast(pl.Float64, strict=False).has_nulls()
        names = sorted(known.to_list(), key=float if is_numeric else str)
        names += [BLANK] * (blank_is_level and distinct.has_nulls())
        if factor.base is not None:
            place = cls(tuple(names)).codes(pl.Series([factor.base]))[0]
            if place < 0:
                raise ComparandError(
                    f"{factor.label}: no sale has that level. {suggestion(factor.base, names)}"
                )
            names.insert(0, names.pop(place))
        return cls(tuple(names))

    def codes(self, labels: pl.Series) -> Ints:
        filled = labels.fill_null(BLANK) if labels.has_nulls() else labels
        codes = filled.cast(pl.Enum(self.names), strict=False).to_physical()
        if codes.has_nulls():
            known = dict(
                zip(
                    label_keys(pl.Series(self.names, dtype=pl.String)),
                    range(len(self.names)),
                    strict=True,
                )
            )
            others = filled.filter(codes.is_null()).unique()
            found = [
                UNKNOWN if key == BLANK else known.get(key, UNSEEN) for key in label_keys(others)
            ]
            codes = codes.cast(pl.Int64).fill_null(
                filled.replace_strict(others, found, default=None)
            )
        return codes.to_numpy().astype(np.intp)


@dataclass(frozen=True)
class Encoding:
    """One term."""

    term: Term
    levels: dict[Factor, Levels]
    """Of its categories."""
    names: tuple[str, ...]
    table: Floats | None = None
    """The columns for each combination of levels."""
    centre: float = 0.0
    """Taken off a plain number to keep the digits; the intercept is put right afterwards."""
    spline: Spline | None = None
    is_random: bool = False
    marks: Factor | None = None
    """For the flag of the rows to which a number does not apply: that number."""

    @cached_property
    def label(self) -> str:
        return ":".join(factor.label for factor in self.term) or self.names[0]

    @property
    def is_smooth(self) -> bool:
        return self.is_random or self.spline is not None

    def keeping(self, columns: Flags) -> "Encoding":
        names = tuple(name for name, kept in zip(self.names, columns, strict=True) if kept)
        return replace(
            self, names=names, table=None if self.table is None else self.table[:, columns]
        )

    def block(self, values: "Values") -> Block:
        """Gaps give NaN, and an unknown level the baseline: the caller must deal with both."""
        if self.marks is not None:
            return Block(values.fills[self.marks][0].astype(float))
        if self.spline is not None:
            points = values.points(self.term[0])
            return Block(
                index=np.arange(len(points)), table=self.spline.basis(np.nan_to_num(points))
            )
        scale, index = None, None
        for factor in self.term:
            if factor in self.levels:
                codes = np.maximum(values.codes(factor, self.levels[factor]), 0)
                index = codes if index is None else index * len(self.levels[factor].names) + codes
            else:
                scale = values.numbers(factor) if scale is None else scale * values.numbers(factor)
        if index is None:
            scale = np.ones(len(values)) if scale is None else scale - self.centre
        return Block(scale, index, self.table)


class Values:
    """The factors' values for one set of homes, each worked out once."""

    def __init__(
        self, variables: Variables, fills: dict[Factor, tuple[Flags, float]] | None = None
    ) -> None:
        self.variables, self.fills = variables, fills or {}
        """`fills` gives the rows to which a number does not apply, and what stands in there."""
        self._numbers: dict[Factor, Floats] = {}
        self._codes: dict[Factor, Ints] = {}

    def __len__(self) -> int:
        return len(self.variables)

    def numbers(self, factor: Factor) -> Floats:
        if factor not in self._numbers:
            numbers = self.variables.numbers(factor)
            if factor in self.fills:
                numbers = np.where(*self.fills[factor], numbers)
            self._numbers[factor] = numbers
        return self._numbers[factor]

    def points(self, factor: Factor) -> Floats:
        return np.column_stack(
            [self.variables.numbers(factor, k) for k in range(len(factor.arguments))]
        )

    def codes(self, factor: Factor, levels: Levels) -> Ints:
        if factor not in self._codes:
            self._codes[factor] = levels.codes(self.variables.labels(factor))
        return self._codes[factor]


@dataclass(frozen=True)
class Encodings:
    terms: tuple[Encoding, ...]
    absorbed: Encoding | None

    @property
    def names(self) -> list[str]:
        return [name for term in self.terms for name in term.names]

    @property
    def has_intercept(self) -> bool:
        return bool(self.terms) and self.terms[0].names == ("Intercept",)

    @property
    def levels(self) -> dict[Factor, Levels]:
        terms = [*self.terms, *filter(None, [self.absorbed])]
        return {factor: levels for term in terms for factor, levels in term.levels.items()}

    def groups(self, values: Values) -> Ints | None:
        if self.absorbed is None:
            return None
        return values.codes(*next(iter(self.absorbed.levels.items())))


def encode(formula: Formula, values: Values, blank_is_level: bool) -> tuple[Encodings, list[Block]]:
    variables = values.variables
    levels = {
        factor: Levels.fit(factor, variables.labels(factor), blank_is_level)
        for factor in formula.factors
        if variables.is_category(factor)
    }
    interacting = {factor for term in formula.terms if len(term) > 1 for factor in term}
    large = [f for f in levels if len(levels[f].names) > MOST_DUMMIES and f not in interacting]
    absorbed = None
    if factor := max(large, key=lambda f: len(levels[f].names), default=None):
        absorbed = Encoding(
            (factor,), {factor: levels[factor]}, (), is_random=factor.kind in ("smooth", "random")
        )
    is_fixed = absorbed is not None and not absorbed.is_random
    terms = [Encoding((), {}, ("Intercept",))] if formula.intercept and not is_fixed else []
    blocks = [term.block(values) for term in terms]
    present = {frozenset(term) for term in formula.terms}
    has_constant = formula.intercept or is_fixed
    for term in formula.terms:
        if absorbed and term == absorbed.term:
            continue
        own = {factor: levels[factor] for factor in term if factor in levels}
        width = math.prod(len(found.names) for found in own.values())
        if width + sum(len(done.names) for done in terms) > MOST_COLUMNS:
            raise LimitError(
                f"With {':'.join(f.label for f in term)} the model has more than {MOST_COLUMNS:,} "
                "columns. Only one category, outside any interaction, can have thousands of levels."
            )
        if term[0].kind == "smooth" and not own:
            encoding, block = _smooth(term[0], values)
        else:
            # As in R: a category needs a baseline where the term without it is in the model.
            reduced = {
                f: frozenset(term) - {f} in present or (len(term) == 1 and has_constant)
                for f in own
            }
            encoding = _parametric(term, own, reduced)
            if not own and (formula.intercept or is_fixed):
                scale = encoding.block(values).rows(slice(None, None, 1 + len(values) // 1000))
                known = scale[np.isfinite(scale)]
                encoding = replace(encoding, centre=float(known.mean()) if len(known) else 0.0)
            block = encoding.block(values)
            has_constant |= len(term) == 1 and bool(own) and not encoding.is_random
        terms.append(encoding)
        blocks.append(block)
    return Encodings(tuple(terms), absorbed), blocks


def _parametric(term: Term, levels: dict[Factor, Levels], reduced: dict[Factor, bool]) -> Encoding:
    is_random = term[0].kind in ("smooth", "random")
    tables, names = [], []
    for factor in term:
        if factor not in levels:
            names.append([factor.label])
            continue
        skip, found = int(reduced[factor] and not is_random), levels[factor].names
        tables.append(np.eye(len(found))[:, skip:])
        names.append([f"{factor.label}[{'T.' * skip}{name}]" for name in found[skip:]])
    table = np.asarray(reduce(lambda a, b: np.asarray(np.kron(a, b)), tables)) if tables else None
    return Encoding(term, levels, tuple(map(":".join, product(*names))), table, is_random=is_random)


def _smooth(factor: Factor, values: Values) -> tuple[Encoding, Block]:
    index, points = discretise(values.points(factor))
    if len(points) <= points.shape[1]:
        raise ComparandError(f"{factor.label} does not vary enough to be smoothed.")
    spline, table = Spline.fit(points, np.bincount(index).astype(float), factor.size)
    names = tuple(f"{factor.label}.{column + 1}" for column in range(table.shape[1]))
    return Encoding((factor,), {}, names, spline=spline), Block(index=index, table=table)
