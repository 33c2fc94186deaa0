"""What a user should know about each value, and when there should be none."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.remarks import Remarks
from comparand.results import figure
from comparand.sales import Homes
from comparand.schema import Stored
from comparand.valuation.inputs.encoding import CLIP, RARELY, UNSEEN, Encoded, Encoder

LEANED_ON = 0.02
"""An attribute is named when its absence moves a typical value by more than this share."""
# By judgement.
ODD_SIZE, WRONG_SIZE = 1.2, 3.0
FURTHEST_YEARS = 10


@dataclass(frozen=True)
class Limits:
    """The ground that the sales cover."""

    first_year: Annotated[float, Stored("first_year")]
    last_year: Annotated[float, Stored("last_year")]
    has_dates: Annotated[bool, Stored("has_dates")]
    far_km: Annotated[float, Stored("far_km")]
    unplaced_share: Annotated[float, Stored("unplaced_share")]
    place_variance: Annotated[float, Stored("place_variance")]
    """Of log price between homes that differ only in place."""


def remark(
    homes: Homes,
    encoded: Encoded,
    distances: Floats,
    encoder: Encoder,
    covariance: Floats,
    limits: Limits,
) -> Remarks:
    remarks = Remarks(len(homes))
    _on_attributes(remarks, homes, encoded, encoder, covariance)
    if limits.unplaced_share < RARELY:
        share = -np.expm1(-6 * encoded.position_error / encoder.extent)
        remarks.variance += limits.place_variance * share
    if encoder.origin is not None:
        _on_place(remarks, encoded, distances, limits)
    if limits.has_dates:
        beyond = np.maximum(encoded.years - limits.last_year, limits.first_year - encoded.years)
        remarks.refuse(beyond > FURTHEST_YEARS, f"over {FURTHEST_YEARS} years from the sales")
        remarks.note(encoded.years > limits.last_year + 2, "over two years after the last sale")
        remarks.note(encoded.years < limits.first_year - 0.25, "before the first sale")
    return remarks


def _on_attributes(
    remarks: Remarks, homes: Homes, encoded: Encoded, encoder: Encoder, covariance: Floats
) -> None:
    count = len(encoder.numbers)
    matters = np.sqrt(np.diag(covariance)) > LEANED_ON
    unknown = np.hstack([encoded.missing, encoded.codes == UNSEEN])
    blank = np.ones(len(homes), bool)
    repaired = homes.repairs.partition_by("column", as_dict=True) if len(homes.repairs) else {}
    nowhere = np.zeros(len(homes), bool)
    for column, name in enumerate(encoder.names):
        values, spoilt = homes.table[name], nowhere
        is_null = values.is_null().to_numpy() if values.null_count() else nowhere
        blank &= is_null
        if (name,) in repaired:
            spoilt = np.isin(homes.facts["row"], repaired[name,]["row"])
            remarks.note(spoilt, f"{name} is not usable")
        if matters[column] or name == homes.roles.area:
            remarks.note(unknown[:, column] & is_null & ~spoilt, f"no {name}")
        if column >= count:
            if (new := unknown[:, column] & ~is_null).any():
                remarks.note(new, f"no sale has {name} " + values)
            continue
        number, given = encoder.numbers[column], values.to_numpy()
        span = f"the sales' {figure(number.low)} to {figure(number.high)}"
        if name == homes.roles.area and number.low > 0:
            excess = np.fmax(np.fmax(given / number.high, number.low / np.maximum(given, 1e-9)), 1)
            remarks.refuse(excess > WRONG_SIZE, f"{name} is far outside {span}")
            remarks.note(excess > ODD_SIZE, f"{name} is outside {span}")
            remarks.variance += (0.4 * np.log(excess)) ** 2
        elif matters[column]:
            outside = (given < number.low) | (given > number.high)
            extreme = np.abs(encoded.numbers[:, column]) > CLIP - 0.01
            remarks.note(outside & extreme, f"{name} is outside {span}")
        if number.missing_share >= RARELY:
            unknown[:, column] = False
    rows = np.flatnonzero(unknown.any(axis=1))
    lost = unknown[rows].astype(float)
    remarks.variance[rows] += np.sum(lost @ covariance * lost, axis=1)
    if encoder.names:
        located = homes.facts["latitude"].is_not_null().to_numpy()
        remarks.refuse(blank & ~located, "the row has nothing that the model uses")


def _on_place(remarks: Remarks, encoded: Encoded, distances: Floats, limits: Limits) -> None:
    error = encoded.position_error
    remarks.note(~encoded.placed, "no coordinates")
    remarks.note(
        encoded.placed & (error > 0), "no coordinates, so placed by its district or street"
    )
    far = encoded.placed & (distances > limits.far_km)
    if far.any():
        text = (
            pl.Series(distances).round().cast(pl.Int64).cast(pl.String)
            + " km from the nearest sale"
        )
        remarks.refuse(far & (distances > max(4 * limits.far_km, 20)), text)
        remarks.note(far, text)
        remarks.variance += far * limits.place_variance
