"""A sensible formula from the columns, and its linear, half-log and log-log forms."""

import re
from dataclasses import replace
from typing import Literal

import polars as pl

from comparand.hedonics.formula import Factor, Formula
from comparand.hedonics.terms import MOST_DUMMIES
from comparand.hedonics.variables import DISTANCE, PERIODS, Variables
from comparand.reading.headers import words

Form = Literal["linear", "half-log", "log-log"]
FORMS: tuple[Form, ...] = ("linear", "half-log", "log-log")
MOST_LEVELS = 40
ROWS_PER_DISTRICT = 15
ROWS_PER_COLUMN = 5


def automatic_formula(
    variables: Variables, applies: dict[str, pl.Series], by_period: bool = True
) -> tuple[Formula, dict[str, str]]:
    """The linear form, and why any attribute is not in it. `applies` marks where a number is meant."""
    homes = variables.homes
    names = list(homes.layout.features)
    if variables.centre and not any(re.search(r"^distance$|dist.*cent", words(n)) for n in names):
        names.append(DISTANCE)
    if homes.has("date"):
        counts = {name: variables.column(name).drop_nulls().n_unique() for name in PERIODS}
        fitting = [name for name, count in counts.items() if 1 < count <= min(24, len(homes) / 100)]
        names += fitting[-1:] * by_period or ["date"] * (counts["sale_month"] > 1)
    left_out, widths, strengths = {}, {}, {}
    price = homes.facts["price"].log()
    for name in names:
        column = variables.column(name)
        meant = column.filter(applies[name]) if name in applies else column
        is_text = column.dtype == pl.String
        distinct = (column if is_text else column.drop_nulls()).n_unique()
        if distinct < 2:
            left_out[name] = "it does not vary"
        elif is_text and distinct > max(
            MOST_LEVELS, min(MOST_DUMMIES, len(homes) / ROWS_PER_DISTRICT)
        ):
            left_out[name] = f"it has {distinct:,} levels"
        elif not is_text and meant.null_count() > len(meant) / 2:
            left_out[name] = "it is mostly missing"
        else:
            widths[name] = distinct - 1 if is_text else 1
            frame = pl.DataFrame({"x": column, "price": price})
            x = pl.col("price").mean().over("x") if is_text else pl.col("x")
            explained = frame.select((pl.corr(x, "price") ** 2).fill_nan(0)).item() or 0
            strengths[name] = explained - widths[name] / len(homes) + (name == homes.roles.area)
    # One large category is let in, since it is usually the place, and leaving that out biases the rest.
    district = max(
        (n for n in widths if widths[n] >= MOST_LEVELS), key=strengths.__getitem__, default=None
    )
    room = len(homes) / ROWS_PER_COLUMN
    for name in sorted(strengths, key=strengths.__getitem__, reverse=True):
        if widths[name] >= MOST_LEVELS and name != district:
            left_out[name] = f"it has {widths[name] + 1:,} levels"
        elif widths[name] > room:
            left_out[name] = "there are too few sales for it"
        else:
            room -= widths[name]
    terms = tuple((Factor.of(name),) for name in names if name not in left_out)
    return Formula(Factor.of(homes.roles.price or "price"), terms), left_out


def in_form(formula: Formula, form: Form, variables: Variables) -> Formula:
    """Log the bare response and, for log-log, each bare size: a positive number with a real spread."""

    def is_size(factor: Factor) -> bool:
        if not factor.is_bare or variables.is_text(factor):
            return False
        values = variables.column(factor.label).drop_nulls().to_numpy()
        return (
            len(values) > 0
            and 0 < 1.5 * values.min() < values.max()
            and len(set(values[:5000])) > 12
        )

    response = formula.response
    if form != "linear" and response.is_bare:
        response = Factor.of(response.label, "log")
    logged = {
        f: Factor.of(f.label, "log") for f in formula.factors if form == "log-log" and is_size(f)
    }
    terms = dict.fromkeys(
        tuple(logged.get(factor, factor) for factor in term) for term in formula.terms
    )
    return replace(formula, response=response, terms=tuple(terms))
