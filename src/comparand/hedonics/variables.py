"""The variables that a formula can name: the file's columns, their roles, and a few derived ones."""

import ast
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from comparand import geo
from comparand.arrays import Floats
from comparand.errors import ComparandError
from comparand.hedonics.formula import Factor, evaluate
from comparand.reading.headers import lookup, require
from comparand.reading.parsing.conversion import decimal_years
from comparand.reading.parsing.labels import as_text
from comparand.sales import Homes

DISTANCE = "distance_to_centre"
PERIODS = {"sale_year": "%Y", "sale_quarter": "%Y-Q%q", "sale_month": "%Y-%m"}


@dataclass(frozen=True)
class Variables:
    homes: Homes
    centre: geo.Point | None
    sales: Homes | None = None
    """For new homes: the sales, which settle what a name means."""
    _cache: dict[str, pl.Series] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.homes)

    def header(self, name: str) -> str | None:
        """The file's column of that name, if it has one."""
        return lookup(name, self.homes.table.columns)

    def column(self, name: str) -> pl.Series:
        """Numbers or text; a date is a decimal year."""
        if name not in self._cache:
            found = (
                self.homes.table[header] if (header := self.header(name)) else self._derived(name)
            )
            self._cache[name] = decimal_years(found) if found.dtype == pl.Date else found
        return self._cache[name]

    def _derived(self, name: str) -> pl.Series:
        homes, facts = self.sales or self.homes, self.homes.facts
        roles = [
            role for role in ("price", "area", "date", "latitude", "longitude") if homes.has(role)
        ]
        extras = [*PERIODS] * homes.has("date") + ["unit_price"] * homes.has("area")
        extras += [DISTANCE, "distance"] * (self.centre is not None)
        name = lookup(name, roles + extras) or require(
            name, homes.table.columns + extras, homes.source
        )
        if name in PERIODS:
            days = facts["date"].unique().drop_nulls()
            return facts["date"].replace_strict(days, days.dt.strftime(PERIODS[name]), default=None)
        if name == "unit_price":
            return facts["price"] / facts["area"]
        if name in roles or self.centre is None:
            return facts[name]
        distances = geo.distance_km(
            facts["latitude"].to_numpy(), facts["longitude"].to_numpy(), self.centre
        )
        return pl.Series(distances).fill_nan(None)

    def is_text(self, factor: Factor) -> bool:
        node = factor.arguments[0]
        return isinstance(node, ast.Name) and self.column(node.id).dtype == pl.String

    def is_category(self, factor: Factor) -> bool:
        return factor.kind in ("category", "random") or self.is_text(factor)

    def labels(self, factor: Factor) -> pl.Series:
        if self.is_text(factor):
            return self.column(factor.variables[0])
        return as_text(pl.Series(self.numbers(factor)).fill_nan(None))

    def numbers(self, factor: Factor, argument: int = 0) -> Floats:
        """NaN for a gap, and infinity where the arithmetic fails, as for the log of zero."""
        node = factor.arguments[argument]
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(
                    evaluate(node, lambda name: self.column(name).to_numpy()), float
                )
        except (TypeError, ValueError):
            raise ComparandError(
                f"{factor.label} needs numbers, but one of its columns is text."
            ) from None
        if isinstance(node, ast.Name) or np.isfinite(values).all():
            return values
        unknown = np.any(
            [self.column(name).is_null().to_numpy() for name in factor.variables], axis=0
        )
        return np.where(unknown, np.nan, np.where(np.isfinite(values), values, np.inf))

    def gaps(self, factor: Factor) -> np.ndarray:
        columns = [self.column(name) for name in factor.variables]
        found = [column.is_null().to_numpy() for column in columns if column.has_nulls()]
        return np.any(found, axis=0) if found else np.zeros(len(self), bool)
