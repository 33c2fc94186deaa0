"""From a raw table and the way to read its columns, to typed and repaired values."""

import datetime
from dataclasses import dataclass, field

import polars as pl

from comparand.arrays import Flags
from comparand.compute import in_parallel
from comparand.layout import Bounds, Column, Roles
from comparand.reading import vocabulary
from comparand.reading.formats.grid import UNNAMED
from comparand.reading.formats.raw import Raw
from comparand.reading.parsing import dates
from comparand.reading.parsing.conversion import convert
from comparand.reading.parsing.labels import as_text
from comparand.reading.parsing.projection import in_degrees
from comparand.reading.reasons import Repair
from comparand.reading.screening import slips

REPAIRS = {"row": pl.Int64, "column": pl.String, "value": pl.String, "reason": pl.String}
_TYPES = {
    "number": pl.Float64,
    "text": pl.String,
    "id": pl.String,
    "date": pl.Date,
    "year": pl.Float64,
}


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
            typed._record(column.name, unread, Repair.UNREADABLE)
        return typed

    def _record(self, name: str, places: pl.Series, reason: Repair) -> None:
        if len(places):
            header = self.headers[name]
            value = as_text(self.raw.cells[header].gather(places))
            entries = {"row": places + 1, "column": header, "value": value, "reason": reason.value}
            self.log.append(pl.DataFrame(entries).cast(pl.Schema(REPAIRS)))

    def blank(self, name: str, wrong: pl.Expr, reason: Repair) -> None:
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
            self.blank(roles.area, pl.col(roles.area) <= 0, Repair.AREA)
        if roles.latitude and roles.longitude:
            y, x = pl.col(roles.latitude), pl.col(roles.longitude)
            wrong = (x == 0) & (y == 0)
            if not projected:
                wrong |= (y == 0) | (y.abs() > 90) | (x.abs() > 180) | (x == 0) & (y.abs() < 4)
            flags = self.table.select(wrong).to_series()
            for name in (roles.latitude, roles.longitude) if flags.any() else ():
                self.blank(name, pl.lit(flags), Repair.POSITION)
        latest = datetime.date.today().year + 10
        for column in self.table:
            if column.dtype.is_numeric() and vocabulary.YEAR_BUILT.matches(column.name):
                possible = pl.col(column.name).is_between(1000, latest)
                if (column > 1000).any() or len(column) < 20:
                    self.blank(column.name, ~possible, Repair.YEAR)

    def repair_against_the_rest(self, roles: Roles) -> None:
        """Make missing the values that are impossible beside the other sales."""
        step = 1 + len(self.table) // 50_000
        measures = set(self.table.columns) - {
            roles.price,
            roles.unit_price,
            roles.latitude,
            roles.longitude,
        }
        numeric = [c.name for c in self.table if c.name in measures and c.dtype.is_numeric()]
        for greatest in self.table.select(pl.col(numeric).max()):
            if greatest.item() in slips.NINES and (
                code := slips.first_code(self.table[greatest.name])
            ):
                self.blank(greatest.name, pl.col(greatest.name) >= code, Repair.CODE)
        if roles.area:
            ratio = pl.col(roles.area) / pl.col(roles.area).drop_nulls().gather_every(step).median()
            self.blank(roles.area, ~ratio.is_between(1 / 25, 25), Repair.AREA)
        if roles.date:
            day = pl.col(roles.date).to_physical()
            sample = day.drop_nulls().gather_every(step)
            low, high = sample.quantile(0.02, "higher"), sample.quantile(0.98, "lower")
            reach = (high - low).clip(lower_bound=3 * 365)
            placeholder = pl.col(roles.date) <= datetime.date(1900, 1, 1)
            future = pl.col(roles.date) > datetime.date.today() + datetime.timedelta(366)
            wrong = placeholder | (day > high + reach) | (day < low - 3 * reach)
            self.blank(roles.date, wrong | future & ~future.all(), Repair.DATE)
        if name := roles.date or roles.year:
            sold = self.table.select(self._date(roles)).to_series()
            self.blank(name, pl.lit(slips.stray_dates(sold)), Repair.STRAY_DATE)

    def convert(self, factors: dict[str, float]) -> None:
        self.table = self.table.with_columns(self.table[n] * x for n, x in factors.items())

    def swap_back(self, roles: Roles, bounds: Bounds, crs: str | None) -> pl.Series:
        """Exchange the coordinates of the rows that lie in the bounds only that way round."""
        y, x = self.table[roles.latitude or ""], self.table[roles.longitude or ""]

        def is_inside(y: pl.Series, x: pl.Series) -> Flags:
            if crs:
                y, x = in_degrees(y, x, crs)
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

    def facts(self, roles: Roles, crs: str | None) -> pl.DataFrame:
        """All but `refusal`."""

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
            date=self._date(roles),
            latitude=pl.when(column(roles.longitude).is_not_null()).then(column(roles.latitude)),
            longitude=pl.when(column(roles.latitude).is_not_null()).then(column(roles.longitude)),
        )
        return (
            facts.with_columns(*in_degrees(facts["latitude"], facts["longitude"], crs))
            if crs
            else facts
        )

    def _date(self, roles: Roles) -> pl.Expr:
        day = pl.col(roles.day).fill_null(15) if roles.day else pl.lit(15)
        if roles.date:
            date = pl.col(roles.date)
            return dates.from_parts(date.dt.year(), date.dt.month(), day) if roles.day else date
        if not roles.year:
            return pl.repeat(None, pl.len(), dtype=pl.Date)
        if not roles.month:
            return dates.from_parts(pl.col(roles.year), pl.lit(7), pl.lit(2))
        return dates.from_parts(
            pl.col(roles.year), pl.lit(dates.month_of(self.table[roles.month])), day
        )

    def shifted(self) -> pl.Series:
        """Whether each row's cells have slid into the wrong columns."""
        cells = self.raw.cells
        spare = [name for name in cells.columns[1:] if name.startswith(UNNAMED)]
        if not spare:
            return self.raw.overflow
        spills = cells.select(pl.any_horizontal(pl.col(spare).is_not_null())).to_series()
        unread = self.repairs().filter(reason=Repair.UNREADABLE.value)["row"]
        rows = pl.int_range(1, len(cells) + 1, eager=True)
        return self.raw.overflow | (spills & rows.is_in(unread.implode()))
