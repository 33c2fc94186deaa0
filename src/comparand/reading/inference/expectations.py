"""What the sales tell of any homes file: its sizes' units, its columns of use, and its place."""

from dataclasses import replace

import polars as pl

from comparand.layout import Bounds, Column, Layout
from comparand.reading import vocabulary
from comparand.reading.parsing.labels import tally
from comparand.reading.parsing.units import UNITS

# A market's median home is 40 to 300 m², or 450 to 5,000 square feet, and its lot over 20 of either.
LIVING_AREAS = {"m2": (40, 300), "sqft": (450, 5000)}
SMALLEST_LOT = 20
LAND_UNITS = {"m2": "ha", "sqft": "acre"}
MARGIN_DEGREES = 0.1
MOST_USES = 30
MOST_KINDS = 500


def with_expectations(layout: Layout, facts: pl.DataFrame, table: pl.DataFrame) -> Layout:
    """`facts` and `table` are those of the kept sales."""
    step = 1 + len(facts) // 10_000
    sizes = [c for c in layout.columns if c.kind == "number" and c.name in table and not c.scores]
    living = next((_living_unit(c, table) for c in sizes if c.name == layout.roles.area), None)
    units = {}
    for column in sizes:
        if column.name == layout.roles.area:
            unit = living
        elif not (unit := _stated_unit(column)) and living in LAND_UNITS:
            unit = _unit_beside(column, table[column.name].gather_every(step), str(living))
        if unit:
            units[column.name] = unit
    uses = tuple(c.name for c in table if c.dtype == pl.String and _is_use(c.gather_every(step)))
    return replace(layout, units=units, uses=uses, bounds=_bounds(facts.gather_every(step)))


def _is_use(labels: pl.Series) -> bool:
    """Whether a column says what the sales are, and of none that it is anything but a home."""
    is_named = vocabulary.HOME_TYPE.matches(labels.name)
    if not is_named and (
        not vocabulary.may_say_use(labels.name) or labels.head(500).n_unique() > MOST_USES
    ):
        return False
    counts = tally(labels)[-MOST_KINDS:]
    homes = sum(
        n
        for label, n in counts[-8:]
        if vocabulary.property_named(label) is vocabulary.Property.HOME
    )
    return (is_named or 2 * homes > len(labels)) and not any(
        vocabulary.is_no_home(label) for label, _ in counts
    )


def _stated_unit(column: Column) -> str | None:
    return column.unit or (None if column.part else vocabulary.unit_in(column.header))


def _living_unit(column: Column, table: pl.DataFrame) -> str | None:
    if unit := _stated_unit(column):
        size = UNITS[unit]
        return next((name for name in LIVING_AREAS if UNITS[name] == size), unit)
    median = _median(table[column.name])
    return next((unit for unit, (low, high) in LIVING_AREAS.items() if low <= median <= high), None)


def _unit_beside(column: Column, values: pl.Series, living: str) -> str | None:
    """A size with no unit is in the living area's, or else is a lot in acres or hectares."""
    is_lot = vocabulary.LOT.matches(column.header)
    if column.part or not (is_lot or vocabulary.SIZE.matches(column.header)):
        return None
    if _median(values) >= SMALLEST_LOT:
        return living
    return LAND_UNITS[living] if is_lot else None


def _median(values: pl.Series) -> float:
    return float(values.filter(values > 0).quantile(0.5) or 0)


def _bounds(facts: pl.DataFrame) -> Bounds | None:
    if not facts["latitude"].count():
        return None
    axes = pl.col("latitude", "longitude")
    low, high = axes.quantile(0.02), axes.quantile(0.98)
    margin = (high - low) / 2 + MARGIN_DEGREES
    return Bounds(*facts.select(low - margin).row(0), *facts.select(high + margin).row(0))
