"""Rows that share a date and a price: duplicates, a parcel's buildings, and deeds for several homes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats, Ints
from comparand.reading import vocabulary
from comparand.reading.recipe import ADJACENT
from comparand.reading.screening import buildings
from comparand.reading.screening.identity import is_mangled, repeats_that_differ

SALE = ("date", "price")
HEAD_ROWS = 3000
PLACE_DEGREES = 0.001
"""About a block."""
# In logs and in standard deviations of the pilot's residuals; by judgement.
BULK_ON_ONE_BLOCK = (0.5, 1.5)
BULK_ANYWHERE = (0.6, 3.0)
"""The price of k homes is over k to the first power times one home's, and the second far from it."""
MOST_EXCESS = 1.2


@dataclass(frozen=True)
class Repeats:
    table: pl.DataFrame
    areas: pl.Series
    rows: pl.DataFrame
    """The facts of those rows, with each one's `position`. `id` is null unless it names one home."""

    @classmethod
    def of(
        cls, table: pl.DataFrame, facts: pl.DataFrame, among: Flags, ids_name_homes: bool
    ) -> "Repeats":
        positions = np.flatnonzero(_shared(facts.select(SALE), 2) & among)
        rows = facts.drop("row")[positions].with_columns(position=pl.Series(positions), parcel="id")
        is_named = ~is_mangled(rows["id"]) & ids_name_homes
        return cls(table, facts["area"], rows.with_columns(pl.when(is_named).then("id")))

    def without(self, positions: Ints) -> "Repeats":
        is_left = ~self.rows["position"].is_in(pl.Series(positions, dtype=pl.Int64).implode())
        return self.only(is_left)

    def only(self, rows: Flags | pl.Series) -> "Repeats":
        return replace(self, rows=self.rows.filter(rows))

    def _column(self, name: str) -> pl.Series:
        return self.table[name].gather(self.rows["position"])

    def _where(self, condition: pl.Expr | pl.Series) -> Ints:
        return self.rows.filter(condition)["position"].to_numpy()

    def copies(self, counters: set[str], has_id: bool) -> Ints:
        """Identical rows are one sale only if something names it: two flats can match in all else."""
        kinds = (vocabulary.ADDRESS, vocabulary.TITLE, vocabulary.DEED)
        naming = [
            self._column(column.name).is_not_null()
            for column in self.table
            if any(kind.matches(column.name) for kind in kinds) and _names_one(column, self.areas)
        ]
        if has_id:
            naming.append(self.rows["parcel"].is_not_null() & ~is_mangled(self.rows["parcel"]))
        if not naming:
            return self._where(pl.lit(False))
        hashes = self.table[self.rows["position"]].drop(counters).hash_rows()
        return self._where(pl.lit(~hashes.is_first_distinct()) & pl.any_horizontal(naming))

    def _of_one_home(self, is_home: Flags) -> pl.DataFrame:
        rows = self.rows.filter(pl.col("id").is_not_null(), is_home[self.rows["position"]])
        rows = rows.with_columns(home=pl.struct("id", *SALE).hash())
        return rows.filter(pl.col("home").is_duplicated())

    def buildings(self, is_home: Flags) -> pl.DataFrame:
        card = buildings.card_column(self.table)
        return buildings.find_buildings(
            self._of_one_home(is_home), self.table[card] if card else None
        )

    def sold_again(self, is_home: Flags) -> Ints:
        """One home is not sold twice on one day, however its rows differ."""
        rows = self._of_one_home(is_home).drop_nulls("date")
        return rows.filter(~pl.col("home").is_first_distinct())["position"].to_numpy()

    def on_deeds(
        self, deed: Sequence[str], lots: Sequence[str], is_home: Flags
    ) -> tuple[Ints, Ints]:
        """The rows of deeds for several homes, and those that only repeat a deed's one home.

        A deed for one home and its cellar or garden keeps the home.
        """
        if ADJACENT in deed:
            is_next = pl.col("position").diff() == 1
            is_same = pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in SALE)
            keys = self.rows.select((~(is_next & is_same).fill_null(False)).cum_sum())
        else:
            keys = pl.DataFrame([self._column(name) for name in deed])
        is_named = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        lot = pl.DataFrame([self._column(name) for name in lots]).hash_rows() if lots else pl.lit(0)
        rows = self.rows.with_columns(
            deed=keys.hash_rows(), lot=lot, home=is_home[self.rows["position"]]
        )
        rows = rows.filter(is_named).with_columns(deed=pl.struct("deed", *SALE).hash())
        rows = rows.filter(pl.col("deed").is_duplicated())
        home = pl.col("home")
        # One home is listed once on each of its lots, always with the same parcel and area.
        is_one = (
            (pl.col("lot").filter(home).n_unique() == home.sum())
            & (pl.col("parcel").filter(home).n_unique() <= 1)
            & (pl.col("area").drop_nulls().n_unique() <= 1)
            & ((home.sum() <= 1) | pl.col("area").filter(home).is_not_null().all())
        ).over("deed")
        several = rows.filter(~is_one)
        again = rows.filter(is_one & home).filter(~pl.col("deed").is_first_distinct())
        return several["position"].to_numpy(), again["position"].to_numpy()

    def in_bulk(self, block: str | None, judge: Callable[[Ints], tuple[Floats, float]]) -> Ints:
        """With no deed to say so, the same date and price must also be far too much for one home.

        `judge` gives some rows' residuals in logs, and the usual deviation of those.
        """
        if block:
            place: pl.Series | pl.Expr = self._column(block)
        else:
            north, east = (
                (pl.col(axis) / PLACE_DEGREES).round() for axis in ("latitude", "longitude")
            )
            place = north * 1e6 + east
        rows = self.rows.select("position", *SALE, place=place).drop_nulls("date")
        # Where only the month is known, two neighbours often share a price by chance.
        fewest = 2 if (rows["date"].head(100).dt.day() != 15).any() else 4
        rows = rows.filter(_shared(rows.drop("position"), fewest))
        rows = rows.with_columns(sale=pl.struct(*SALE, "place").hash())
        homes, is_placed = pl.len().over("sale"), pl.col("place").is_not_null()
        rows = rows.filter(homes >= fewest + ~is_placed)
        if rows.is_empty():
            return rows["position"].to_numpy()
        residuals, deviation = judge(rows["position"].to_numpy())

        def least(power: float, deviations: float) -> pl.Expr:
            excess = (power * homes.log()).clip(upper_bound=MOST_EXCESS)
            return excess.clip(lower_bound=deviations * deviation)

        bound = pl.when(is_placed).then(least(*BULK_ON_ONE_BLOCK)).otherwise(least(*BULK_ANYWHERE))
        is_bulk = pl.col("residual").median().over("sale") > bound
        return rows.with_columns(residual=residuals).filter(is_bulk)["position"].to_numpy()


def _names_one(names: pl.Series, areas: pl.Series) -> bool:
    """An address without a flat's number is shared by homes of all sizes."""
    repeats, differing = repeats_that_differ(names.head(HEAD_ROWS), areas.head(HEAD_ROWS))
    is_varied = names.head(HEAD_ROWS).n_unique() > min(len(names), HEAD_ROWS) / 4
    return is_varied and (differing <= 0.5 or repeats < names.head(HEAD_ROWS).n_unique() / 10)


def _shared(keys: pl.DataFrame, fewest: int) -> Flags:
    """Whether each row is one of at least so many that are alike."""
    hashes = keys.hash_rows()
    ordered = np.sort(hashes.to_numpy())
    later, earlier = ordered[fewest - 1 :], ordered[: max(len(ordered) - fewest + 1, 0)]
    return hashes.is_in(pl.Series(later[later == earlier]).implode()).to_numpy()
