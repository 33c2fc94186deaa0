"""Every decision about a file, gathered into the recipe that would make it again."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from comparand.decisions import Decision
from comparand.layout import TEXTS, Layout
from comparand.reading import recipe_file
from comparand.reading.attributes import USES, Choice
from comparand.reading.parsing.columns import Profile
from comparand.reading.recipe import NONE, Recipe, Use

_MAY_BE_NONE = ("area", "date", "latitude", "longitude", "id")


def recorded(
    profile: Profile, recipe: Recipe, layout: Layout, choice: Choice, decisions: Sequence[Decision]
) -> str:
    roles = asdict(layout.roles)
    # A role that was looked for in vain is left open, for a later file may have it.
    refused = {d.key for d in decisions if d.subject == NONE or d.key == "id"} | recipe.roles.keys()
    roles |= {role: NONE for role in _MAY_BE_NONE if role in refused and roles[role] is None}
    roles |= {role: NONE for role, headers in choice.texts.items() if not headers}
    # The column of a text has a use of its own only where it is an attribute too.
    playing = {name for role, name in roles.items() if role not in TEXTS}
    playing |= choice.left_out.keys() - choice.unused.keys()
    uses: dict[str, Use] = {
        column.name: "ignore" if column.name in choice.left_out else USES[column.kind]
        for column in choice.columns
        if column.name not in playing
    }
    # The parts of a field are read as the field is, so they have no unit to state.
    units = {
        c.name: layout.units[c.name]
        for c in layout.columns
        if c.name in layout.units and not c.part
    }
    found = list(_format(profile, recipe, layout))
    keys: dict[str, Any] = roles | {decision.key: decision.subject for decision in found}
    for name in units.keys() - recipe.units.keys():
        found.append(Decision("units", name, "", "from its cells, its header or its size"))
    return recipe_file.as_toml(
        replace(recipe, **keys, uses=uses, units=units), [*found, *decisions]
    )


def _format(profile: Profile, recipe: Recipe, layout: Layout) -> Iterator[Decision]:
    if profile.raw.encoding:
        yield Decision(
            "encoding", profile.raw.encoding, "", "the likeliest; change it if labels look garbled"
        )
    if recipe.decimal is None and profile.usual_mark:
        mark = "comma" if profile.usual_mark == "," else "point"
        yield Decision("decimal", mark, "", "the numbers show it")
    date = next((column for column in layout.columns if column.name == layout.roles.date), None)
    if recipe.date_order is None and date and date.day_first is not None:
        order = "day-first" if date.day_first else "month-first"
        yield Decision("date_order", order, "", f"the dates in {date.header!r} show it")
