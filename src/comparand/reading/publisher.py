"""The layouts in `publishers/`: each is a recipe, with the headers by which it is recognised."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from comparand.reading.headers import lookup

FOLDER = Path(__file__).with_name("publishers")


@dataclass(frozen=True)
class Publisher:
    recipe: dict[str, Any]
    """As TOML gives it."""
    name: str
    headers: list[str]
    first_row: str | None = None
    """For a file with no header: the pattern of a row, with | between its cells."""


@cache
def publishers() -> list[Publisher]:
    documents = (tomllib.loads(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.toml")))
    return [Publisher(document, **document.pop("publisher")) for document in documents]


def publisher_of(headers: list[str]) -> Publisher | None:
    """The one all of whose headers a file has."""
    return next((p for p in publishers() if all(lookup(name, headers) for name in p.headers)), None)
