"""What a user should know about each value, and when there should be none."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats
from comparand.reading.homes_file import SWAPPED
from comparand.reading.parsing.labels import as_text
from comparand.reading.parsing.units import factor
from comparand.reading.reasons import Excluded
from comparand.remarks import Remarks
from comparand.results import figure
from comparand.sales import Homes
from comparand.schema import Stored
from comparand.text import listing
from comparand.valuation.inputs.attributes import CLIP, Number
from comparand.valuation.inputs.checks import Checked
from comparand.valuation.inputs.derived import Derived
from comparand.valuation.inputs.encoding import Encoded, Encoder, by_pattern
from comparand.valuation.inputs.land import is_labelled_land, signs_of_land
from comparand.valuation.inputs.tokens import WORDS

# All by judgement.
ODD_SIZE, TOO_LARGE, TOO_SMALL = 1.2, 3.0, 1.5
"""Times beyond the sales' sizes. Few real homes are far smaller, and most such are in m²."""
FURTHEST_YEARS = 10
FURTHEST_KM = 20
MOST_NAMED = 4


@dataclass(frozen=True)
class Scope:
    """The ground that the sales cover."""

    first_year: Annotated[float, Stored("first_year")]
    last_year: Annotated[float, Stored("last_year")]
    has_dates: Annotated[bool, Stored("has_dates")]
    far_km: Annotated[float, Stored("far_km")]
    place_variance: Annotated[float, Stored("place_variance")]
    """Of log price between homes that differ only in place."""
    signs_of_land: Annotated[Flags, Stored("signs_of_land", "sign")]
    """Those that hold in this market."""


def remark(
    derived: Derived,
    checked: Checked,
    encoded: Encoded,
    distances: Floats,
    encoder: Encoder,
    weighty: Flags,
    texts: list[str],
    scope: Scope,
) -> Remarks:
    """`distances` are to the nearest sale, `weighty` has a flag per attribute, and `texts` have effects."""
    homes, remarks = derived.homes, Remarks(len(encoded))
    remarks.refuse(signs_of_land(homes) @ scope.signs_of_land, Excluded.LAND.value)
    _on_gaps(remarks, homes, checked, encoder, weighty)
    described = np.zeros(len(homes), bool)
    if WORDS in texts:
        described = ~np.isnan(encoded.text_effects[:, texts.index(WORDS), 0])
        _on_description(remarks, homes, described)
    _on_address(remarks, derived, ~encoded.placed & ~encoder.is_on_known_street(encoded.codes))
    _on_emptiness(remarks, homes, checked, encoded, encoder, described)
    for column, number in enumerate(encoder.numbers):
        is_noted = weighty[column] or checked.unusable[:, column].any()
        if is_noted and not encoder.is_derived[column]:
            _on_number(remarks, homes, checked, encoded, column, number, weighty[column])
    for column in np.flatnonzero(checked.unusable[:, len(encoder.numbers) :].any(axis=0)).tolist():
        name = encoder.categories[column].name
        unseen = checked.unusable[:, len(encoder.numbers) + column]
        remarks.refuse(unseen & is_labelled_land(homes.table[name]), Excluded.LAND.value)
        remarks.note(unseen, f"no sale has {name} " + homes.table[name])
    if encoder.origin is not None:
        _on_place(remarks, homes, encoded, distances, scope)
    if scope.has_dates:
        beyond = np.maximum(encoded.years - scope.last_year, scope.first_year - encoded.years)
        remarks.refuse(beyond > FURTHEST_YEARS, f"over {FURTHEST_YEARS} years from the sales")
        remarks.note(encoded.years > scope.last_year + 2, "over two years after the last sale")
        remarks.note(encoded.years < scope.first_year - 0.25, "before the first sale")
    return remarks


def _on_gaps(
    remarks: Remarks, homes: Homes, checked: Checked, encoder: Encoder, weighty: Flags
) -> None:
    # A blank label that many sales share is a level, such as no alley.
    is_number = np.arange(len(weighty)) < len(encoder.numbers)
    lacking = checked.blank & (checked.cells.unknown | is_number) & weighty
    if len(homes.repairs):
        names = homes.repairs["column"]
        for name in filter(encoder.names.__contains__, names.unique(maintain_order=True)):
            spoilt = np.isin(homes.facts["row"], homes.repairs["row"].filter(names == name))
            remarks.note(spoilt, f"{name} is not usable")
            lacking[:, encoder.names.index(name)] &= ~spoilt
    for gaps, text in (
        (lacking & checked.cells.unknown, "not given"),
        (lacking & ~checked.cells.unknown, "not given, as in some sales"),
    ):
        if gaps.any():
            texts = np.full(len(homes), "", object)
            for alike in by_pattern(gaps):
                lacked = [encoder.names[k] for k in np.flatnonzero(gaps[alike[0]])]
                texts[alike] = f"{listing(lacked, MOST_NAMED)} {text}"
            remarks.note(texts != "", pl.Series(texts, dtype=pl.String))


