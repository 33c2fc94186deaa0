"""Checking each cell of a homes file against the sales. A row fares the same alone as in a million."""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Flags, Floats
from comparand.reading.reasons import Repair
from comparand.reading.screening.slips import NINES
from comparand.sales import Homes
from comparand.valuation.inputs.attributes import UNSEEN, Number
from comparand.valuation.inputs.blanks import RARELY
from comparand.valuation.inputs.encoding import Cells, Encoder

FAR_OUT = 3.0
"""Standard deviations beyond the sales' range, past which a number says nothing. By judgement."""
CODES = (0.0, -1.0, *NINES, *(-nines for nines in (9.0, *NINES)))
"""Outside the sales' range, these mean that the number is not known."""


@dataclass(frozen=True)
class Checked:
    """Each of the flags is (home, attribute)."""

    given: Cells
    cells: Cells
    """As the model is to take them."""
    blank: Flags
    """Given as nothing, or not given at all."""
    unusable: Flags
    """A code, a number far outside the sales', or a label that no sale has."""
    coded: Flags


def check_cells(homes: Homes, encoder: Encoder, as_is: bool) -> Checked:
    given, count = encoder.cells(homes), len(encoder.numbers)
    values = given.values
    blank, coded, omitted = np.zeros((3, *given.unknown.shape), bool)
    blank[:, :count] = np.isnan(values)
    for column, name in enumerate(encoder.names):
        if column >= count and homes.table[name].null_count():
            blank[:, column] = homes.table[name].is_null().to_numpy()
        omitted[:, column] = homes.lacks(name)
        if len(homes.repairs) and blank[:, column].any():
            unread = homes.repairs.filter(column=name, reason=Repair.UNREADABLE.value)["row"]
            omitted[:, column] |= np.isin(homes.facts["row"], unread)
    unusable = np.hstack(
        [np.zeros(values.shape, bool), (given.codes == UNSEEN) & ~blank[:, count:]]
    )
    low, high = np.array([(n.low, n.high) for n in encoder.numbers]).reshape(-1, 2).T
    outside = (values < low) | (values > high)
    for column in () if as_is else np.flatnonzero(outside.any(axis=0)).tolist():
        coded[:, column] = outside[:, column] & np.isin(values[:, column], CODES)
        is_far = outside[:, column] & _is_far_out(encoder.numbers[column], values[:, column])
        unusable[:, column] = coded[:, column] | (is_far & (column != encoder.area))
    # A gap is a level of its own only where like sales have such gaps, and the homes the column.
    # Of the codes, only a zero can mean that there is no such thing.
    gap = blank & ~omitted
    gap[:, :count] |= coded[:, :count] & (values == 0)
    unknown = (blank | unusable) & ~encoder.blanks.are_levels(gap, given.codes)
    cells = Cells(
        np.where(unusable[:, :count], np.nan, values),
        given.codes,
        unknown,
        _is_place_unknown(homes, encoder, unknown),
    )
    return Checked(given, cells, blank, unusable, coded)


def _is_place_unknown(homes: Homes, encoder: Encoder, unknown: Flags) -> Flags:
    if encoder.place is not None:
        return unknown[:, encoder.place] | (encoder.unplaced_share < RARELY)
    return homes.lacks(homes.roles.latitude or "") | (encoder.unplaced_share < RARELY)


def _is_far_out(number: Number, values: Floats) -> Flags:
    """Of values outside the sales' range."""
    if number.is_flag:
        return np.ones(len(values), bool)
    low, high = number.transform(np.array([number.low, number.high]))
    scaled = number.transform(values)
    return np.asarray(np.maximum(low - scaled, scaled - high) > FAR_OUT * number.deviation)
