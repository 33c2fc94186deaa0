"""A regression's charts."""

import numpy as np
import polars as pl
from plotly.graph_objects import Figure
from scipy import special

from comparand.charts import maps, plots
from comparand.hedonics import tables
from comparand.hedonics.estimation import Fit
from comparand.hedonics.terms import Encoding

MOST_PARTIALS = 4
MOST_CORRELATED = 14


def figures(fit: Fit, importance: pl.DataFrame, pearson: pl.DataFrame) -> dict[str, Figure]:
    charts = {}
    response = fit.problem.formula.response.label
    if len(importance):
        charts["importance"] = plots.pareto(
            importance["variable"], importance["percent"], "Share of what the model explains"
        )
    if len(pearson) > 2:
        top = np.sort(
            np.argsort(-pearson[response].abs().to_numpy(), kind="stable")[:MOST_CORRELATED]
        )
        matrix = pearson.drop("").to_numpy()[np.ix_(top, top)]
        charts["correlations"] = plots.heat_map(
            matrix, pearson[""][top].to_list(), "Pearson correlations"
        )
    ranks = {name: rank for rank, name in enumerate(importance["variable"])}
    curves = [
        (term, span)
        for term, span in tables.terms_of(fit)
        if term.spline or (len(term.term) == 1 and not term.levels and _is_continuous(fit, term))
    ]
    curves.sort(key=lambda pair: (not pair[0].spline, ranks.get(pair[0].term[0].variables[0], 0)))
    for term, span in curves[: max(MOST_PARTIALS, sum(bool(term.spline) for term, _ in curves))]:
        charts[term.label] = _partial(fit, term, span)
    fitted, residuals = (array[fit.problem.complete] for array in tables.fitted_and_residuals(fit))
    if len(fitted):
        title = "Residuals, which should form a level band"
        charts["residuals"] = plots.scatter(
            fitted, residuals, title, f"Fitted {response}", "Residual", 0
        )
        shares = (np.arange(min(len(fitted), 400)) + 0.5) / min(len(fitted), 400)
        scores = np.quantile(residuals / (residuals.std() or 1), shares)
        title = "Residuals against a normal distribution"
        charts["normality"] = plots.scatter(
            special.ndtri(shares), scores, title, "Normal score", "Residual score", 1
        )
    return charts


def _is_continuous(fit: Fit, term: Encoding) -> bool:
    return len(np.unique(fit.problem.values.numbers(term.term[0])[:2000])) > 12


def _partial(fit: Fit, term: Encoding, span: slice) -> Figure:
    """The term's effect with its 95% band, over the component-plus-residual points."""
    factor, estimates, rows = term.term[0], fit.estimates, fit.problem.complete
    rows = rows if rows.any() else ~fit.problem.values.variables.gaps(factor)
    points, slopes = fit.problem.values.points(factor)[rows], estimates.coefficients[span]
    effect = fit.problem.design.blocks[fit.problem.design.spans.index(span)].times(slopes)[rows]
    title, unit = f"Effect of {term.label}", f"Effect on {fit.problem.formula.response.label}"
    if points.shape[1] == 2:
        homes = fit.problem.values.variables.homes.facts.filter(rows)
        if any(np.array_equal(axis, homes["latitude"].to_numpy()) for axis in points.T):
            shares = 100 * (
                np.expm1(effect)
                if fit.problem.formula.response.is_log
                else effect / fit.problem.offset
            )
            return maps.measure_map(homes.with_columns(effect=shares), "effect", title, signed=True)
        return plots.coloured(points, effect, title, factor.variables[0], factor.variables[-1])
    known = np.isfinite(points[:, 0])
    grid = np.interp(np.linspace(0, 1, 100), [0, 1], np.quantile(points[known], [0.001, 0.999]))
    basis = term.spline.basis(grid[:, None]) if term.spline else grid[:, None] - term.centre
    reach = 1.96 * np.sqrt(np.einsum("ij,ij->i", basis @ estimates.covariance[span, span], basis))
    curve, name = basis @ slopes, factor.variables[0] if term.spline else term.label
    chart = plots.band(grid, curve, curve - reach, curve + reach, title, name, unit)
    return plots.over_cloud(chart, points[known, 0], (effect + estimates.residuals[rows])[known])
