"""A fit's tables: coefficients, tests, smooths, importance and diagnostics."""

from collections import Counter

import numpy as np
import polars as pl
from scipy import special

from comparand import geo
from comparand.arrays import Floats
from comparand.hedonics.estimation import Fit
from comparand.hedonics.terms import Encoding
from comparand.stats import diagnostics
from comparand.stats.gam import smooth_test


def terms_of(fit: Fit) -> list[tuple[Encoding, slice]]:
    """Every term but the intercept."""
    pairs = zip(fit.problem.encodings.terms, fit.problem.design.spans, strict=True)
    return list(pairs)[fit.problem.encodings.has_intercept :]


def total_squares(fit: Fit) -> float:
    design = fit.problem.design
    weights = np.ones(len(design.response)) if design.weights is None else design.weights
    mean = np.average(design.response, weights=weights) * fit.problem.formula.intercept
    return float(weights @ (design.response - mean) ** 2)


def scatter(fit: Fit) -> Floats:
    """The cross-products about the means, the response last."""
    products = fit.estimates.products
    matrix = np.block([[products.xx, products.xy[:, None]], [products.xy, products.yy]])
    if fit.problem.encodings.has_intercept:
        matrix -= np.outer(matrix[0], matrix[0]) / matrix[0, 0]
    return matrix


def correlations(matrix: Floats) -> Floats:
    sizes = np.sqrt(np.maximum(np.diag(matrix), 1e-300))
    return np.asarray(matrix / np.outer(sizes, sizes))


