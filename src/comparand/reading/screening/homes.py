"""Which rows of a homes file are no home that can be valued, by what the sales' recipe found."""

from dataclasses import replace

import polars as pl

from comparand.layout import Layout
from comparand.reading import vocabulary
from comparand.reading.conditions import BLANK, Condition
from comparand.reading.headers import lookup
from comparand.reading.parsing.columns import Profile
from comparand.reading.reasons import Excluded
from comparand.reading.screening import buildings
from comparand.reading.screening.rows import Verdicts, flags
from comparand.reading.screening.typed import Typed

MOST_LABELS = 300
"""A column with more is no column of kinds."""


def screened(
    typed: Typed, facts: pl.DataFrame, profile: Profile, layout: Layout, spare: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The table with each parcel's buildings as one home, and the facts with their `refusal`."""
    cells, table, verdicts = profile.raw.cells, typed.table, Verdicts(len(facts))
    verdicts.exclude(flags(typed.shifted()), Excluded.SHIFTED)
    kinds = {lookup(use, cells.columns) for use in layout.uses}
    kinds |= {header for header in spare if vocabulary.HOME_TYPE.matches(header)}
    for text in layout.home_types:
        condition = Condition.parse(text, cells.columns)
        if header := lookup(condition.column, cells.columns):
            verdicts.exclude(
                flags(_fails(replace(condition, column=header), profile, facts)),
                Excluded.NOT_A_HOME,
            )
            kinds -= {None if condition.is_negative else header}
    for column in (cells[header] for header in filter(None, kinds)):
        if others := [label for label in _labels(column) if vocabulary.is_no_home(label)]:
            verdicts.exclude(flags(column.is_in(others)), Excluded.NOT_A_HOME)
    # A column that the sales lack may still say that a row is vacant land.
    for column in (cells[header] for header in spare if vocabulary.may_say_use(header)):
        if land := list(filter(vocabulary.is_plainly_land, _labels(column))):
            verdicts.exclude(flags(column.is_in(land)), Excluded.LAND)
    area_header, raw = typed.headers.get(layout.roles.area or ""), profile.raw
    if area_header and area_header in raw.joined and area_header in raw.omitted:
        verdicts.exclude(flags(raw.omitted[area_header]), Excluded.NO_BUILDING)
    if len(facts) > 1 and facts["id"].count() and (card := buildings.card_column(cells)):
        rows = facts.select(
            "area", position=pl.int_range(pl.len()), home=pl.struct("id", "date", "price").hash()
        )
        found = buildings.find_buildings(
            rows.filter(facts["id"].is_not_null(), verdicts.kept), cells[card]
        )
        further = found.filter(pl.col("position") != pl.col("main"))["position"]
        verdicts.exclude(further.to_numpy(), Excluded.BUILDING)
        table = buildings.merged(table, found, area := layout.roles.area)
        facts = facts.with_columns(area=table[area]) if area else facts
    return table, facts.with_columns(refusal=verdicts.reasons())


def _labels(cells: pl.Series) -> list[str]:
    if cells.dtype != pl.String or (
        len(cells) > MOST_LABELS and cells.head(2000).n_unique() > MOST_LABELS
    ):
        return []
    distinct = cells.unique() if len(cells) > 1 else cells
    return [label for label in distinct.head(10 * MOST_LABELS) if label and not label.isdigit()]


def _fails(condition: Condition, profile: Profile, facts: pl.DataFrame) -> pl.Series:
    """A kind that is not known is no reason to refuse a home, unless the sales showed it to be land."""
    is_blank = Condition(condition.column, "=", (BLANK,)).met(profile)
    is_land = facts["area"].is_null() & (condition.is_negative and BLANK in condition.labels)
    return ~condition.met(profile) & (~is_blank | is_land)
