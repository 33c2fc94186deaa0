"""Which column plays each role. The values decide, with the header as a prior."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from comparand.decisions import Decision
from comparand.errors import ComparandError
from comparand.layout import Column, Roles
from comparand.messages import Message, marked, option
from comparand.options import names
from comparand.reading.headers import lookup, require
from comparand.reading.inference.areas import find_area
from comparand.reading.inference.candidates import Candidates, prior
from comparand.reading.inference.coordinates import AXES, as_coordinate, find_coordinates
from comparand.reading.inference.ids import find_id
from comparand.reading.inference.prices import find_price
from comparand.reading.inference.sale_dates import find_date
from comparand.reading.parsing.columns import Profile
from comparand.reading.recipe import Recipe
from comparand.text import listing

AMOUNTS = ("price", "unit_price", "area")


@dataclass(frozen=True)
class Cast:
    roles: Roles
    columns: list[Column]
    """Every column, each read as its role needs."""
    decisions: list[Decision]
    notices: list[Message]


def find_roles(profile: Profile, columns: list[Column], recipe: Recipe) -> Cast:
    """Whatever is truly ambiguous is gathered into one error."""
    source, by_name = profile.raw.source, {column.name: column for column in columns}
    known = [*by_name, *profile.raw.cells.columns]
    stated = {role: name and require(name, known, source) for role, name in recipe.roles.items()}
    unwanted = [
        *names(recipe.ignore, known),
        *(n for n, use in recipe.uses.items() if use == "ignore"),
    ]
    ignored = {require(name, known, source) for name in names(recipe.ignore, known)}
    ignored |= {lookup(name, known) or name for name in unwanted}
    candidates = Candidates(
        profile, {n: c for n, c in by_name.items() if not {n, c.header} & ignored}
    )
    problems: list[str] = []
    decisions: list[Decision] = []

    @contextmanager
    def gathered() -> Iterator[None]:
        try:
            yield
        except ComparandError as error:
            problems.append(marked(error.message))

    def give(role: str, name: str) -> None:
        column = by_name.get(name) or Column(name, "text", name)
        candidates.roles[role] = name
        candidates.columns[name] = column
        with gathered():
            by_name[name] = read_as(profile, role, column)
            candidates.columns[name] = by_name[name]

    def decide(find: Callable[[], Iterable[Decision | None]]) -> None:
        with gathered():
            for decision in filter(None, find()):
                decisions.append(decision)
                if decision.subject:
                    give(decision.key, decision.subject)

    for role, name in stated.items():
        if name:
            with gathered():
                _check_stated(profile, role, by_name.get(name) or Column(name, "text", name))
                give(role, name)
    if not (stated.get("price") or stated.get("unit_price")):
        decide(lambda: [find_price(candidates)])
    if not stated.keys() & {"date", "year"}:
        decide(lambda: find_date(candidates))
    if recipe.crs or all(stated.get(axis) != "" for axis in AXES):
        decide(lambda: find_coordinates(candidates, recipe.crs))
    if "area" not in stated:
        decide(lambda: [find_area(candidates)])
    if "id" not in stated:
        decide(lambda: [find_id(candidates)])
    if problems := list(dict.fromkeys(problems)):
        numbered = " ".join(f"({place}) {text}" for place, text in enumerate(problems, 1))
        raise ComparandError(
            f"{len(problems)} things need settling. {numbered}" if problems[1:] else problems[0]
        )
    roles, notices = _with_total(Roles(**candidates.roles))
    whole = {by_name[name].header for name in candidates.roles.values() if not by_name[name].part}
    read = [c for c in by_name.values() if not (c.part and c.header in whole)]
    return Cast(roles, read, decisions, notices)


def _check_stated(profile: Profile, role: str, column: Column) -> None:
    sample = profile.sample(column.header)
    if sample.is_empty() or (role in ("id", "month") and not column.part):
        return
    if column.part:
        suits = column.kind == "number" and role in (*AMOUNTS, *AXES)
    elif role == "date":
        suits = profile.holds_dates(column.header)
    else:
        read = (
            as_coordinate(profile, column)
            if role in AXES
            else profile.number(column.header, worded=True)
        )
        suits = profile.parsed(read).count() > len(sample) / 2
    if not suits:
        raise ComparandError(
            f"In {profile.raw.source}, column {column.header!r} cannot be the {role.replace('_', ' ')}: "
            f"it holds values such as {sample[0]!r}. Name another with {option(role)}."
        )


def _with_total(roles: Roles) -> tuple[Roles, list[Message]]:
    if roles.price or not roles.unit_price:
        return replace(roles, unit_price=None), []
    if roles.area:
        return roles, [Message(f"The price is {roles.unit_price!r} times {roles.area!r}.")]
    notice = (
        f"{roles.unit_price!r} is a price per unit of area and there is no area, so every "
        "value is per unit of area too."
    )
    return replace(roles, price=roles.unit_price, unit_price=None), [Message(notice)]


def read_as(profile: Profile, role: str, column: Column) -> Column:
    """How to read the column that plays a role."""
    header = column.header
    if role in AXES:
        return as_coordinate(profile, column)
    if role in ("id", "month"):
        return Column(header, "id" if role == "id" else "text", header)
    if role == "date":
        return profile.date(header)
    if column.part:
        return column
    return profile.amount(header) if role in AMOUNTS else profile.number(header)


def best_header(profile: Profile, role: str, headers: Iterable[str]) -> str | None:
    """By the header alone, as far as the values allow: a file of homes may have just one row."""

    def suits(header: str) -> bool:
        sample = profile.sample(header)
        if role == "id":
            return len(sample) > 0 and (prior(role, header) > 1 or sample.n_unique() == len(sample))
        if role == "date":
            return profile.holds_dates(header)
        column = read_as(profile, role, Column(header, "number", header)) if role in AXES else None
        values = profile.parsed(column or profile.number(header, worded=True)).drop_nulls()
        # A column named X may be a row number, and one named Y a flag.
        is_whole = (
            role in AXES and len(sample) > 1 and not ((values % 1 != 0) | (values > 10_000)).any()
        )
        return len(values) > len(sample) / 2 and not is_whole

    priors = {
        h: found for h in headers if (found := prior(role, h)) > (role == "year") * 0.5 and suits(h)
    }
    best = [header for header, found in priors.items() if found == max(priors.values())]
    cells = profile.raw.cells
    rivals = [header for header in best[1:] if not cells[header].equals(cells[best[0]])]
    if rivals and role not in ("id", "year"):
        raise ComparandError(
            f"In {profile.raw.source}, {listing([repr(h) for h in (best[0], *rivals)])} could each "
            f"be the {role}. Choose one with {option(role)}."
        )
    return best[0] if best else None
