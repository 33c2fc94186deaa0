"""What every result offers: a summary for terminals and notebooks, and plain data for JSON."""

import datetime
import html
import io
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import polars as pl
import rich.box
import rich.console
import rich.table
from rich.text import Text

from comparand.errors import ComparandError, suggestion
from comparand.text import printable

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Table:
    title: str
    frame: pl.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    """A `str.format` pattern per column; other numbers get four significant digits or more."""

    def cells(self) -> list[list[str]]:
        return [
            [_cell(value, self.formats.get(name)) for name, value in row.items()]
            for row in self.frame.iter_rows(named=True)
        ]

    def numeric(self) -> list[bool]:
        return [column.dtype.is_numeric() for column in self.frame]

    def html(self) -> str:
        sides = ['<{0} class="number">' if number else "<{0}>" for number in self.numeric()]

        def line(tag: str, texts: list[str]) -> str:
            pairs = zip(sides, texts, strict=True)
            return "<tr>" + "".join(f"{s.format(tag)}{html.escape(t)}</{tag}>" for s, t in pairs)

        head = f"<caption>{html.escape(self.title)}</caption>" if self.title else ""
        head += f"<thead>{line('th', self.frame.columns)}</thead>"
        return f"<table>{head}<tbody>{''.join(line('td', r) for r in self.cells())}</tbody></table>"

    def __rich__(self) -> rich.table.Table:
        table = rich.table.Table(
            title=Text(printable(self.title), "bold"),
            title_justify="left",
            box=rich.box.SIMPLE_HEAD,
        )
        table.min_width, table.pad_edge, table.collapse_padding = len(self.title) + 2, False, True
        for name, number in zip(self.frame.columns, self.numeric(), strict=True):
            table.add_column(
                Text(printable(name)), justify="right" if number else "left", overflow="fold"
            )
        for row in self.cells():
            table.add_row(*(Text(printable(cell)) for cell in row))
        return table


Block = str | Table


def figure(value: float) -> str:
    """A number as people read it: whole when large, else to four significant digits."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _cell(value: object, pattern: str | None) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if pattern:
        return pattern.format(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return figure(value) if isinstance(value, int | float) else str(value)


def plain(value: Any) -> Any:
    """The same data in JSON's own types; NaN becomes None."""
    if isinstance(value, pl.DataFrame):
        value = value.to_dicts()
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.isoformat() if isinstance(value, datetime.date) else value


def renderable(blocks: list[Block]) -> rich.console.Group:
    return rich.console.Group(*(Text(printable(b)) if isinstance(b, str) else b for b in blocks))


def as_html(blocks: list[Block]) -> str:
    return "".join(f"<p>{html.escape(b)}</p>" if isinstance(b, str) else b.html() for b in blocks)


class Result(ABC):
    title: ClassVar[str]
    """The heading of its section in a report."""

    @abstractmethod
    def summary(self) -> list[Block]:
        """Sentences and tables, for people."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    def figures(self) -> dict[str, "Figure"]:
        """Its charts, by name."""
        return {}

    def plot(self, name: str | None = None) -> "Figure":
        """One chart, by default the first, as a plotly figure."""
        figures = self.figures()
        if not figures:
            raise ComparandError("This result has no chart.")
        if name is not None and name not in figures:
            raise ComparandError(f"There is no chart {name!r}. {suggestion(name, figures)}")
        return figures[name or next(iter(figures))]

    def __repr__(self) -> str:
        page = io.StringIO()
        rich.console.Console(file=page, width=110, force_jupyter=False).print(
            renderable(self.summary())
        )
        return "\n".join(line.rstrip() for line in page.getvalue().splitlines()).rstrip()

    def _repr_html_(self) -> str:
        return as_html(self.summary())
