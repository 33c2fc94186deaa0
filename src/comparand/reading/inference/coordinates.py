"""Which columns are the coordinates, which way round, and whether they are in degrees."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from comparand.decisions import Decision
from comparand.errors import ComparandError
from comparand.layout import Column
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.inference.candidates import FEWEST_ROWS, Candidates
from comparand.reading.parsing import projection
from comparand.reading.parsing.columns import Profile
from comparand.reading.recipe import NONE

AXES = ("latitude", "longitude")
INHABITED = (-56, 72)
"""The latitudes at which homes are sold."""
STAKE = 0.7
_COMPASS = {f"{sign}{way}": 1.0 - 2 * (way in "sw") for way in "nsew" for sign in ("", "°")}
_UNSIGNED = vocabulary.Meaning("x, y", "latitude longitude northing easting")


def as_coordinate(profile: Profile, column: Column) -> Column:
    if column.part:
        return column
    read = replace(profile.number(column.header), name=column.name, kind="number")
    if profile.raw.cells[column.header].dtype.is_numeric():
        return read
    cells = profile.sample(column.header).head(50).to_list()
    # Degrees never reach a thousand, so any mark in them is a decimal one.
    marked = [cell for cell in cells if re.fullmatch(r"\D?\d{1,3}[.,]\d+\D*", cell)]
    if len(marked) > len(cells) / 2 and not any(
        re.fullmatch(r"[2-9]\d\d.\d{3}", c) for c in marked
    ):
        read = replace(read, decimal="," if "," in "".join(marked) else ".")
    has_letters = any(cell[-1] in "nsew" for cell in cells)
    return replace(read, words=_COMPASS, unit=None) if has_letters else read


def are_degrees(values: pl.Series, limit: float = 180) -> bool:
    known = values.filter(values != 0)
    return bool((known.abs() <= limit).sum() > len(known) / 2)


def find_coordinates(candidates: Candidates, crs: str | None) -> list[Decision]:
    """`candidates.roles` may hold either axis already, as the user stated it."""
    stated = {axis: name for axis in AXES if (name := candidates.roles.get(axis))}
    wants_degrees = not (crs and projection.is_projected(crs))
    values: dict[str, pl.Series] = {}

    def read(name: str) -> pl.Series:
        if name not in values:
            values[name] = candidates.read(
                as_coordinate(candidates.profile, candidates.columns[name])
            )
        return values[name]

    def best(axis: str) -> str | None:
        whole = (name for name in candidates.free("text") if not candidates.columns[name].part)
        priors = candidates.priors(axis, [*candidates.free("number"), *whole])
        usable = [name for name in priors if _are_positions(read(name))]
        return max(
            usable, key=lambda n: (are_degrees(read(n)) == wants_degrees, priors[n]), default=None
        )

    y, x = (stated.get(axis) or best(axis) for axis in AXES)
    source = candidates.profile.raw.source
    both = f"{option('latitude')} and {option('longitude')}"
    if crs and not (x and y):
        raise ComparandError(
            f"{option('crs')} was given, but {source} has no x and y. Name them with {both}."
        )
    if not x and not y:
        return _by_values(candidates)
    if not (x and y):
        problem = f"{x or y!r} has no partner. Name both with {both}"
    elif crs and not wants_degrees:
        return _projected(source, read(y).alias(y), read(x).alias(x), crs, bool(stated))
    elif are_degrees(read(y), 90) and are_degrees(read(x)):
        return _pair(y, x, "their headers say so", 0)
    elif are_degrees(read(x), 90) and are_degrees(read(y)):
        return _pair(x, y, f"{y!r} holds longitudes and {x!r} latitudes, so they were swapped", 0.1)
    else:
        problem = (
            f"{x!r} and {y!r} are not in degrees. Give their coordinate system with {option('crs')}"
        )
    if stated or crs:
        raise ComparandError(f"In {source}, {problem}.")
    return _none(problem)


def _pair(y: str, x: str, reason: str, doubt: float) -> list[Decision]:
    claim, remedy = f"The latitude is {y!r} and the longitude {x!r}", option("latitude")
    remedy += f" and {option('longitude')}"
    return [
        Decision("latitude", y, claim, reason, doubt, STAKE, remedy),
        Decision("longitude", x, claim, reason),
    ]


def _none(reason: str) -> list[Decision]:
    return [Decision("latitude", NONE, "Coordinates were not used", reason, 1, STAKE)]


def _are_positions(values: pl.Series) -> bool:
    """A column named X may be a row number, and one named Y a flag."""
    known = values.drop_nulls()
    return len(known) > 0 and (
        len(values) == 1 or ((known % 1 != 0) | (known.abs() > 10_000)).any()
    )


def _projected(
    source: str, y: pl.Series, x: pl.Series, crs: str, is_stated: bool
) -> list[Decision]:
    if are_degrees(y) and are_degrees(x):
        raise ComparandError(
            f"In {source}, {y.name!r} and {x.name!r} are already in degrees. Leave out {option('crs')}."
        )
    straight, crossed = (projection.lie_in_area_of_use(*pair, crs) for pair in ((y, x), (x, y)))
    if not straight and not crossed:
        raise ComparandError(
            f"In {source}, {x.name!r} and {y.name!r} do not lie where {crs} is used "
            f"({projection.area_of_use(crs)}). Check {option('crs')}, and its unit of length."
        )
    if not straight:
        return _pair(
            x.name,
            y.name,
            f"only with {x.name!r} as the northing do they lie where {crs} is used",
            0.03,
        )
    if crossed and not is_stated and _UNSIGNED.matches(x.name) and projection.calls_northing_x(crs):
        raise ComparandError(
            f"In {crs}, surveyors call the northing X, but maps call the easting so, and {source} fits "
            f"both. Name the northing with {option('latitude')} and the easting with {option('longitude')}."
        )
    return _pair(y.name, x.name, f"they lie where {crs} is used", 0)


def _by_values(candidates: Candidates) -> list[Decision]:
    """A market's coordinates have many decimals, and vary little beside their size."""
    found = {}
    for name in candidates.free("number"):
        if not vocabulary.is_understood(name) and candidates.is_continuous(name):
            values = candidates.numbers(name)
            values = values[np.isfinite(values) & (values != 0)]
            if len(values) >= FEWEST_ROWS:
                low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
                is_fine = np.mean(np.abs(values * 100 - np.round(values * 100)) > 1e-6) > 0.7
                if is_fine and 1 < abs(middle) <= 180 and high - low < min(3, abs(middle) / 5):
                    found[name] = middle
    if len(found) != 2:
        return []
    first, second = found
    north = [name for name, middle in found.items() if INHABITED[0] < middle < INHABITED[1]]
    if len(north) == 1:
        reason = (
            "their headers are not known, but they look like degrees, and fit only this way round"
        )
        return _pair(north[0], second if north[0] == first else first, reason, 0.15)
    return _none(
        f"{first!r} and {second!r} look like degrees, but either could be the latitude. "
        f"Name them with {option('latitude')} and {option('longitude')}"
    ) * bool(north)
