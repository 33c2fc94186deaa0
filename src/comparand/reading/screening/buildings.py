"""Several buildings on a parcel as one home: the largest one's row, with their sizes and rooms summed."""

import polars as pl

from comparand.reading import vocabulary
from comparand.reading.screening.identity import SAME_SIZE


def is_additive(name: str) -> bool:
    is_size = vocabulary.SIZE.matches(name) and not vocabulary.LOT.matches(name)
    return is_size or vocabulary.ROOMS.matches(name) or vocabulary.DWELLINGS.matches(name)


def card_column(table: pl.DataFrame) -> str | None:
    """The column that numbers each parcel's buildings from 1."""
    names = (
        c.name for c in table if vocabulary.CARD.matches(c.name) and c.head(5000).n_unique() < 100
    )
    return vocabulary.CARD.first(names)


def find_buildings(rows: pl.DataFrame, card: pl.Series | None) -> pl.DataFrame:
    """`position` and `main` for each building of a home that has several.

    `rows` have `position`, `home` (the same for the rows of one home) and `area`.
    """
    area = pl.col("area")
    rows = rows.with_columns(card=area if card is None else card.gather(rows["position"]))
    rows = rows.filter(pl.col("card").is_not_null() & pl.struct("home", "card").is_first_distinct())
    is_several = pl.len() > 1 if card is not None else area.max() > SAME_SIZE * area.min()
    main = pl.col("position").get(area.fill_null(0).arg_max())
    return rows.filter(is_several.over("home")).select("position", main=main.over("home"))


def merged(
    table: pl.DataFrame, buildings: pl.DataFrame, area: str | None, every: bool = False
) -> pl.DataFrame:
    """The table with each main building's row standing for its whole home.

    A column that never differs among a home's rows is the parcel's own, and is not summed unless
    `every` column is known to be a building's.
    """
    rows, sums = table[buildings["position"]], []
    for column in rows:
        if column.dtype.is_numeric() and (column.name == area or is_additive(column.name)):
            value = pl.col("value")
            homes = buildings.with_columns(value=column).group_by("main")
            found = homes.agg(pl.when(value.count() > 0).then(value.sum()), levels=value.n_unique())
            if every or column.name == area or (found["levels"] > 1).any():
                found = found.sort("main")
                sums.append(table[column.name].clone().scatter(found["main"], found["value"]))
    return table.with_columns(sums)
