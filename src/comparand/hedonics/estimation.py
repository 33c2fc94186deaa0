"""Fitting one formula: by least squares, as an additive model, or through gaps by EM."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.errors import ComparandError
from comparand.hedonics import gaps
from comparand.hedonics.blanks import Exemption, exemptions
from comparand.hedonics.formula import Factor, Formula
from comparand.hedonics.terms import MOST_DUMMIES, Encoding, Encodings, Levels, Values, encode
from comparand.hedonics.variables import Variables
from comparand.messages import option
from comparand.options import Regression
from comparand.stats.design import Design
from comparand.stats.estimates import Estimates
from comparand.stats.gam import Smoothing, fit_gam
from comparand.stats.ols import fit_ols
from comparand.text import count, listing

FEW_GAPS = 0.05
"""Where EM cannot be used, up to this share of incomplete rows is dropped by default."""
NOT_APPLICABLE = "{}[not applicable]"


@dataclass(frozen=True)
class Problem:
    """A formula's columns on the rows that it uses."""

    formula: Formula
    values: Values
    encodings: Encodings
    design: Design
    """Its response is less `offset`."""
    offset: float
    exempt: dict[Factor, Exemption]
    """The numbers that do not apply to some kind of home."""
    notes: tuple[str, ...]

    @cached_property
    def holes(self) -> list[Flags]:
        return gaps.holes_of(self.encodings, self.design, self.values)

    @cached_property
    def complete(self) -> Flags:
        return np.asarray(~np.any([np.zeros(len(self.values), bool), *self.holes], axis=0))

    @property
    def penalised(self) -> list[slice]:
        pairs = zip(self.encodings.terms, self.design.spans, strict=True)
        return [
            slice(span.start, span.start + term.spline.penalised) if term.spline else span
            for term, span in pairs
            if term.is_smooth
        ]

    def by_column(self, flags: list[bool]) -> Flags:
        """One flag per term, as one per column."""
        return np.repeat(flags, [block.width for block in self.design.blocks])

    @property
    def is_additive(self) -> bool:
        return any(
            t.is_smooth for t in (*self.encodings.terms, *filter(None, [self.encodings.absorbed]))
        )


@dataclass(frozen=True)
class Fit:
    problem: Problem
    estimates: Estimates
    smoothing: Smoothing | None = None
    filling: gaps.Filling | None = None


def pose(formula: Formula, variables: Variables, settings: Regression) -> Problem:
    exempt = _inapplicable(formula, variables) if settings.missing != "drop" else {}
    variables, notes = _usable_rows(formula, variables, settings, exempt)
    values = Values(variables, fills_for(exempt, variables))
    response = values.numbers(formula.response)
    _check_arithmetic(formula, values)
    if np.ptp(response) == 0:
        raise ComparandError(f"{formula.response.label} is the same in every row.")
    encodings, blocks = encode(formula, values, blank_is_level=settings.missing != "em")
    markers = {factor.variables[0]: factor for factor in exempt}
    for name, factor in markers.items():
        encodings = replace(
            encodings,
            terms=(
                *encodings.terms,
                Encoding((), {}, (NOT_APPLICABLE.format(name),), marks=factor),
            ),
        )
        blocks.append(encodings.terms[-1].block(values))
        notes.append(f"A blank {name} goes with {exempt[factor]}, so it is not filled.")
    weights = None if settings.weights is None else _weights(variables, settings.weights)
    offset = float(response.mean()) if formula.intercept else 0.0
    design = Design(tuple(blocks), response - offset, weights, encodings.groups(values))
    needed = design.width + (0 if design.groups is None else int(design.groups.max()) + 1)
    problem = Problem(formula, values, encodings, design, offset, exempt, tuple(notes))
    if len(values) <= needed and not (problem.is_additive and len(values) > design.width):
        raise ComparandError(
            f"The model has {count(needed, 'coefficient')} but only {count(len(values), 'row')}. "
            "Use fewer terms, or categories with fewer levels."
        )
    if not design.width:
        raise ComparandError("The formula needs a term besides the fixed effects.")
    return problem


def estimate(problem: Problem, settings: Regression, with_errors: bool = True) -> Fit:
    errors = settings.se if with_errors else None
    design, encodings = problem.design, problem.encodings
    if problem.is_additive:
        penalised = [span for span in problem.penalised if span.stop > span.start]
        is_random = encodings.absorbed is not None and encodings.absorbed.is_random
        return Fit(problem, *fit_gam(design, penalised, is_random, settings.smoothing))
    clusters = (
        _clusters(problem.values.variables, settings.cluster) if settings.se == "cluster" else None
    )
    if problem.complete.all() and settings.sigma is None:
        return Fit(problem, fit_ols(design, errors or "classical", clusters))
    estimates, filling = gaps.fit_em(
        design, problem.holes, encodings.names, errors, clusters, settings.sigma
    )
    return Fit(problem, estimates, filling=filling)


