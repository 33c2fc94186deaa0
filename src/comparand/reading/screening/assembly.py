"""From a raw table and the way to read its columns, to typed and repaired `Homes`."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import polars as pl

from comparand.arrays import Flags
from comparand.compute import in_parallel
from comparand.errors import ComparandError
from comparand.layout import Bounds, Column, Roles
from comparand.reading import vocabulary
from comparand.reading.formats.files import Raw
from comparand.reading.formats.grid import UNNAMED
from comparand.reading.parsing import dates
from comparand.reading.parsing.columns import convert
from comparand.reading.parsing.labels import as_text
from comparand.reading.screening import slips

REPAIRS = {"row": pl.Int64, "column": pl.String, "value": pl.String, "reason": pl.String}
UNREADABLE = "cannot be read"
SHIFTED = "its cells are shifted into the wrong columns"
NOT_A_HOME = "not a home"
LAND = "land with no home on it"
IMPOSSIBLE_AREA = "an impossible area"
_TYPES = {"number": pl.Float64, "text": pl.String, "id": pl.String, "date": pl.Date}
_MANGLED_ID = r"^\d([.,]\d+)?[eE]\+\d+$"


@dataclass
class Typed:
    """A typed table under repair."""

    raw: Raw
    headers: dict[str, str]
    table: pl.DataFrame
    log: list[pl.DataFrame] = field(default_factory=list)

    @classmethod
    def of(cls, raw: Raw, columns: list[Column]) -> "Typed":
        """A column whose header the table lacks is all gaps."""
        present = [column for column in columns if column.header in raw.cells.columns]
        each = in_parallel if len(raw.cells) > 5000 else map
        converted = list(each(lambda column: convert(raw.cells[column.header], column), present))
        values = {
            c.name: pl.repeat(None, len(raw.cells), dtype=_TYPES[c.kind], eager=True)
            for c in columns
            if c.header not in raw.cells
        }
        values |= {c.name: typed for c, (typed, _) in zip(present, converted, strict=True)}
        table = pl.DataFrame({column.name: values[column.name] for column in columns})
        typed = cls(raw, {column.name: column.header for column in present}, table)
        for column, (_, unread) in zip(present, converted, strict=True):
            typed._record(column.name, unread, UNREADABLE)
        return typed

    def _record(self, name: str, places: pl.Series, reason: str) -> None:
        if len(places):
            header = self.headers[name]
            value = as_text(self.raw.cells[header].gather(places))
            entries = {"row": places + 1, "column": header, "value": value, "reason": reason}
            self.log.append(pl.DataFrame(entries).cast(pl.Schema(REPAIRS)))

    def blank(self, name: str, wrong: pl.Expr, reason: str) -> None:
        places = self.table.select((wrong & pl.col(name).is_not_null()).arg_true()).to_series()
        if len(places):
            self._record(name, places, reason)
            self.table = self.table.with_columns(
                pl.when(wrong).then(None).otherwise(name).alias(name)
            )

    def repairs(self) -> pl.DataFrame:
        if not self.log:
            return pl.DataFrame(schema=REPAIRS)
        log = pl.concat(self.log)
        return log.unique(maintain_order=True).sort("row", maintain_order=True)

    def repair(self, roles: Roles, projected: bool) -> None:
        """Make missing the values that no home can have."""
        if roles.area:
            self.blank(roles.area, pl.col(roles.area) <= 0, IMPOSSIBLE_AREA)
        if roles.latitude and roles.longitude:
            y, x = pl.col(roles.latitude), pl.col(roles.longitude)
            wrong = (x == 0) & (y == 0)
            if not projected:
                wrong |= (y == 0) | (y.abs() > 90) | (x.abs() > 180) | (x == 0) & (y.abs() < 4)
            flags = pl.lit(self.table.select(wrong).to_series())
            for name in (roles.latitude, roles.longitude):
                self.blank(name, flags, "an impossible position")
        latest = datetime.date.today().year + 10
        for column in self.table:
            if column.dtype.is_numeric() and vocabulary.YEAR_BUILT.matches(column.name):
                possible = pl.col(column.name).is_between(1000, latest)
                if (column > 1000).any() or len(column) < 20:
                    self.blank(column.name, ~possible, "an impossible year")

    def repair_against_the_rest(self, roles: Roles) -> None:
        """Make missing the values that are impossible beside the other sales."""
        step = 1 + len(self.table) // 50_000
        measures = set(self.table.columns) - {
            roles.price,
            roles.unit_price,
            roles.latitude,
            roles.longitude,
        }
        for column in self.table:
            if (
                column.name in measures
                and column.dtype.is_numeric()
                and (code := slips.first_code(column))
            ):
                self.blank(column.name, pl.lit(column >= code), "a code for not known")
        if roles.area:
            ratio = pl.col(roles.area) / pl.col(roles.area).drop_nulls().gather_every(step).median()
            self.blank(roles.area, ~ratio.is_between(1 / 25, 25), IMPOSSIBLE_AREA)
        if roles.date:
            day = pl.col(roles.date).to_physical()
            sample = day.drop_nulls().gather_every(step)
            low, high = sample.quantile(0.02, "higher"), sample.quantile(0.98, "lower")
            reach = (high - low).clip(lower_bound=3 * 365)
            placeholder = pl.col(roles.date) <= datetime.date(1900, 1, 1)
            future = pl.col(roles.date) > datetime.date.today() + datetime.timedelta(366)
            wrong = placeholder | (day > high + reach) | (day < low - 3 * reach)
            self.blank(roles.date, wrong | future & ~future.all(), "an impossible date")
        if name := roles.date or roles.year:
            sold = self.table.select(self._date(roles) if roles.year else name).to_series()
            self.blank(name, pl.lit(slips.stray_dates(sold)), "a date far from all the others")

    def convert(self, factors: dict[str, float]) -> None:
        self.table = self.table.with_columns(self.table[n] * x for n, x in factors.items())

    def swap_back(self, roles: Roles, bounds: Bounds, crs: str | None) -> pl.Series:
        """Exchange the coordinates of the rows that lie in the bounds only that way round."""
        y, x = self.table[roles.latitude or ""], self.table[roles.longitude or ""]

        def is_inside(y: pl.Series, x: pl.Series) -> Flags:
            if crs:
                y, x = _in_degrees(pl.DataFrame({"latitude": y, "longitude": x}), crs)
            north, east = y.to_numpy(), x.to_numpy()
            return (
                (bounds.south <= north)
                & (north <= bounds.north)
                & (bounds.west <= east)
                & (east <= bounds.east)
            )

        swapped = ~is_inside(y, x)
        if swapped.any():
            swapped &= is_inside(x, y)
            mask = pl.Series(swapped)
            self.table = self.table.with_columns(
                x.zip_with(mask, y).alias(y.name), y.zip_with(mask, x).alias(x.name)
            )
        return pl.Series(swapped)

    def facts(self, roles: Roles, crs: str | None, uses: Iterable[str] = ()) -> pl.DataFrame:
        """`uses` are headers that give a row's type, beyond those that say so."""

        def column(name: str | None, dtype: type[pl.DataType] = pl.Float64) -> pl.Expr:
            return pl.col(name) if name else pl.lit(None, dtype)

        price = (
            column(roles.unit_price) * column(roles.area)
            if roles.unit_price
            else column(roles.price)
        )
        facts = self.table.select(
            row=pl.int_range(1, pl.len() + 1),
            id=column(roles.id, pl.String),
            price=price,
            area=column(roles.area),
            date=self._date(roles) if roles.year else column(roles.date, pl.Date),
            latitude=pl.when(column(roles.longitude).is_not_null()).then(column(roles.latitude)),
            longitude=pl.when(column(roles.latitude).is_not_null()).then(column(roles.longitude)),
            refusal=self._refusal(roles, uses),
        )
        return _in_degrees(facts, crs) if crs else facts

    def _date(self, roles: Roles) -> pl.Expr:
        month, day = pl.lit(7), pl.lit(2)
        if roles.month:
            text = pl.col(roles.month).str.to_lowercase()
            named = text.replace_strict(dates.MONTHS, default=None, return_dtype=pl.Float64)
            month = text.str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(named)
            day = pl.col(roles.day).fill_null(15) if roles.day else pl.lit(15)
        return dates.from_parts(pl.col(roles.year or ""), month, day)

    def _refusal(self, roles: Roles, uses: Iterable[str]) -> pl.Expr:
        """Why a row is no home that can be valued, or null."""
        cells, shifted = self.raw.cells, self.raw.overflow
        if cells.columns[-1].startswith(UNNAMED):
            spare = [name for name in cells.columns[1:] if name.startswith(UNNAMED)]
            spills = cells.select(pl.any_horizontal(pl.col(spare).is_not_null())).to_series()
            unread = self.repairs().filter(pl.col("reason") == UNREADABLE)["row"]
            rows = pl.int_range(1, len(cells) + 1, eager=True)
            shifted |= spills & rows.is_in(unread.implode())
        kinds = {*filter(vocabulary.PROPERTY_TYPE.matches, cells.columns), *uses}
        others = [self._is_not_a_home(as_text(cells[header]), roles.area) for header in kinds]
        is_other = pl.any_horizontal(pl.lit(False), *others)
        return pl.when(shifted).then(pl.lit(SHIFTED)).when(is_other).then(pl.lit(NOT_A_HOME))

    def _is_not_a_home(self, types: pl.Series, area: str | None) -> pl.Series:
        others = [kind for kind in types.unique().to_list() if kind and _names_no_home(kind)]
        if not others:
            return pl.Series(np.zeros(len(types), bool))
        is_other, untyped = types.is_in(others).fill_null(False), types.is_null()
        if area and untyped.any() and not (is_other | untyped).all():
            # Where homes have a type and an area, a row with neither is bare land.
            has_area = self.table[area].is_not_null()
            bare, built = (
                has_area.filter(rows).to_numpy().mean() for rows in (untyped, ~untyped & ~is_other)
            )
            if bare < 0.02 and built > 0.9:
                return is_other | (untyped & ~has_area)
        return is_other


