"""Which columns are attributes, and of what type: as the recipe states, or else as inferred."""

import difflib
from dataclasses import asdict, dataclass, replace

import polars as pl

from comparand.decisions import Decision
from comparand.errors import ComparandError
from comparand.layout import TEXTS, Column, Roles
from comparand.messages import option
from comparand.options import names
from comparand.reading import conditions, scores, texts, vocabulary
from comparand.reading.headers import lookup, require
from comparand.reading.inference import uses
from comparand.reading.inference.texts import find_address, find_description
from comparand.reading.parsing import units
from comparand.reading.parsing.columns import Profile
from comparand.reading.parsing.conversion import decimal_years
from comparand.reading.reasons import LeftOut
from comparand.reading.recipe import Recipe, Use, missing_column
from comparand.reading.sifting import Sifting

USES: dict[str, Use] = {
    "number": "number",
    "text": "category",
    "id": "category",
    "date": "date",
    "year": "date",
}
"""By a column's kind."""
_ABOUT_PEOPLE = (LeftOut.PROTECTED, LeftOut.PERSON)
_NO_TEXT = (*_ABOUT_PEOPLE, LeftOut.VALIDITY, LeftOut.OF_THE_SALE, LeftOut.WEB_ADDRESS)
_AS_TEXT = {"address": LeftOut.ADDRESS, "description": LeftOut.FREE_TEXT}


def as_stated(profile: Profile, recipe: Recipe) -> list[Column]:
    """Every column as inferred, but for those whose type or unit the recipe states."""
    headers, source = profile.raw.cells.columns, profile.raw.source
    columns = profile.columns
    inferred = {column.name: column for column in columns}
    categories: dict[str, Use] = {
        require(n, headers, source): "category" for n in names(recipe.category, headers)
    }
    for given, use in (recipe.uses | categories).items():
        name = lookup(given, [*inferred, *headers])
        if (
            name is None
            or use == "ignore"
            or (name in inferred and USES[inferred[name].kind] == use)
        ):
            continue
        if name not in headers:
            raise ComparandError(
                f"{name!r} is a part of {inferred[name].header!r}, so it cannot be a {use}."
            )
        place = next(place for place, column in enumerate(columns) if column.header == name)
        columns = [column for column in columns if column.header != name]
        columns.insert(place, _retyped(profile, name, use))
    for name, unit in stated_units(recipe, columns, source).items():
        columns = [replace(c, unit=unit) if c.name == name and c.unit else c for c in columns]
    return columns


def _retyped(profile: Profile, header: str, use: Use) -> Column:
    if use == "category":
        return Column(header, "text", header)
    column, sample = profile.number(header, worded=True), profile.sample(header)
    if len(sample) and not (
        profile.holds_dates(header) if use == "date" else profile.parsed(column).count()
    ):
        raise ComparandError(
            f"In {profile.raw.source}, column {header!r} cannot be a {use}: it holds values such as {sample[0]!r}."
        )
    return profile.date(header) if use == "date" else column


def stated_units(recipe: Recipe, columns: list[Column], source: str) -> dict[str, str]:
    by_name = {column.name: column for column in columns}
    found = {require(name, by_name, source): unit for name, unit in recipe.units.items()}
    for name, unit in found.items():
        if (own := by_name[name].unit) and not units.factor(own, unit):
            raise ComparandError(
                f"The recipe gives {name!r} the unit {unit!r}, but its cells are in {own!r}."
            )
    return found


def _stated_uses(recipe: Recipe, known: list[str], source: str) -> dict[str, Use]:
    """A file may lack a column that is to be ignored, unless the name looks like a slip for another."""
    found = {name: lookup(name, known) for name in recipe.uses}
    playing = (*recipe.roles.values(), *names(list(recipe.texts.values()), known))
    unnamed = [name for name in known if name not in {*found.values(), *playing}]
    for name in (name for name, header in found.items() if header is None):
        if recipe.uses[name] != "ignore" or difflib.get_close_matches(name, unnamed, 1, 0.8):
            raise missing_column(recipe, name, known, source)
    return {name: use for name, use in recipe.uses.items() if found[name]}


def with_derived(columns: list[Column], table: pl.DataFrame) -> list[Column]:
    """A derived attribute has no header."""
    known = {column.name for column in columns}
    return [*columns, *(Column(name, "number", "") for name in table.columns if name not in known)]


@dataclass(frozen=True)
class Choice:
    columns: list[Column]
    features: tuple[str, ...]
    left_out: dict[str, LeftOut]
    protected: tuple[str, ...]
    decisions: list[Decision]
    texts: texts.Texts
    """A role that is turned off has an empty list."""
    unused: dict[str, LeftOut]
    """What is left out, and is no part of a text either."""

    @property
    def read(self) -> list[Column]:
        """The columns that come from the file, and are not derived."""
        return [column for column in self.columns if column.header]

    def in_years(self, table: pl.DataFrame) -> pl.DataFrame:
        """With the dates that are attributes as numbers."""
        return table.with_columns(
            decimal_years(table[c.name]) for c in self.columns if c.kind == "year"
        )


