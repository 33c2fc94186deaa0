"""The result of a regression study."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy import special

from comparand.errors import ComparandError, suggestion
from comparand.hedonics import prediction, tables
from comparand.hedonics.collinearity import without_repeats
from comparand.hedonics.estimation import Fit, estimate, pose
from comparand.messages import option
from comparand.options import HomesReading, Regression, Terms, names, only
from comparand.reading import Source, as_homes
from comparand.reading.headers import lookup
from comparand.results import Block, Result, Table, figure, plain
from comparand.sales import Homes, Sales
from comparand.stats.ols import EXACTLY_FITTED
from comparand.text import count
from comparand.writing import PathLike, write_table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_ERRORS = {"hc3": "robust (HC3)", "classical": "classical", "cluster": "clustered by {}"}


@dataclass(frozen=True, repr=False, eq=False)
class Hedonic(Result):
    title = "What drives prices"

    sales: Sales
    fit: Fit
    settings: Regression
    forms: pl.DataFrame | None
    """The three functional forms, compared on one scale."""
    steps: pl.DataFrame | None
    """The path of the stepwise selection."""
    notes: tuple[str, ...]

    @property
    def formula(self) -> str:
        return str(self.fit.problem.formula)

    @property
    def n(self) -> int:
        return len(self.fit.problem.values)

    @cached_property
    def r2(self) -> float:
        return 1 - self.fit.estimates.rss / tables.total_squares(self.fit)

    @property
    def adj_r2(self) -> float:
        total = self.n - self.fit.problem.formula.intercept
        return 1 - (1 - self.r2) * total / (self.n - self.fit.estimates.parameters)

    @property
    def aic(self) -> float:
        return 2 * (self.fit.estimates.parameters + 1 - self.fit.estimates.log_likelihood)

    @property
    def gcv(self) -> float:
        return self.n * self.fit.estimates.rss / (self.n - self.fit.estimates.parameters) ** 2

    @property
    def f_test(self) -> dict[str, float | None]:
        """The classical test that no term matters."""
        used = self.fit.estimates.parameters - self.fit.problem.formula.intercept
        spare = self.n - self.fit.estimates.parameters
        if used <= 0 or self.r2 >= 1 or self.fit.filling is not None:
            return {"F": None, "p_value": None}
        statistic = self.r2 / used / ((1 - self.r2) / spare)
        return {"F": statistic, "p_value": float(special.fdtrc(used, spare, statistic))}

    @property
    def fitted(self) -> np.ndarray:
        return tables.fitted_and_residuals(self.fit)[0]

    def tidy(self, level: float = 0.95) -> pl.DataFrame:
        """The coefficients with their intervals, and what each means for a typical home."""
        return tables.coefficients(self.fit, Terms(level=level).level)

    @cached_property
    def coefficients(self) -> pl.DataFrame:
        """`tidy()`, and after EM the estimates that dropping the incomplete rows gives."""
        problem = self.fit.problem
        if problem.complete.all():
            return self.tidy()
        settings = replace(self.settings, missing="drop", sigma=None, se="classical")
        whole = replace(
            problem.values.variables, homes=problem.values.variables.homes.take(problem.complete)
        )
        try:
            posed = without_repeats(
                pose(problem.formula, whole, replace(settings, missing="auto")), True
            )
            dropped = tables.coefficients(estimate(posed, settings), 0.95)
        except ComparandError:
            return self.tidy().with_columns(complete_case=pl.lit(None, pl.Float64))
        return self.tidy().join(
            dropped.select("term", complete_case="estimate"), "term", "left", maintain_order="left"
        )

    @cached_property
    def tests(self) -> pl.DataFrame:
        return tables.term_tests(self.fit)

    @cached_property
    def smooths(self) -> pl.DataFrame:
        return tables.smooths(self.fit)

    @cached_property
    def importance(self) -> pl.DataFrame:
        return tables.importance(self.fit)

    @cached_property
    def correlations(self) -> pl.DataFrame:
        return tables.pearson(self.fit)

    @cached_property
    def diagnostics(self) -> dict[str, float | None]:
        return tables.checks(self.fit)

    @cached_property
    def group_importance(self) -> dict[str, float]:
        """The importance summed within each of the `group` option's sets of variables."""
        shares, totals = dict(self.importance.rows()), {}
        for entry in self.settings.group:
            group, _, members = entry.partition("=")
            found = {member: lookup(member, shares) for member in names(members)}
            if unknown := [member for member, name in found.items() if name is None]:
                raise ComparandError(f"{option('group', entry)}: {suggestion(unknown[0], shares)}")
            totals[group.strip()] = sum(shares[name] for name in found.values())
        return totals

    @cached_property
    def gaps(self) -> pl.DataFrame:
        """Each pattern of gaps that EM worked through, with its number of rows."""
        problem = self.fit.problem
        pairs = zip(problem.encodings.terms, problem.holes, strict=True)
        lacking = [
            pl.when(pl.Series(hole)).then(pl.lit(term.label)) for term, hole in pairs if hole.any()
        ]
        if not lacking:
            return pl.DataFrame(schema={"missing": pl.String, "rows": pl.Int64})
        patterns = pl.select(missing=pl.concat_str(lacking, separator=", ", ignore_nulls=True))
        counts = patterns["missing"].replace("", "nothing").value_counts(name="rows")
        return counts.sort("rows", "missing", descending=[True, False])

    @property
    def sensitivity(self) -> pl.DataFrame | None:
        return self.fit.filling.sensitivity if self.fit.filling else None

    @property
    def assumptions(self) -> list[str]:
        problem, filling, leverage = self.fit.problem, self.fit.filling, self.fit.estimates.leverage
        lines = [*self.notes, *problem.notes]
        if problem.formula.response.is_log:
            lines.append(
                "Predictions from a log model are medians; `mean` has the smearing correction."
            )
        if (absorbed := problem.encodings.absorbed) and not absorbed.is_random:
            effects = count(len(next(iter(absorbed.levels.values())).names), "fixed effect")
            lines.append(
                f"{absorbed.label} has {effects}. The other figures are within its levels."
            )
        if (
            leverage is not None
            and self.settings.se == "hc3"
            and (alone := int((leverage > EXACTLY_FITTED).sum()))
        ):
            lines.append(
                f"HC3 takes the average variance for {count(alone, 'sale')} fitted exactly."
            )
        if filling is not None:
            lines.append(
                "EM takes gaps to be missing at random, and incomplete numbers to be normal."
            )
            lines += filling.assumptions
        return lines

    def predict(self, homes: Source | Homes, level: float = 0.9, **options: Any) -> pl.DataFrame:
        """`value`, `mean`, `low` and `high` for each home. With an unseen category there is only a note."""
        read = as_homes(
            homes, prediction.layout_for(self.fit, self.sales), only(HomesReading, options)
        )
        return prediction.predict(self.fit, read, Terms(level=level).level)

    def completed(self) -> pl.DataFrame:
        """The formula's columns with their gaps filled, and a flag beside each filled cell."""
        return prediction.completed(self.fit)

    def save(self, path: PathLike) -> None:
        """Write the coefficients as `.csv`, `.xlsx`, `.parquet` or `.tex`."""
        write_table(self.coefficients, path, self.sales.paths)

    def to_dict(self) -> dict[str, Any]:
        def keyed(table: pl.DataFrame) -> dict[str, Any]:
            return {row.pop("term"): row for row in table.to_dicts()}

        filling, smoothing = self.fit.filling, self.fit.smoothing
        convergence = filling and {
            "converged": True,
            "steps": 3 * len(filling.path),
            "path": filling.path,
        }
        figures = (
            "formula",
            "n",
            "r2",
            "adj_r2",
            "aic",
            "gcv",
            "f_test",
            "diagnostics",
            "assumptions",
        )
        extras = ("group_importance", "forms", "steps", "gaps", "sensitivity")
        found = {
            **{name: getattr(self, name) for name in figures},
            "reml": smoothing.score if smoothing and self.settings.smoothing == "reml" else None,
            "coefficients": keyed(self.coefficients),
            "tests": keyed(self.tests),
            "smooths": keyed(self.smooths),
            "importance": dict(self.importance.rows()),
            **{name: getattr(self, name) for name in extras},
            "convergence": convergence,
        }
        return dict(plain(found))

    def headline(self) -> str:
        response = self.fit.problem.formula.response.label
        line = f"Over {count(self.n, 'sale')}, the regression explains {self.r2:.1%} of {response}."
        top = [f"{name} ({share:.0f}%)" for name, share in self.importance.head(3).rows()]
        return f"{line} The largest shares of that: {', '.join(top)}." if top else line

    def summary(self) -> list[Block]:
        errors = (
            "Bayesian"
            if self.fit.smoothing
            else _ERRORS[self.settings.se].format(self.settings.cluster)
        )
        if self.fit.filling:
            errors += ", allowing for the gaps"
        measures = f"Adjusted R² {self.adj_r2:.4f}, AIC {self.aic:,.1f}, GCV {figure(self.gcv)}."
        blocks: list[Block] = [
            self.headline(),
            f"Formula: {self.formula}",
            f"{measures} Standard errors are {errors}.",
        ]
        if self.forms is not None:
            best = self.forms.sort(self.forms.columns[1])["form"][0]
            blocks.append(Table(f"The {best} form fits best (lower is better)", self.forms))
        if self.steps is not None and len(self.steps):
            blocks.append(Table("Selection", self.steps))
        percent = {"percent": "{:.1f}%"}
        blocks.append(Table("Share of R², by variable", self.importance.head(12), percent))
        if self.group_importance:
            groups = pl.DataFrame(
                list(self.group_importance.items()), ["group", "percent"], orient="row"
            )
            blocks.append(Table("Share of R², by group", groups, percent))
        blocks.append(self._coefficient_table())
        if len(self.smooths):
            blocks.append(
                Table(
                    "Smooth terms",
                    self.smooths.rename({"p_value": "p"}),
                    {"edf": "{:.1f}", "p": "{:.3f}"},
                )
            )
        if self.fit.filling is not None and len(self.gaps):
            steps = count(3 * len(self.fit.filling.path), "step")
            blocks.append(Table(f"Gaps, through which EM converged in {steps}", self.gaps.head(8)))
        if self.sensitivity is not None:
            blocks.append(Table("Sensitivity to the unknown correlation", self.sensitivity))
        return [*blocks, *self._diagnosis(), *self.assumptions]

    def _coefficient_table(self) -> Table:
        names = {"std_error": "std error", "p_value": "p", "percent": "effect", "money": "in money"}
        names |= {"information_lost": "info lost", "complete_case": "complete rows"}
        table = self.coefficients.drop("t", "low", "high", "standardised", "per").rename(
            names, strict=False
        )
        formats = {"p": "{:.3f}", "effect": "{:+.2f}%", "info lost": "{:.0f}%"}
        return Table(
            "Coefficients. The effect is of one more, or of 1% more if logged", table, formats
        )

    def _diagnosis(self) -> list[str]:
        found, lines = self.diagnostics, []
        if (chance := found["ncv_p"]) is not None:
            verdict = "changes with the price" if chance < 0.05 else "looks even"
            power = (
                f"; the suggested power is {found['spread_power']:.2f}"
                if found["spread_power"]
                else ""
            )
            lines.append(f"The residuals' spread {verdict} (p = {chance:.2g}){power}.")
        if (moran := found["morans_i"]) is not None:
            has_surface = any(len(f.arguments) == 2 for f in self.fit.problem.formula.factors)
            remedy = (
                "raise the surface's k"
                if has_surface
                else "try s(longitude, latitude) or clustered standard errors"
            )
            advice = f" Neighbours err alike: {remedy}." * (moran > 0.1)
            lines.append(f"Moran's I of the residuals is {moran:.2f}.{advice}")
        if len(self.tests) and len(
            high := self.tests.filter(pl.col("vif").pow(1 / pl.col("df")) > 10)
        ):
            lines.append(f"Variance inflation is above 10 for {', '.join(high['term'].head(6))}.")
        return lines

    def figures(self) -> dict[str, "Figure"]:
        from comparand.hedonics.figures import figures

        return figures(self.fit, self.importance, self.correlations)