def coefficients(fit: Fit, level: float) -> pl.DataFrame:
    problem, estimates = fit.problem, fit.estimates
    terms = problem.encodings.terms
    values, variances = estimates.coefficients.copy(), np.diag(estimates.covariance).copy()
    if problem.encodings.has_intercept:
        back = -np.repeat([term.centre for term in terms], [len(term.names) for term in terms])
        back[0] = 1
        values[0], variances[0] = problem.offset + back @ values, back @ estimates.covariance @ back
    errors = np.sqrt(np.maximum(variances, 1e-300))
    reach = special.stdtrit(estimates.freedom, (1 + level) / 2) * errors
    spreads = np.sqrt(np.maximum(np.diag(scatter(fit)), 0))
    # What one more unit, or 1% more of a logged term, does to a typical home.
    logged = problem.by_column([len(term.term) == 1 and term.term[0].is_log for term in terms])
    change = values * np.where(logged, np.log(1.01), 1)
    response = problem.formula.response
    typical = (
        np.median(problem.design.response[:: 1 + len(problem.values) // 20_000]) + problem.offset
    )
    if response.is_log:
        share, typical = np.expm1(np.minimum(change, 50)), np.exp(typical)
    else:
        share = (
            change / typical if response.is_bare and typical > 0 else np.full(len(change), np.nan)
        )
    share[: problem.encodings.has_intercept] = np.nan
    table = {
        "term": problem.encodings.names,
        "estimate": values,
        "std_error": errors,
        "t": values / errors,
        "p_value": 2 * special.stdtr(estimates.freedom, -np.abs(values / errors)),
        "low": values - reach,
        "high": values + reach,
        "standardised": np.where(
            np.isnan(share) & (np.arange(len(share)) == 0),
            np.nan,
            values * spreads[:-1] / spreads[-1],
        ),
        "per": np.where(logged, "1% more", "one more"),
        "percent": 100 * share,
        "money": share * typical,
    }
    if fit.filling is not None:
        table["information_lost"] = 100 * fit.filling.information_lost
    frame = pl.DataFrame(table, nan_to_null=True)
    smooth = problem.by_column([term.is_smooth for term in terms])
    return frame.filter(~smooth) if smooth.any() else frame


def term_tests(fit: Fit) -> pl.DataFrame:
    """A Wald F-test that each whole term is zero, and its variance inflation."""
    estimates, pairs = fit.estimates, [pair for pair in terms_of(fit) if not pair[0].is_smooth]
    columns = np.r_[*(span for _, span in pairs), :0].astype(int)
    edges = np.cumsum([0, *(len(term.names) for term, _ in pairs)]).tolist()
    matrix = correlations(scatter(fit))[np.ix_(columns, columns)]
    inflations = (
        diagnostics.variance_inflation(matrix, list(map(slice, edges, edges[1:]))) if pairs else []
    )
    rows = []
    for (term, span), inflation in zip(pairs, inflations, strict=True):
        values, width = estimates.coefficients[span], len(term.names)
        statistic = (
            float(values @ np.linalg.lstsq(estimates.covariance[span, span], values)[0]) / width
        )
        rows.append(
            (
                term.label,
                width,
                statistic,
                special.fdtrc(width, estimates.freedom, statistic),
                inflation,
            )
        )
    return pl.DataFrame(rows, ["term", "df", "F", "p_value", "vif"], orient="row")


def smooths(fit: Fit) -> pl.DataFrame:
    rows, estimates, smoothing = [], fit.estimates, fit.smoothing
    if smoothing is not None:
        for term, span in terms_of(fit):
            if term.is_smooth:
                freedom = float(smoothing.freedom[span].sum())
                rows.append((term.label, freedom, *smooth_test(estimates, span, freedom)))
        absorbed, groups = fit.problem.encodings.absorbed, fit.problem.design.group_totals
        if (
            absorbed
            and absorbed.is_random
            and groups is not None
            and estimates.group_effects is not None
        ):
            squares = estimates.group_effects**2 @ (groups.weights + smoothing.group_penalty)
            freedom = max(smoothing.group_freedom, 1.0)
            statistic = float(squares / freedom / (estimates.rss / estimates.freedom))
            chance = special.fdtrc(freedom, estimates.freedom, statistic)
            rows.append((absorbed.label, smoothing.group_freedom, statistic, chance))
    return pl.DataFrame(rows, ["term", "edf", "F", "p_value"], orient="row")


def importance(fit: Fit) -> pl.DataFrame:
    """Johnson's relative weights, summed per variable. A smooth counts as its fitted curve."""
    width, columns, owners = fit.problem.design.width, [], []
    identity = np.eye(width + 1)
    for term, span in terms_of(fit):
        variables = dict.fromkeys(
            name for f in term.term or filter(None, [term.marks]) for name in f.variables
        )
        own = (
            [fit.estimates.coefficients[span] @ identity[span]]
            if term.is_smooth
            else list(identity[span])
        )
        columns += own
        owners += [":".join(variables)] * len(own)
    shares: Counter[str] = Counter()
    if owners:
        mixing = np.array([*columns, identity[-1]])
        weights = diagnostics.relative_weights(correlations(mixing @ scatter(fit) @ mixing.T))
        for owner, weight in zip(owners, 100 * weights / weights.sum(), strict=True):
            shares[owner] += weight
    return pl.DataFrame(
        shares.most_common(), {"variable": pl.String, "percent": pl.Float64}, orient="row"
    )


def pearson(fit: Fit) -> pl.DataFrame:
    """Between the response and the terms that have one column."""
    single = [(term.names[0], span.start) for term, span in terms_of(fit) if len(term.names) == 1]
    names, columns = zip((fit.problem.formula.response.label, -1), *single, strict=True)
    matrix = correlations(scatter(fit))[np.ix_(columns, columns)]
    return pl.DataFrame({"": names, **dict(zip(names, matrix, strict=True))})


def fitted_and_residuals(fit: Fit) -> tuple[Floats, Floats]:
    """The residuals are weighted; both are for every row."""
    design, residuals = fit.problem.design, fit.estimates.residuals
    fitted = design.response + fit.problem.offset - residuals
    return fitted, residuals if design.weights is None else residuals * np.sqrt(design.weights)


def checks(fit: Fit) -> dict[str, float | None]:
    """On the complete rows, since a filled one's residual is shrunk."""
    rows, estimates, homes = fit.problem.complete, fit.estimates, fit.problem.values.variables.homes
    fitted, residuals = (array[rows] for array in fitted_and_residuals(fit))
    found: dict[str, float | None] = dict.fromkeys(("ncv_p", "spread_power", "morans_i"))
    if len(fitted) < 10 or np.ptp(fitted) < 1e-9 * np.abs(fitted).max() or not residuals.any():
        return found
    found["ncv_p"] = diagnostics.variance_test(fitted, residuals)
    if estimates.leverage is not None:
        residuals_out = diagnostics.studentised(
            residuals, estimates.leverage, len(rows) - estimates.parameters
        )
    else:
        residuals_out = residuals
    power = diagnostics.spread_power(fitted, residuals_out)
    found["spread_power"] = None if np.isnan(power) else power
    latitude, longitude = (homes.numbers(axis)[rows] for axis in ("latitude", "longitude"))
    if (placed := ~np.isnan(latitude)).sum() > 20:
        points = geo.plane_km(latitude[placed], longitude[placed], geo.middle(latitude, longitude))
        found["morans_i"] = diagnostics.morans_i(points, residuals[placed])
    return found
