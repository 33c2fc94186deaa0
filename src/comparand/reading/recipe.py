"""How a file is read. What a recipe states is obeyed, and the rest is inferred and then added to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from comparand.errors import ComparandError, suggestion
from comparand.layout import TEXTS, Roles
from comparand.messages import option
from comparand.options import Reading, TableReading, entries, names
from comparand.reading.conditions import Condition
from comparand.reading.headers import key, lookup

Use = Literal["number", "category", "date", "ignore"]
ROLES = tuple(role.name for role in fields(Roles))
NONE = ""
"""For a role or another column: there is none, and none is to be looked for."""
ADJACENT = "(adjacent rows)"
"""For the deed, in a file that lists lot after lot and has no deed number."""
CONDITIONS = ("where", "valid", "home_type")
_RIVALS = ({"price", "unit_price"}, {"date", "year", "month", "day"}, {"latitude", "longitude"})


@dataclass(frozen=True, kw_only=True)
class Recipe(Reading):
    """The options, which are shorthand for its keys, and the keys that have no option.

    None means that a key is still to be inferred.
    """

    publisher: str | None = None
    year: str | None = None
    month: str | None = None
    day: str | None = None
    nominal: float | None = None
    """A price under this share of its period's usual one is a token or a rent."""
    duplicates: bool | None = None
    """Whether a row that repeats an earlier one is the same sale, rather than a twin home."""
    buildings: bool | None = None
    """Whether the rows of one parcel in one sale are the buildings of one home."""
    lots: Sequence[str] | None = None
    """The columns over whose values a deed repeats one home."""
    bulk: bool | None = None
    """Whether to look for one price for several homes where no deed says so."""
    block: str | None = None
    """The column of blocks or buildings, within which to look."""
    revisions: str | None = None
    """A column in which a later row replaces an earlier one with the same value."""
    uses: dict[str, Use] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    combined: dict[str, list[str]] = field(default_factory=dict)
    complete: frozenset[str] = frozenset()
    """The lists to which inference adds nothing."""

    @property
    def roles(self) -> dict[str, str]:
        """Those that are stated, `NONE` included, apart from the `texts`."""
        return self._named(role for role in ROLES if role not in TEXTS)

    @property
    def texts(self) -> dict[str, str]:
        return self._named(TEXTS)

    def _named(self, roles: Iterable[str]) -> dict[str, str]:
        return {role: name for role in roles if (name := getattr(self, role)) is not None}

    def under(self, other: TableReading) -> "Recipe":
        """With what `other` states in place of its own. Conditions are replaced column by column."""
        if not (stated := _stated(other)):
            return self
        changes: dict[str, Any] = {}
        for rivals in _RIVALS:
            if any(stated.get(role) for role in rivals):
                changes |= dict.fromkeys(rivals)
        for name, value in stated.items():
            own = getattr(self, name)
            if name in CONDITIONS:
                replaced = {key(Condition.parse(text).column) for text in entries(value)}
                kept = [text for text in own if key(Condition.parse(text).column) not in replaced]
                value = (*kept, *entries(value))
            changes[name] = own | value if isinstance(own, dict | frozenset) else value
        # A column that the options give a role, or leave out, has no other; but an id may be a text.
        taken = {key(stated[role]) for role in ROLES if stated.get(role) and role not in TEXTS}
        taken |= set(map(key, names(stated.get("ignore", ()))))
        changes = {r: None for r, name in self.roles.items() if key(name) in taken} | changes
        # An option's text overrules this recipe's 'ignore'.
        given = [stated[role] for role in TEXTS if stated.get(role)]
        wanted = set(map(key, (*given, *names(given))))
        uses = {n: use for n, use in self.uses.items() if use != "ignore" or key(n) not in wanted}
        return replace(self, **changes | {"uses": uses | stated.get("uses", {})})

    def within(self, headers: Iterable[str]) -> "Recipe":
        """Without what it says of columns that the file lacks."""
        known = list(headers)
        combined = combinable(self.combined, known)
        known += combined

        def has(name: str) -> bool:
            return name in (NONE, ADJACENT) or lookup(name, known) is not None

        changes: dict[str, Any] = {"combined": combined}
        for name in (*ROLES, "block", "revisions"):
            if not has(getattr(self, name) or NONE):
                changes[name] = None
        for name in ("valid", "home_type"):
            changes[name] = [t for t in getattr(self, name) if has(Condition.parse(t).column)]
        changes["deed"] = list(filter(has, self.deed))
        changes["lots"] = self.lots and list(filter(has, self.lots))
        changes["uses"] = {name: use for name, use in self.uses.items() if has(name)}
        changes["units"] = {name: unit for name, unit in self.units.items() if has(name)}
        return replace(self, **changes)


_DEFAULTS = vars(Recipe())


def _stated(options: TableReading) -> dict[str, Any]:
    def is_stated(name: str, value: Any) -> bool:
        if name == "join":  # A data frame cannot be compared.
            return bool(entries(value))
        return bool(value != _DEFAULTS[name] and (value != [] or _DEFAULTS[name] is None))

    return {name: value for name, value in vars(options).items() if is_stated(name, value)}


def combinable(combined: dict[str, list[str]], headers: list[str]) -> dict[str, list[str]]:
    """The combined columns of which a file has every part."""
    return {
        name: parts
        for name, parts in combined.items()
        if all(lookup(part, headers) for part in parts)
    }


def check_agreement(options: TableReading) -> None:
    stated = _stated(options)
    for name in ("valid", "home_type", "deed"):
        if name in stated and "as_is" in stated:
            raise ComparandError(
                f"{option('as_is', True)} turns off the screening that {option(name)} asks for. Give one."
            )
    if {"price", "unit_price"} <= stated.keys():
        raise ComparandError(f"Give {option('price')} or {option('unit_price')}, but not both.")
    ignored = set(map(key, names(stated.get("ignore", ()))))
    for role in TEXTS:
        if both := [name for name in names(stated.get(role, ())) if key(name) in ignored]:
            raise ComparandError(
                f"{both[0]!r} is named by {option(role)} and by {option('ignore')}. Give one."
            )
    if "join_on" in stated and "join" not in stated:
        raise ComparandError(f"{option('join_on')} needs a table, given with {option('join')}.")


def missing_column(recipe: Recipe, name: str, known: Iterable[str], source: str) -> ComparandError:
    advice = suggestion(name, known)
    if recipe.join_on and not entries(recipe.join):
        advice = f"The recipe was made with another table. Give that with {option('join')}."
    return ComparandError(f"{source} has no column {name!r}, which the recipe names. {advice}")
