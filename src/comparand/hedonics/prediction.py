"""Using a fit: prices for new homes, and the sales with their gaps filled."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import special

from comparand.compute import blocks
from comparand.errors import ComparandError
from comparand.hedonics import gaps
from comparand.hedonics.estimation import Fit, fills_for
from comparand.hedonics.terms import UNSEEN, Values
from comparand.hedonics.variables import Variables
from comparand.layout import Layout
from comparand.remarks import Remarks
from comparand.sales import Homes, Sales
from comparand.stats.design import Design
from comparand.text import listing


def layout_for(fit: Fit, sales: Sales) -> Layout:
    """The sales' layout, with every column that the formula names, even one left out of models."""
    variables = fit.problem.values.variables
    named = {variables.header(name) for f in fit.problem.formula.factors for name in f.variables}
    if protected := [name for name in sales.protected if name in named]:
        raise ComparandError(
            f"The formula names {listing(list(map(repr, protected)))}, which is about people. It may be "
            "studied, but never set a value. To predict, fit a formula without it."
        )
    return sales.layout_with(
        [*named, *(exemption.category for exemption in fit.problem.exempt.values())]
    )


def predict(fit: Fit, homes: Homes, level: float) -> pl.DataFrame:
    problem, estimates, encodings = fit.problem, fit.estimates, fit.problem.encodings
    known = problem.values.variables
    if known.homes.has("date"):
        homes = replace(
            homes,
            facts=homes.facts.with_columns(
                pl.col("date").fill_null(known.homes.facts["date"].max())
            ),
        )
    variables = Variables(homes, known.centre, known.homes)
    stand_ins = {factor: value for factor, (_, value) in problem.values.fills.items()}
    values = Values(variables, fills_for(problem.exempt, variables, stand_ins))
    remarks = Remarks(len(homes))
    with np.errstate(invalid="ignore"):
        design = Design(tuple(term.block(values) for term in encodings.terms), np.zeros(len(homes)))
    holes = gaps.holes_of(encodings, design, values)
    for factor, levels in encodings.levels.items():
        if (unseen := values.codes(factor, levels) == UNSEEN).any():
            text = f"no sale has {factor.variables[0]} " + variables.labels(factor)
            # A random effect is zero for a level not yet seen, which is what it is for.
            (remarks.note if factor.kind in ("smooth", "random") else remarks.refuse)(unseen, text)
    usable = []
    for term, block, hole, trained in zip(
        encodings.terms, design.blocks, holes, problem.holes, strict=True
    ):
        broken = np.zeros(len(homes), bool) if block.scale is None else np.isinf(block.scale)
        if term.spline is not None:
            hole |= ~np.isfinite(values.points(term.term[0])).all(axis=1)
        remarks.refuse(broken, f"{term.label} cannot be computed")
        (remarks.note if trained.any() else remarks.refuse)(hole, f"no {term.label}")
        scale = None if block.scale is None else np.nan_to_num(block.scale, posinf=0, neginf=0)
        if term.is_random:
            scale = 1.0 * (values.codes(*next(iter(term.levels.items()))) >= 0)
        usable.append(replace(block, scale=scale))
        hole &= trained.any()
    design = replace(design, blocks=tuple(usable))

    noise = estimates.rss / (len(problem.values) - estimates.parameters)
    weights = problem.design.weights
    variance = np.full(len(homes), noise / (1 if weights is None else weights.mean()))
    centre = np.full(len(homes), problem.offset)
    filled = None
    if fit.filling is not None:
        filled, added = fit.filling.predict(design, holes)
        variance += added
    groups, totals = encodings.groups(values), problem.design.group_totals
    for part in blocks(len(homes), 4096):
        rows = design.rows(part) if filled is None else filled[part]
        centre[part] += rows @ estimates.coefficients
        if groups is not None and totals is not None and estimates.group_effects is not None:
            own, seen = np.maximum(groups[part], 0), groups[part] >= 0
            penalty = fit.smoothing.group_penalty if fit.smoothing else 0.0
            weight = np.maximum(seen * totals.weights[own] + penalty, 1e-9)
            centre[part] += seen * estimates.group_effects[own]
            variance[part] += noise / weight
            rows = rows - (seen / weight)[:, None] * totals.x[own]
        variance[part] += np.einsum("ij,ij->i", rows @ estimates.covariance, rows)
    if groups is not None and encodings.absorbed and not encodings.absorbed.is_random:
        remarks.refuse(groups < 0, f"no {encodings.absorbed.label}")
    reach = special.stdtrit(estimates.freedom, (1 + level) / 2) * np.sqrt(variance)
    figures = {"value": centre, "mean": centre, "low": centre - reach, "high": centre + reach}
    if problem.formula.response.is_log:
        figures = {name: np.exp(np.minimum(logs, 700)) for name, logs in figures.items()}
        figures["mean"] *= np.mean(np.exp(estimates.residuals))
    return remarks.table(homes, figures)


def completed(fit: Fit) -> pl.DataFrame:
    problem = fit.problem
    variables = problem.values.variables
    names = [
        name for f in (problem.formula.response, *problem.formula.factors) for name in f.variables
    ]
    table = {
        "row": variables.homes.facts["row"],
        **{name: variables.column(name) for name in names},
    }
    for term, span, hole in zip(
        problem.encodings.terms, problem.design.spans, problem.holes, strict=True
    ):
        if fit.filling is None or not hole.any():
            continue
        factor, expected = term.term[0], fit.filling.completed[:, span]
        name = factor.variables[0]
        if term.levels and term.table is not None:
            distances = ((expected[:, None, :] - term.table) ** 2).sum(axis=2)
            filled = pl.Series(term.levels[factor].names)[distances.argmin(axis=1)]
            table[name] = variables.labels(factor)
        elif factor.is_bare or (factor.is_log and factor == factor.of(name, "log")):
            filled = pl.Series(
                (np.exp if factor.is_log else np.asarray)(expected[:, 0] + term.centre)
            )
        else:
            name, filled = factor.label, pl.Series(expected[:, 0] + term.centre)
            table[name] = filled
        table[name] = filled.zip_with(pl.Series(hole), table[name])
        table[f"{name} filled"] = pl.Series(hole)
    return pl.DataFrame(table)