def choose(
    sifting: Sifting, table: pl.DataFrame, facts: pl.DataFrame, columns: list[Column], roles: Roles
) -> Choice:
    """`table` and `facts` hold the kept sales."""
    recipe, profile = sifting.recipe, sifting.evidence.profile
    playing = set(asdict(roles).values())
    spare = [column for column in columns if column.name not in playing]

    def named(given: list[str]) -> list[str]:
        spellings = dict.fromkeys([*table.columns, *profile.raw.cells.columns])
        wanted = {require(name, spellings, profile.raw.source) for name in given}
        whole = wanted - set(table.columns)
        return [c.name for c in columns if c.name in wanted or c.header in whole]

    known = dict.fromkeys(
        named([c.column for c in conditions.parsed(recipe.valid, profile)]), LeftOut.VALIDITY
    )
    # A deed that is told by its block leaves the block a place.
    known |= {name: LeftOut.REFERENCE for name in recipe.deed if len(recipe.deed) == 1}
    parts = named(recipe.combined.get(roles.id or "", []))
    known |= {name: LeftOut.REFERENCE for name in parts if not vocabulary.is_understood(name)}
    known |= sifting.left_out_by_name
    left_out = uses.reasons_to_leave_out(
        table, facts, spare, roles, known, lambda: sifting.pilot, sifting.table
    )
    read = [column for column in columns if column.header]
    for column in columns:
        left_out |= dict.fromkeys(scores.ingredients(column.name, read), LeftOut.INGREDIENT)
    people = {name: why for name, why in sifting.left_out_by_name.items() if why in _ABOUT_PEOPLE}

    stated = _stated_uses(recipe, [*table.columns, *profile.raw.cells.columns], profile.raw.source)
    in_recipe = (
        [name for name, use in stated.items() if use != "ignore"],
        [name for name, use in stated.items() if use == "ignore"],
    )
    keep, category, ignore = (
        names(given, table.columns) for given in (recipe.keep, recipe.category, recipe.ignore)
    )
    ignored = {*named(in_recipe[1])} - {*named(keep + category)} | {*named(ignore)}
    found = _texts(recipe, profile, read, roles, left_out)
    in_texts: set[str] = set()
    for role, headers in found.items():
        whole = named([name for name, parts in recipe.combined.items() if parts == headers])
        # The lesser parts of an address that is only inferred stay attributes, if they are.
        if role in recipe.texts or role == "description":
            own = (name for name in named(headers) + whole if name not in playing)
            left_out = dict.fromkeys(own, _AS_TEXT[role]) | left_out
        rest = [header for header in headers if ignored.isdisjoint(named([header]))]
        found[role] = rest if texts.can_stand(role, rest) and ignored.isdisjoint(whole) else []
        in_texts.update(named(found[role]) + whole if found[role] else ())
    # The options overrule the recipe.
    for kept, dropped in (in_recipe, (keep + category, ignore)):
        for name in named(kept):
            if name in people:
                raise ComparandError(
                    f"{name!r} cannot be an attribute: it is {people[name]}. It may group a fairness "
                    "audit, but never set a value. Rename the column if it holds something else."
                )
            if left_out.get(name) is not LeftOut.EMPTY:
                left_out.pop(name, None)
        left_out |= {
            name: left_out.get(name, LeftOut.NAMED)
            for name in named(dropped)
            if name not in playing
        }
    features = tuple(
        c.name for c in columns if c.name not in left_out and c.name not in playing - {roles.area}
    )
    ingredients = {part for name in features for part in scores.ingredients(name, read)}
    typed = [
        replace(c, kind="year")
        if c.kind == "date" and c.name in features and c.name not in ingredients
        else c
        for c in columns
    ]
    features = tuple(c.name for c in typed if c.name in features and c.kind != "date")
    decisions = [
        Decision(
            "uses",
            name,
            f"{name!r} is left out",
            why,
            0.3 * (why is LeftOut.MONEY),
            0.4,
            option("keep"),
        )
        for name, why in left_out.items()
    ]
    decisions += (_on_text(role, found[role]) for role in found if role not in recipe.texts)
    unused = {name: why for name, why in left_out.items() if name not in in_texts}
    return Choice(typed, features, left_out, tuple(people), decisions, found, unused)


def _texts(
    recipe: Recipe,
    profile: Profile,
    columns: list[Column],
    roles: Roles,
    left_out: dict[str, LeftOut],
) -> texts.Texts:
    """Whatever the user ignores, so that to ignore a text turns it off, and brings in no other."""
    found = {
        role: texts.stated(role, name, profile.raw, recipe.combined) if name else []
        for role, name in recipe.texts.items()
    }
    taken = {*asdict(roles).values()} - {roles.id} | {h for parts in found.values() for h in parts}
    # A column that was put together with a postcode or a town is more than the address.
    taken |= {
        n for n, parts in recipe.combined.items() if any(map(vocabulary.PLACE.matches, parts))
    }
    reasons = {c.header: left_out.get(c.name) for c in columns if c.name not in taken}
    headers = [header for header, why in reasons.items() if why not in _NO_TEXT]
    free_text = [header for header in headers if reasons[header] is LeftOut.FREE_TEXT]
    if "address" not in found:
        unnamed = [header for header in free_text if vocabulary.says_nothing(header)]
        unnamed += [h for h in headers if h == roles.id and not vocabulary.is_someones(h)]
        if parts := find_address(profile, headers, unnamed):
            spelt_out = (part for name in parts for part in recipe.combined.get(name, [name]))
            found["address"] = texts.among(list(spelt_out), profile.raw.cells.columns)
    if "description" not in found:
        rest = [h for h in headers if h != roles.id and h not in found.get("address", ())]
        if parts := find_description(profile, rest, free_text):
            found["description"] = parts
    return {role: found[role] for role in TEXTS if role in found}


def _on_text(role: str, headers: list[str]) -> Decision:
    name = texts.name_of(headers)
    if not headers:
        return Decision(role, name, "", "its column is ignored")
    is_named = any(vocabulary.address_part(h) or vocabulary.names_description(h) for h in headers)
    reason = "its header says so" if is_named else "its values look like one"
    claim = f"The {role} is {name!r}"
    return Decision(role, name, claim, reason, 0.3 * (not is_named), 0.2, option(role))
