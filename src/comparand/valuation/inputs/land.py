"""Telling bare land from a home, where no type column says which it is."""

import numpy as np
import polars as pl

from comparand.arrays import Flags, Ints
from comparand.reading import vocabulary
from comparand.reading.assembly import IMPOSSIBLE_AREA
from comparand.reading.headers import Synonyms
from comparand.sales import Homes
from comparand.valuation.inputs.encoding import RARELY

ZERO = r"^\s*0+([.,]0*)?\D*2?$"


def signs_of_land(homes: Homes, is_sales: bool = False) -> Flags:
    """(home, sign). With no living area and no rooms, a home shows one of three signs:

    its area is written as 0; two counts of rooms are 0; or it has a lot, but no year built.
    A sales file's zero areas are already blank, so there a blank counts as 0.
    """
    signs, area = np.zeros((len(homes), 3), bool), homes.roles.area
    if area is None or area in homes.absent or area not in homes.table.columns:
        return signs
    bare = homes.table[area].is_null().to_numpy()
    if not bare.any():
        return signs

    def numbers(kind: Synonyms) -> list[pl.Series]:
        columns = (c for c in homes.attributes if c.dtype.is_numeric() and c.name != area)
        return [c for c in columns if kind.matches(c.name)]

    def count(flags: list[pl.Series]) -> Ints:
        return sum((f.fill_null(False).to_numpy() for f in flags), np.zeros(len(homes), int))

    rooms, years = numbers(vocabulary.ROOMS), numbers(vocabulary.YEAR_BUILT)
    bare = bare & (~homes.lacks(area)) & (count([c > 0 for c in rooms]) == 0)
    signs[:, 0] = is_sales or _is_written_as_zero(homes)
    signs[:, 1] = count([c == 0 for c in rooms]) >= 2
    signs[:, 2] = (count([c > 0 for c in numbers(vocabulary.LOT)]) > 0) & (
        count([c > 0 for c in years]) == 0
    )
    # A few blanks are only a home of which little is known.
    blank = {c.name: c.is_null() & pl.Series(~homes.lacks(c.name)) for c in homes.attributes}
    asked, blanks = (
        count([pl.Series(~homes.lacks(c.name)) for c in rooms + years]),
        count(list(blank.values())),
    )
    signs[:, 2] &= (asked >= 3) | ((asked > 0) & (3 * blanks >= 2 * len(homes.layout.features)))
    return np.asarray(signs & bare[:, None])


def signs_that_hold(sales: Homes) -> Flags:
    """Where many of the sales show a sign, it is only how that market writes its gaps."""
    return np.asarray(signs_of_land(sales, is_sales=True).mean(axis=0) < RARELY)


def is_labelled_land(labels: pl.Series) -> Flags:
    """For labels that no sale has. A home too can be vacant, so its occupancy says nothing."""
    says = labels.str.to_lowercase().str.contains(vocabulary.LAND).fill_null(False).to_numpy()
    return np.asarray(says & (not vocabulary.OCCUPANCY.matches(labels.name)))


def _is_written_as_zero(homes: Homes) -> Flags:
    zeros = homes.repairs.filter(pl.col("value").str.contains(ZERO), reason=IMPOSSIBLE_AREA)
    return np.isin(homes.facts["row"], zeros["row"])
