"""Small helpers for the sentences that users read."""

import re
from collections.abc import Sequence

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Users' text without the control characters that would command a terminal."""
    return _CONTROL.sub(" ", text)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Sequence[str], most: int = 6, last: str = "and") -> str:
    """'a, b and c', cut short with 'and 3 more'."""
    shown = list(names) if len(names) <= most else [*names[:most], f"{len(names) - most} more"]
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
