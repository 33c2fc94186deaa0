"""A recipe as TOML: a user's, and those of the publishers. It holds no code and names no path."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from comparand.decisions import Decision
from comparand.errors import ComparandError, suggestion
from comparand.messages import marked, option
from comparand.options import entries, names
from comparand.reading.conditions import Condition
from comparand.reading.parsing.units import UNITS
from comparand.reading.publisher import Publisher
from comparand.reading.recipe import CONDITIONS, ROLES, Recipe, Use
from comparand.text import printable

FORMAT = 1
MOST_BYTES = 1_000_000
NO_RECIPE = "none"
BUNDLED_SCORES = "guangzhou"


@dataclass(frozen=True)
class _Type:
    name: str
    fits: Callable[[Any], bool]


def _one_of(choices: Iterable[str], name: str | None = None) -> _Type:
    known = list(choices)
    return _Type(name or " or ".join(map(json.dumps, known)), lambda value: value in known)


_TEXT = _Type("text in quotation marks", lambda value: isinstance(value, str))
_SWITCH = _Type("true or false", lambda value: isinstance(value, bool))
_LIST = _Type(
    'a list, as in ["a", "b"]',
    lambda value: isinstance(value, list) and all(isinstance(entry, str) for entry in value),
)
_ROWS = _Type(
    'a list, as in [7, "20-25"]',
    lambda value: isinstance(value, list) and all(isinstance(e, str | int) for e in value),
)
_SHARE = _Type("a number from 0 to 1", lambda value: type(value) in (int, float) and 0 <= value < 1)
SECTIONS = {
    "format": {
        "encoding": _TEXT,
        "sheet": _TEXT,
        "columns": _LIST,
        "decimal": _one_of(("point", "comma")),
        "date_order": _one_of(("day-first", "month-first")),
        "crs": _Type(
            'a code such as "EPSG:2263"', lambda value: bool(re.fullmatch(r"\w+:\d+", str(value)))
        ),
        "join_on": _LIST,
        "scores": _one_of([BUNDLED_SCORES], f'"{BUNDLED_SCORES}", since a recipe names no file'),
    },
    "roles": dict.fromkeys(ROLES, _TEXT),
    "rows": {
        "as_is": _SWITCH,
        **dict.fromkeys((*CONDITIONS, "deed", "lots"), _LIST),
        "nominal": _SHARE,
        **dict.fromkeys(("duplicates", "buildings", "bulk"), _SWITCH),
        **dict.fromkeys(("block", "revisions"), _TEXT),
        **dict.fromkeys(("keep_rows", "drop_rows"), _ROWS),
    },
}
"""The sections whose keys are fields of `Recipe`."""
BY_COLUMN = {
    "combined": ("combined", _LIST),
    "columns": ("uses", _one_of(get_args(Use))),
    "units": ("units", _one_of(UNITS, 'a unit such as "m2", "sqft" or "acre"')),
}
"""The sections whose keys are the file's columns, each with its field."""
_OPEN_LISTS = ("valid", "home_type", "deed")


def load(given: str | Path | None) -> tuple[Recipe, tuple[Path, ...]]:
    """A user's recipe, from a path or from its own text; and the file that it came from."""
    if given is None or given == NO_RECIPE:
        return Recipe(), ()
    if isinstance(given, str) and "\n" in given:
        return _from_text(given, "The recipe"), ()
    path = Path(given).expanduser()
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MOST_BYTES + 1)
    except (OSError, UnicodeError) as error:
        raise ComparandError(
            f"The recipe {path} cannot be read ({error}). It is UTF-8 text, as "
            f"{option('save_recipe')} writes it."
        ) from None
    return _from_text(text, path.name), (path,)


def _from_text(text: str, source: str) -> Recipe:
    if len(text) > MOST_BYTES:
        raise ComparandError(f"{source} has more than {MOST_BYTES:,} characters, so is no recipe.")
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ComparandError(f"{source} is not valid TOML: {error}.") from None
    if (version := document.pop("recipe", FORMAT)) != FORMAT:
        raise ComparandError(
            f"{source} is a recipe of format {version!r}, and this Comparand reads {FORMAT}. Upgrade it."
        )
    values = _values(document, source)
    return Recipe(**values, complete=frozenset(values.keys() & _OPEN_LISTS))


def _values(document: dict[str, Any], source: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for section, table in document.items():
        if section not in (*SECTIONS, *BY_COLUMN) or not isinstance(table, dict):
            home = next((name for name, keys in SECTIONS.items() if section in keys), None)
            advice = (
                f"It belongs under [{home}]." if home else suggestion(section, SECTIONS | BY_COLUMN)
            )
            raise ComparandError(f"{source} has {section!r}, which is no section. {advice}")
        for key, value in table.items():
            kind = BY_COLUMN[section][1] if section in BY_COLUMN else SECTIONS[section].get(key)
            if kind is None:
                raise ComparandError(
                    f"{source} has no use for {key!r} under [{section}]. {suggestion(key, SECTIONS[section])}"
                )
            if not kind.fits(value):
                raise ComparandError(f"In {source}, {key!r} must be {kind.name}, not {value!r}.")
        values |= {BY_COLUMN[section][0]: table} if section in BY_COLUMN else table
    try:
        for text in (text for key in CONDITIONS for text in values.get(key, ())):
            Condition.parse(text)
    except ComparandError as error:
        raise ComparandError(f"In {source}: {marked(error.message)}") from None
    return values


def of_publisher(publisher: Publisher) -> Recipe:
    return Recipe(**_values(publisher.recipe, publisher.name), publisher=publisher.name)


def as_toml(recipe: Recipe, decisions: Iterable[Decision]) -> str:
    """With each decision's reason as a comment."""
    reasons = {(decision.key, decision.subject): decision.reason for decision in decisions}

    def line(text: str, key: str, subject: object) -> str:
        reason = reasons.get((key, str(subject)))
        return f"{text}  # {' '.join(printable(reason).split())}" if reason else text

    lines = [
        "# How Comparand reads a file. What is left out here is inferred.",
        f"recipe = {FORMAT}",
    ]
    if recipe.publisher:
        lines.insert(1, f"# It starts from the layout of {recipe.publisher}.")
    for section, keys in SECTIONS.items():
        lines += ["", f"[{section}]"]
        for key, kind in keys.items():
            value = getattr(recipe, key)
            if kind in (_LIST, _ROWS) and value is not None:
                value = names(value) if kind is _ROWS else entries(value)
            is_idle = value in ([], False) and key in (
                "as_is",
                "columns",
                "join_on",
                "keep_rows",
                "drop_rows",
            )
            if value is None or is_idle or not kind.fits(value):
                continue
            if isinstance(value, list) and any((key, entry) in reasons for entry in value):
                listed = (line(f"  {_written(entry)},", key, entry) for entry in value)
                lines += [f"{key} = [", *listed, "]"]
            else:
                lines.append(line(f"{key} = {_written(value)}", key, value))
    for section, (name, _) in BY_COLUMN.items():
        if table := getattr(recipe, name):
            lines += ["", f"[{section}]"]
            lines += [line(f"{_key(k)} = {_written(value)}", name, k) for k, value in table.items()]
    return "\n".join([*lines, ""])


def _written(value: Any) -> str:
    """JSON's strings, numbers, switches and lists are TOML's too, but for the delete character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _written(name)
