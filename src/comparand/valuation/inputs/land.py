"""Telling bare land from a home, where no type column says which it is."""

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats, Ints
from comparand.reading import vocabulary
from comparand.reading.reasons import Repair
from comparand.sales import Homes
from comparand.valuation.inputs.blanks import RARELY

CHEAP = 0.5
"""Land sells for less than this share of what homes do, by judgement."""
MOST_LABELS = 1000
ZERO = r"^\s*0+([.,]0*)?\D*2?$"


def signs_of_land(homes: Homes, is_sales: bool = False) -> Flags:
    """(home, sign). With no living area and no rooms, a home shows one of four signs:

    its area is written as 0; two counts of rooms are 0; it has a lot, but no year built; or it has
    a lot, and a count of dwellings is 0.
    A sales file's zero areas are already blank, so there a blank counts as 0.
    """
    signs, area = np.zeros((len(homes), 4), bool), homes.roles.area
    if area is None or area not in homes.table.columns or not homes.table[area].null_count():
        return signs
    names = [name for name in homes.layout.features if name != area]

    def numbers(kind: vocabulary.Meaning) -> tuple[Floats, Ints]:
        """(column, home), and how many of these columns each home has."""
        chosen = [n for n in names if kind.matches(n) and homes.table[n].dtype.is_numeric()]
        values = np.array([homes.table[name].to_numpy() for name in chosen], float)
        asked = np.array([~homes.lacks(name) for name in chosen])
        return values.reshape(-1, len(homes)), asked.reshape(-1, len(homes)).sum(axis=0)

    (rooms, asked_rooms), (years, asked_years), (lots, _) = map(
        numbers, (vocabulary.ROOMS, vocabulary.YEAR_BUILT, vocabulary.LOT)
    )
    bare = np.isnan(homes.numbers("area")) & ~homes.lacks(area) & ~(rooms > 0).any(axis=0)
    if not bare.any():
        return signs
    signs[:, 0] = is_sales or _is_written_as_zero(homes)
    signs[:, 1] = (rooms == 0).sum(axis=0) >= 2
    signs[:, 2] = (lots > 0).any(axis=0) & ~(years > 0).any(axis=0)
    signs[:, 3] = (lots > 0).any(axis=0) & (numbers(vocabulary.DWELLINGS)[0] == 0).any(axis=0)
    # A few blanks are only a home of which little is known.
    asked = asked_rooms + asked_years
    blanks = 1 + sum(homes.table[n].is_null().to_numpy() & ~homes.lacks(n) for n in names)
    signs[:, 2] &= (asked >= 3) | ((asked > 0) & (3 * blanks >= 2 * len(homes.layout.features)))
    return np.asarray(signs & bare[:, None])


def signs_that_hold(sales: Homes) -> Flags:
    """Where many sales show a sign at the price of a home, it is only how that market writes its gaps."""
    *doubtful, _ = signs_of_land(sales, is_sales=True).T
    prices = sales.numbers("price")
    cheap = CHEAP * np.median(prices)
    holds = (shown.mean() < RARELY or np.median(prices[shown]) < cheap for shown in doubtful)
    return np.array([*holds, True])


def is_labelled_land(labels: pl.Series) -> Flags:
    """For labels that no sale has. A home too can be vacant, so its occupancy says nothing."""
    seen = labels.drop_nulls().unique().head(MOST_LABELS)
    land = [label for label in seen if vocabulary.property_named(label) is vocabulary.Property.LAND]
    says = labels.is_in(land).fill_null(False).to_numpy()
    return np.asarray(says & (not vocabulary.OCCUPANCY.matches(labels.name)))


def _is_written_as_zero(homes: Homes) -> Flags:
    zeros = homes.repairs.filter(pl.col("value").str.contains(ZERO), reason=Repair.AREA.value)
    return np.isin(homes.facts["row"], zeros["row"])
