"""Which column is the price, the area, the date and so on: by header, checked against the values."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace

import polars as pl

from comparand.errors import ComparandError
from comparand.layout import Column, Roles
from comparand.options import names
from comparand.reading import vocabulary
from comparand.reading.headers import require
from comparand.reading.parsing import dates
from comparand.reading.parsing.columns import Profile
from comparand.text import listing

_DEGREES = {"latitude": 90, "longitude": 180}


def stated_roles(profile: Profile) -> dict[str, str]:
    """The roles that the user gave, under the file's own spelling."""
    headers, source = profile.raw.cells.columns, profile.raw.source
    given = asdict(profile.options)
    return {
        role: require(given[role], headers, source)
        for role in vocabulary.ROLES
        if given.get(role) is not None
    }


def find_roles(profile: Profile) -> tuple[Roles, list[str]]:
    """The roles of a sales file, and notices about columns that could not play theirs."""
    headers, source = profile.raw.cells.columns, profile.raw.source
    found = stated_roles(profile)
    for role, header in found.items():
        if role != "id" and not _suits(profile, role, header, stated=True):
            example = next(iter(profile.sample(header)), "")
            raise ComparandError(
                f"In {source}, column {header!r} cannot be the {role.replace('_', ' ')}: it holds "
                f"values such as {example!r}. Name another with --{role.replace('_', '-')}."
            )
    ignored = {require(name, headers, source) for name in names(profile.options.ignore, headers)}
    skipped = {"price"} if "unit_price" in found else set()
    for role in vocabulary.ROLES:
        is_spare = role in ("year", "month", "day") and "date" in found
        is_spare |= role in ("month", "day") and "year" not in found
        is_spare |= role == "unit_price" and "price" in found
        if role not in found and role not in skipped and not is_spare:
            free = [h for h in headers if h not in ignored and h not in found.values()]
            if best := best_header(profile, role, free):
                found[role] = best
    return _settle(Roles(**found), profile)


def best_header(profile: Profile, role: str, headers: Iterable[str]) -> str | None:
    synonyms = vocabulary.ROLES[role]
    near_misses = role in ("price", "area", "date", "latitude", "longitude")
    ranks = {
        header: rank
        for header in headers
        if (rank := synonyms.rank(header, near_misses)) is not None
        and not (role == "price" and vocabulary.ROLES["unit_price"].matches(header))
        and _suits(profile, role, header)
    }
    best = [header for header, rank in ranks.items() if rank == min(ranks.values())]
    cells = profile.raw.cells
    rivals = [header for header in best[1:] if not cells[header].equals(cells[best[0]])]
    if rivals and role not in ("unit_price", "year", "month", "day"):
        raise ComparandError(
            f"In {profile.raw.source}, {listing([repr(h) for h in (best[0], *rivals)])} could each "
            f"be the {role}. Choose one with --{role}."
        )
    return best[0] if best else None


def _values(profile: Profile, header: str) -> pl.Series:
    return profile.values(header, read_as(profile, "latitude", header).decimal)


def _suits(profile: Profile, role: str, header: str, stated: bool = False) -> bool:
    sample = profile.sample(header)
    if role == "id" or sample.is_empty():
        return not sample.is_empty()
    if role == "date":
        return profile.holds_dates(header)
    if role == "month" and sample.is_in(list(dates.MONTHS)).all():
        return True
    bounds = {"year": (1800, 2200), "month": (1, 12), "day": (1, 31)}
    if role in bounds:
        return bool(_values(profile, header).is_between(*bounds[role]).sum() > len(sample) / 2)
    if (_values(profile, header) if role in _DEGREES else profile.values(header)).count() <= len(
        sample
    ) / 2:
        return False
    if role in _DEGREES and not stated and len(sample) > 1:
        # A column named X may be a row number, and one named Y a flag.
        values = _values(profile, header).drop_nulls()
        return bool(((values % 1 != 0) | (values.abs() > 10_000)).any())
    return True


def _settle(roles: Roles, profile: Profile) -> tuple[Roles, list[str]]:
    source, notices = profile.raw.source, []
    if roles.price:
        roles = replace(roles, unit_price=None)
    elif not roles.unit_price:
        raise ComparandError(_no_price(profile))
    elif not roles.area:
        notices.append(
            f"{roles.unit_price!r} is a price per unit of area and there is no area, so every "
            "value is per unit of area too."
        )
        roles = replace(roles, price=roles.unit_price, unit_price=None)
    else:
        notices.append(f"The price is {roles.unit_price!r} times {roles.area!r}.")

    def in_degrees(header: str, role: str) -> bool:
        values = _values(profile, header).drop_nulls()
        return bool((values.abs() <= _DEGREES[role]).sum() > len(values) / 2)

    y, x = roles.latitude, roles.longitude
    problem = None
    if bool(x) != bool(y):
        problem = f"{x or y!r} has no partner. Name both with --latitude and --longitude."
    elif (
        x
        and y
        and not profile.options.crs
        and not (in_degrees(y, "latitude") and in_degrees(x, "longitude"))
    ):
        problem = f"{x!r} and {y!r} are not in degrees. Give their coordinate system with --crs."
        if in_degrees(x, "latitude") and in_degrees(y, "longitude"):
            notices.append(f"{y!r} holds longitudes and {x!r} latitudes, so they were swapped.")
            roles, problem = replace(roles, latitude=x, longitude=y), None
    elif profile.options.crs and not x:
        raise ComparandError(
            f"--crs was given, but {source} has no x and y. Name them with --longitude and --latitude."
        )
    if problem:
        if profile.options.latitude or profile.options.longitude:
            raise ComparandError(f"In {source}, {problem}")
        notices.append(f"Coordinates were not used: {problem}")
        roles = replace(roles, latitude=None, longitude=None)
    return roles, notices


def _no_price(profile: Profile) -> str:
    headers, source = profile.raw.cells.columns, profile.raw.source
    if named := vocabulary.ROLES["price"].first(headers):
        example = next(iter(profile.sample(named)), "")
        held = f"values such as {example!r}" if example else "nothing"
        return f"In {source}, column {named!r} holds {held}. Name the price column with --price."
    shown = listing([repr(header) for header in headers], 12)
    return f"{source} has no price column among {shown}. Name it with --price."


def read_as(profile: Profile, role: str, header: str) -> Column:
    """How to read the column that plays a role."""
    readers: dict[str, Callable[[str], Column]] = {
        "id": lambda header: Column(header, "id", header),
        "month": lambda header: Column(header, "text", header),
        "date": profile.date,
        **dict.fromkeys(("price", "unit_price", "area"), profile.amount),
    }
    column = readers.get(role, profile.number)(header)
    if role in _DEGREES and not profile.options.crs:
        # Degrees never reach a thousand, so any mark in them is a decimal one.
        column = replace(
            column, decimal="," if any("," in cell for cell in profile.sample(header)) else "."
        )
    return column
