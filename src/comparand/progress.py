"""Long jobs report their progress here; a door decides whether and how to show it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]
"""Called with the name of the current step and the share of the job that is done."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(step: str, done: float) -> None:
    if listener := _listener.get():
        listener(step, done)


@contextmanager
def part(start: float, end: float, title: str | None = None) -> Iterator[None]:
    """Treat what is reported inside as one stretch of a longer job."""
    outer = _listener.get()

    def inner(step: str, done: float) -> None:
        if outer:
            outer(title or step, start + done * (end - start))

    with listening(inner):
        yield


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show a bar on standard error, in a terminal or a notebook, for the jobs run inside."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    hidden = not (console.is_terminal or console.is_jupyter)
    with Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task("Starting", total=1)
        with listening(lambda step, done: bar.update(task, description=step, completed=done)):
            yield
