"""The errors that a user can cause, and so can put right."""

import difflib
from collections.abc import Iterable

from comparand.messages import Message


class ComparandError(Exception):
    """Bad input or usage. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        self.message = Message(message)
        super().__init__(self.message)

    @property
    def options(self) -> tuple[str, ...]:
        """The options that the message names, as Python's keywords."""
        return self.message.options


class LimitError(ComparandError):
    """Input past a stated limit."""


class WriteError(ComparandError):
    """A write that the system refused. Any older file is as it was."""


class ModelFileError(ComparandError):
    """A model file that is damaged, newer than this release, or not a model."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists some."""
    names = {option.casefold(): option for option in known}
    if close := difflib.get_close_matches(name.casefold(), names, n=1):
        return f"Did you mean {names[close[0]]!r}?"
    listed = ", ".join(repr(option) for option in list(names.values())[:12])
    return f"The choices are {listed}{', ...' if len(names) > 12 else '.'}"