def _on_emptiness(
    remarks: Remarks,
    homes: Homes,
    checked: Checked,
    encoded: Encoded,
    encoder: Encoder,
    described: Flags,
) -> None:
    # What is derived says too little alone, unless it places the home.
    is_empty = (checked.blank | checked.unusable)[:, ~encoder.is_derived].all(axis=1) & ~described
    is_placed = encoded.placed & bool(encoder.origin or encoder.pseudo_coordinates)
    if encoder.is_of_address.any():
        is_astray = is_empty & ~is_placed & homes.facts["address"].is_not_null().to_numpy()
        remarks.refuse(
            is_astray,
            f"{homes.roles.address} alone does not place it among the sales: give its town too",
        )
    if encoder.names:
        remarks.refuse(np.asarray(is_empty & ~is_placed), "the row has nothing that the model uses")


def _on_description(remarks: Remarks, homes: Homes, described: Flags) -> None:
    name, given = homes.roles.description, homes.facts["description"].is_not_null().to_numpy()
    remarks.note(~given, f"{name} not given")
    remarks.note(given & ~described, f"{name} has none of the sales' words, so it is not used")


def _on_address(remarks: Remarks, derived: Derived, is_lost: Flags) -> None:
    homes, located = derived.homes, derived.addresses
    if located is None:
        return
    name, given = homes.roles.address, homes.facts["address"].is_not_null().to_numpy()
    remarks.note(~given, f"{name} not given")
    remarks.note(given & is_lost, f"{name} is in no place that the sales have")
    guessed, unused = located["is_guessed"].to_numpy(), located["unused"]
    remarks.note(guessed, "by its street, taken to be in district " + located["district"])
    remarks.note(
        unused.is_not_null().to_numpy(),
        "no sale's address names '" + unused + "', so that is not used",
    )


def _on_number(
    remarks: Remarks,
    homes: Homes,
    checked: Checked,
    encoded: Encoded,
    column: int,
    number: Number,
    is_weighty: bool,
) -> None:
    name, coded = number.name, checked.coded[:, column]
    given = np.where(coded, np.nan, checked.given.values[:, column])
    outside = (given < number.low) | (given > number.high)
    if not (outside.any() or coded.any()):
        return
    is_year = 1000 <= number.low <= number.high <= 2200
    low, high = (f"{end:.0f}" if is_year else figure(end) for end in (number.low, number.high))
    span = f"the sales' {low} to {high}"
    unusable = checked.unusable[:, column]
    if unusable.any():
        written = as_text(homes.table[name])
        remarks.note(unusable, f"{name} " + written + f" is outside {span}, so it is not used")
    if name == homes.roles.area and number.low > 0:
        over, under = given / number.high, number.low / np.maximum(given, 1e-9)
        excess = np.fmax(np.fmax(over, under), 1)
        remarks.refuse((over > TOO_LARGE) | (under > TOO_SMALL), f"{name} is far outside {span}")
        remarks.note(excess > ODD_SIZE, f"{name} is outside {span}")
        # Prices rise with about the 0.8th power of area, and half of that rise is taken as unsure.
        remarks.variance += (0.4 * np.log(excess)) ** 2
    elif is_weighty:
        if factor(homes.layout.units.get(name, "m"), "m2"):
            remarks.refuse(given > TOO_LARGE * number.high, f"{name} is far outside {span}")
        extreme = np.abs(encoded.numbers[:, column]) > CLIP - 0.01
        remarks.note(outside & extreme & ~unusable, f"{name} is outside {span}")


def _on_place(
    remarks: Remarks, homes: Homes, encoded: Encoded, distances: Floats, scope: Scope
) -> None:
    if SWAPPED in homes.facts.columns:
        remarks.note(homes.facts[SWAPPED].to_numpy(), "latitude and longitude were swapped back")
    remarks.note(~encoded.placed, "coordinates not given")
    stands_in = encoded.placed & (encoded.position_error > 0)
    remarks.note(stands_in, "coordinates not given, so placed by its district or street")
    far = encoded.placed & (distances > scope.far_km)
    if far.any():
        text = (
            pl.Series(distances).round().cast(pl.Int64).cast(pl.String)
            + " km from the nearest sale"
        )
        remarks.refuse(far & (distances > max(4 * scope.far_km, FURTHEST_KM)), text)
        remarks.note(far, text)
        remarks.variance += far * scope.place_variance
