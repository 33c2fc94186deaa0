"""Sentences that name options. Each door words an option as its own flag, keyword or field."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

Wording = Callable[[str, str | None], str]
"""From an option's Python name and its value, if one is given, to what a user would write."""
# Private-use characters, which repr() escapes: a user's quoted text cannot hold a mark.
_MARK = re.compile("\ue000(\\w+)(?:\ue001([^\ue002]*))?\ue002")
_SWITCH = "True"


def option(name: str, value: object = None) -> str:
    """Stands for an option in the text of a `Message` or an error. A switch has the value True."""
    return f"\ue000{name}\ue002" if value is None else f"\ue000{name}\ue001{value}\ue002"


def as_keyword(name: str, value: str | None) -> str:
    is_bare = value is None or value == _SWITCH or re.fullmatch(r"-?[\d.]+", value)
    return f"{name}={value or ''}" if is_bare else f"{name}={value!r}"


def as_flag(name: str, value: str | None) -> str:
    flag = f"--{name.replace('_', '-')}"
    if value is None or value == _SWITCH:
        return flag
    return f"{flag} {value}" if re.fullmatch(r"[\w.,:=-]+", value) else f"{flag} {value!r}"


def as_field(name: str, value: str | None) -> str:
    return (
        f'"{name}"' if value is None else f'"{name}" set to {"true" if value == _SWITCH else value}'
    )


class Message(str):
    """Reads as Python's users should see it, and keeps its options for the other doors."""

    marked: str

    def __new__(cls, text: str) -> Self:
        message = super().__new__(cls, _fill(marked(text), as_keyword))
        message.marked = marked(text)
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.marked,)

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name, _ in _MARK.findall(self.marked)))


def marked(text: str) -> str:
    """The form in which to put a message inside another."""
    return text.marked if isinstance(text, Message) else text


def worded(data: Any, wording: Wording) -> Any:
    """A message as one door says it, or the same for each message in lists and dictionaries."""
    if isinstance(data, dict):
        return {worded(key, wording): worded(item, wording) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [worded(item, wording) for item in data]
    return _fill(data.marked, wording) if isinstance(data, Message) else data


page_wording: ContextVar[Wording] = ContextVar("page_wording", default=as_keyword)
"""For the pages that a job writes itself, whose text never passes through the door."""


@contextmanager
def pages_worded(wording: Wording) -> Iterator[None]:
    token = page_wording.set(wording)
    try:
        yield
    finally:
        page_wording.reset(token)


def _fill(text: str, wording: Wording) -> str:
    return _MARK.sub(lambda mark: wording(mark[1], mark[2]), text)