@lru_cache(maxsize=1024)
def _names_no_home(kind: str) -> bool:
    text = kind.lower().strip()
    return bool(re.search(vocabulary.NOT_A_HOME, text)) and not re.search(
        vocabulary.HOME_WITH_EXTRAS, text
    )


def is_mangled(ids: pl.Series) -> pl.Series:
    """Ids such as 6.2228E+11, whose last digits a spreadsheet has dropped."""
    has_sign = ids.str.contains("+", literal=True).fill_null(False)
    return has_sign & ids.str.contains(_MANGLED_ID) if has_sign.any() else has_sign


def _in_degrees(facts: pl.DataFrame, crs: str) -> pl.DataFrame:
    try:
        import pyproj
    except ImportError:
        raise ComparandError(
            "Projected coordinates need the geo extra: pip install 'comparand[geo]'."
        ) from None
    try:
        transformer = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError:
        raise ComparandError(
            f"--crs {crs!r} is not known. Give a code such as EPSG:2263."
        ) from None
    # Lists, since pyproj takes an array of one element for a scalar.
    degrees = np.array(
        transformer.transform(
            *(facts[a].fill_null(np.nan).to_list() for a in ("longitude", "latitude"))
        )
    )
    degrees[:, ~np.isfinite(degrees).all(axis=0)] = np.nan
    longitude, latitude = (pl.Series(axis).fill_nan(None) for axis in degrees)
    return facts.with_columns(longitude=longitude, latitude=latitude)
