"""A joined table as one row for each id. A parcel's rows are either its years or its buildings."""

from dataclasses import dataclass, replace

import polars as pl

from comparand.errors import ComparandError
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.parsing.columns import Profile
from comparand.reading.parsing.conversion import convert
from comparand.reading.screening import buildings
from comparand.text import count

MOST_BUILDINGS = 3
"""On the usual parcel. More rows than this to an id are not the buildings of one home."""
_ROLL_YEAR = vocabulary.Meaning("year, record date, estimate date", "built renovated sale age")


@dataclass(frozen=True)
class Parcels:
    profile: Profile
    cells: pl.DataFrame
    ids: pl.Series
    notices: tuple[str, ...] = ()

    def one_per_id(self) -> "Parcels":
        parcels = self
        for step in (Parcels._without_copies, Parcels._latest, Parcels._summed):
            parcels = step(parcels) if parcels.ids.is_duplicated().any() else parcels
        return parcels

    def only(self, rows: pl.Series, *notices: str) -> "Parcels":
        cells, ids = self.cells.filter(rows), self.ids.filter(rows)
        return Parcels(self.profile, cells, ids, (*self.notices, *notices))

    def _kind(self, header: str) -> str:
        return self.profile.infer(header)[0].kind

    def _typed(self, header: str) -> pl.Series:
        return convert(self.cells[header], self.profile.infer(header)[0])[0].alias(header)

    def _without_copies(self) -> "Parcels":
        return self.only(self.cells.hash_rows().is_first_distinct())

    def _latest(self) -> "Parcels":
        for header in filter(_ROLL_YEAR.matches, self.cells.columns):
            if self._kind(header) in ("number", "date"):
                rows = pl.DataFrame({"id": self.ids, "year": self._typed(header).to_physical()})
                year = pl.col("year").fill_null(0)
                is_latest = rows.select(year == year.max().over("id")).to_series()
                if not is_latest.all():
                    notice = f"Of each parcel's rows, the latest by {header!r} is used."
                    return self.only(is_latest, notice)
        return self

    def _summed(self) -> "Parcels":
        sizes = [
            n for n in self.cells.columns if buildings.is_additive(n) and self._kind(n) == "number"
        ]
        area = vocabulary.ROLES["area"].first(sizes)
        if area is None or len(self.ids) > MOST_BUILDINGS * max(self.ids.n_unique(), 10):
            why = "too many to be one home's buildings" if area else "with no living area to sum"
            raise ComparandError(
                f"{self.profile.raw.source} has several rows for the id "
                f"{self.ids.filter(self.ids.is_duplicated())[0]!r}, {why}. Keep one row for each "
                f"id, or name more columns with {option('join_on')}."
            )
        cells, card = (
            self.cells.with_columns(map(self._typed, sizes)),
            buildings.card_column(self.cells),
        )
        rows = pl.DataFrame({"home": self.ids, "area": cells[area]}).with_row_index("position")
        found = buildings.find_buildings(rows, cells[card] if card else None)
        # A table of buildings alone has no sizes of land, and so nothing that is the parcel's own.
        is_of_buildings = card is not None and not vocabulary.LOT.first(cells.columns)
        cells = buildings.merged(cells, found, area, every=is_of_buildings)
        # A main building is now its parcel's largest row.
        largest = pl.col("position").get(pl.col("area").fill_null(0).arg_max()).over("home")
        is_main = (
            rows.with_columns(area=cells[area]).select(pl.col("position") == largest).to_series()
        )
        homes = found["main"].n_unique()
        notice = f"The buildings of {count(homes, 'parcel')} are summed into one home each."
        return replace(self, cells=cells).only(is_main, *[notice] * bool(homes))