def fills_for(
    exempt: dict[Factor, Exemption],
    variables: Variables,
    stand_ins: dict[Factor, float] | None = None,
) -> dict[Factor, tuple[Flags, float]]:
    fills = {}
    for factor, exemption in exempt.items():
        rows = (
            variables.gaps(factor)
            & exemption.covers(variables.column(exemption.category)).to_numpy()
        )
        fills[factor] = (
            rows,
            stand_ins[factor] if stand_ins else float(np.nanmedian(variables.numbers(factor))),
        )
    return fills


def _inapplicable(formula: Formula, variables: Variables) -> dict[Factor, Exemption]:
    plain = [
        f for f in formula.factors if f.kind in ("value", "category") and len(f.variables) == 1
    ]
    headers = {f: header for f in plain if (header := variables.header(f.variables[0]))}
    found = exemptions(variables.homes.table, headers.values())
    return {
        factor: found[header]
        for factor, header in headers.items()
        if header in found and factor.kind == "value"
    }


def _usable_rows(
    formula: Formula, variables: Variables, settings: Regression, exempt: dict[Factor, Exemption]
) -> tuple[Variables, list[str]]:
    fills, holes = fills_for(exempt, variables), {}
    for factor in (formula.response, *formula.factors):
        hole = variables.gaps(factor)
        if hole.all():
            raise ComparandError(
                f"{factor.label} is missing in every row. Leave it out of the formula."
            )
        is_level = variables.is_category(factor) and settings.missing == "auto"
        if hole.any() and not is_level:
            holes[factor] = hole & ~fills[factor][0] if factor in fills else hole
    holes = {factor: hole for factor, hole in holes.items() if hole.any()}
    if not holes:
        return variables, []
    dropped, why = holes.pop(formula.response, np.zeros(len(variables), bool)), ""
    if holes and (
        settings.missing == "drop" or (why := _obstacle(formula, variables, settings, list(holes)))
    ):
        dropped = np.any([dropped, *holes.values()], axis=0)
        if why and (settings.missing == "em" or dropped.mean() > FEW_GAPS):
            raise ComparandError(
                f"{count(int(dropped.sum()), 'row')} lack {listing([f.label for f in holes], 4)}, and EM "
                f"cannot be used with {why}. Change the formula, or use {option('missing', 'drop')}."
            )
    if dropped.all():
        raise ComparandError(f"No row is complete, so {option('missing', 'drop')} leaves nothing.")
    if not dropped.any():
        return variables, []
    note = f"Dropped {count(int(dropped.sum()), 'incomplete row')}"
    note += f", because EM cannot be used with {why}." if why else "."
    return Variables(variables.homes.take(~dropped), variables.centre), [note]


def _obstacle(
    formula: Formula, variables: Variables, settings: Regression, incomplete: list[Factor]
) -> str:
    """What in the model has no closed form beside gaps, or nothing."""
    uses = Counter(name for term in formula.terms for factor in term for name in factor.variables)
    interacting = {factor for term in formula.terms if len(term) > 1 for factor in term}
    if any(factor.kind in ("smooth", "random") for factor in formula.factors):
        return "smooth terms"
    if any(f in interacting or max(uses[name] for name in f.variables) > 1 for f in incomplete):
        return "an interaction or a second term in an incomplete attribute"
    if settings.weights or not formula.intercept:
        return "weights, or a model with no intercept"
    categories = [f for f in formula.factors if variables.is_category(f)]
    if any(variables.labels(factor).n_unique() > MOST_DUMMIES for factor in categories):
        return f"a category of more than {MOST_DUMMIES} levels"
    return ""


def _check_arithmetic(formula: Formula, values: Values) -> None:
    for factor in (formula.response, *formula.factors):
        if factor.is_bare or values.variables.is_category(factor):
            continue
        numbers = (
            values.points(factor).sum(axis=1) if factor.kind == "smooth" else values.numbers(factor)
        )
        if len(failed := np.flatnonzero(np.isinf(numbers))):
            name, homes = factor.variables[0], values.variables.homes
            raise ComparandError(
                f"{factor.label} cannot be computed for {count(len(failed), 'row')} of {homes.source}: in "
                f"row {homes.facts['row'][int(failed[0])]}, {name} is "
                f"{values.variables.column(name)[int(failed[0])]}. Use log1p, or the column as it is."
            )


def _weights(variables: Variables, name: str) -> Floats:
    weights = variables.numbers(Factor.of(name))
    if len(bad := np.flatnonzero(~(weights > 0))):
        row = variables.homes.facts["row"][int(bad[0])]
        raise ComparandError(
            f"{option('weights', name)} must be positive, but is {weights[bad[0]]} in row {row}."
        )
    return weights


def _clusters(variables: Variables, name: str | None) -> Ints:
    assert name is not None
    factor = Factor.of(name)
    labels = variables.labels(factor)
    levels = Levels.fit(factor, labels, blank_is_level=True)
    if len(levels.names) < 2:
        raise ComparandError(f"{option('cluster', name)} needs at least two groups.")
    return levels.codes(labels)
