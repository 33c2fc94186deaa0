"""The `hedonic` job: choose the formula and its form, select terms, and fit."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import polars as pl

from comparand import progress
from comparand.errors import ComparandError
from comparand.hedonics.automatic import FORMS, automatic_formula, in_form
from comparand.hedonics.blanks import exemptions
from comparand.hedonics.collinearity import without_repeats
from comparand.hedonics.estimation import Fit, Problem, estimate, pose
from comparand.hedonics.formula import Formula, parse
from comparand.hedonics.gaps import GapsError
from comparand.hedonics.result import Hedonic
from comparand.hedonics.variables import Variables
from comparand.messages import option
from comparand.options import Regression, split
from comparand.reading import Source, read_sales
from comparand.reading.places import centre_of
from comparand.reading.reasons import LeftOut
from comparand.sales import Sales
from comparand.stats import stepwise
from comparand.stats.ols import within_products
from comparand.text import listing


def hedonic(sales: Source | Sales, formula: str | Formula | None = None, **options: Any) -> Hedonic:
    """A regression study. `options` are those of `Regression` and `Reading`."""
    settings, options = split(Regression, options)
    sales = read_sales(sales, **options)
    variables = Variables(sales, centre_of(sales, settings.centre))
    notes = []
    if settings.cluster or settings.se == "cluster":
        settings = replace(
            settings, se="cluster", cluster=settings.cluster or _finest_category(sales)
        )
    if formula is None:
        return _automatic(sales, variables, settings)
    if isinstance(formula, Formula):
        chosen = formula
    else:
        chosen = parse(formula, sales.layout.features)
        headers = {variables.header(name) for factor in chosen.factors for name in factor.variables}
        if leaks := [
            name
            for name, why in sales.ignored.items()
            if why is LeftOut.FROM_PRICE and name in headers
        ]:
            notes.append(
                f"{listing(leaks)} is computed from the price, so this fit proves nothing."
            )
    return _study(
        sales, variables, chosen, settings, notes, "typed" if isinstance(formula, str) else "built"
    )


def _automatic(sales: Sales, variables: Variables, settings: Regression) -> Hedonic:
    exempt = exemptions(sales.table, sales.layout.features)
    applies = {name: ~rule.covers(sales.table[rule.category]) for name, rule in exempt.items()}
    formula, left_out = automatic_formula(variables, applies)
    numbers = [f.label for f in formula.factors if not variables.is_text(f)]
    gaps = {name: variables.column(name).null_count() for name in numbers}
    spare = sorted((n for n in numbers if gaps[n] and n != sales.roles.area), key=gaps.__getitem__)
    while True:
        reasons = "; ".join(f"{name}, as {why}" for name, why in left_out.items())
        notes = [f"Not in the formula: {reasons}."] if left_out else []
        try:
            return _study(sales, variables, formula, settings, notes, "automatic")
        except GapsError:
            if not spare:
                raise
            left_out[spare.pop()] = "EM could not work through its gaps"
            formula = formula.with_terms([t for t in formula.terms if t[0].label not in left_out])


def _study(
    sales: Sales,
    variables: Variables,
    chosen: Formula,
    settings: Regression,
    notes: list[str],
    origin: Literal["typed", "built", "automatic"],
) -> Hedonic:
    def posed(candidate: Formula) -> Problem:
        return without_repeats(pose(candidate, variables, settings), forgiving=origin != "typed")

    forms, steps = None, None
    if settings.form:
        chosen = in_form(chosen, settings.form, variables)
    elif origin == "automatic":
        candidates, scores = [in_form(chosen, form, variables) for form in FORMS], []
        for done, candidate in enumerate(candidates):
            progress.report("Comparing the forms", done / 4)
            scores.append(_price_aic(estimate(posed(candidate), settings, with_errors=False)))
        chosen = candidates[int(np.argmin(scores))]
        forms = pl.DataFrame({"form": FORMS, "AIC on the price scale": scores})
    progress.report("Fitting the regression", 0.75)
    problem = posed(chosen)
    if settings.select:
        chosen, steps = _select(problem, settings)
        notes.append("The terms were selected on these sales, and the p-values ignore that.")
        if problem.complete.all():
            # The same rows, even where the term that cost some has gone.
            variables = problem.values.variables
            notes += [note for note in problem.notes if note.startswith("Dropped")]
        else:
            notes.append(
                "The selection used EM's expected cross-products, as if they were observed."
            )
        problem = posed(chosen)
    return Hedonic(sales, estimate(problem, settings), settings, forms, steps, tuple(notes))


def _finest_category(sales: Sales) -> str:
    levels = {c.name: c.n_unique() for c in sales.attributes if c.dtype == pl.String}
    if max(levels.values(), default=0) < 10:
        raise ComparandError(
            f"{option('se', 'cluster')} needs groups. Name their column with {option('cluster')}."
        )
    return max(levels, key=levels.__getitem__)


def _price_aic(fit: Fit) -> float:
    """AIC with the Jacobian of the log, so that every form is judged on the price itself."""
    problem = fit.problem
    logs = problem.design.response.sum() + problem.offset * len(problem.values)
    likelihood = fit.estimates.log_likelihood - (logs if problem.formula.response.is_log else 0)
    return float(2 * (fit.estimates.parameters + 1 - likelihood))


def _select(problem: Problem, settings: Regression) -> tuple[Formula, pl.DataFrame]:
    if problem.is_additive:
        raise ComparandError(
            f"{option('select', settings.select)} does not apply to smooth terms, "
            "whose penalties already shrink what is not needed."
        )
    assert settings.select
    design, terms = problem.design, problem.encodings.terms
    if problem.complete.all():
        products = within_products(design)
    else:
        products = estimate(problem, settings, with_errors=False).estimates.products
    factors = [set(term.term) for term in terms]
    contains = np.array([[bool(inner) and inner < outer for inner in factors] for outer in factors])
    forced = np.array([not term.term for term in terms])
    absorbed = 0 if design.groups is None else int(design.groups.max()) + 1
    kept, path = stepwise.select(
        products, design.spans, contains, forced, len(problem.values), absorbed, settings.select
    )
    staying = {term.term for term, keep in zip(terms, kept, strict=True) if keep}
    staying |= {problem.encodings.absorbed.term} if problem.encodings.absorbed else set()
    rows = [
        ("added" if entered else "removed", terms[k].label, score) for k, entered, score in path
    ]
    schema = {
        "step": pl.String,
        "term": pl.String,
        "AIC" if settings.select == "aic" else "p": pl.Float64,
    }
    formula = problem.formula.with_terms(
        [term for term in problem.formula.terms if term in staying]
    )
    return formula, pl.DataFrame(rows, schema, orient="row")
