"""Charts of numbers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from plotly.graph_objects import Bar, Figure, Heatmap, Scatter

from comparand.arrays import Floats
from comparand.charts.style import (
    BAND,
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    RISING,
    SIGNED,
    figure,
    label,
    light,
    log_ticks,
    thinned,
)

MOST_BARS = 12


def cloud(x: Floats, y: Floats) -> Scatter:
    rows = thinned(len(x))
    marker = {"color": BLUE, "size": 4 if len(rows) > 500 else 6, "opacity": 0.4}
    return Scatter(x=light(x[rows]), y=light(y[rows]), mode="markers", marker=marker, name="")


def guide(x: list[float] | Floats, y: list[float] | Floats) -> Scatter:
    line = {"color": GREY, "width": 1, "dash": "dash"}
    return Scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False)


def against_prices(values: Floats, prices: Floats, title: str) -> Figure:
    points = cloud(prices, values)
    points.hovertemplate = "price %{x:,.0f}<br>value %{y:,.0f}"
    ends = np.quantile(prices, [0.001, 0.999])
    ticks = log_ticks(np.r_[values, prices])
    return figure(
        [points, guide(ends, ends)], title, "Price", "Value", 420, xaxis=ticks, yaxis=ticks
    )


def histogram(values: Floats, title: str, x: str) -> Figure:
    low, high = np.quantile(values, [0.002, 0.99])
    counts, edges = np.histogram(values, 40, (low, high))
    bars = Bar(x=(edges[:-1] + edges[1:]) / 2, y=counts, marker_color=BLUE, name="")
    return figure([bars], title, x, "Homes", bargap=0.05)


def scatter(x: Floats, y: Floats, title: str, x_title: str, y_title: str, slope: float) -> Figure:
    """Points, and the line through the origin on which they should lie."""
    ends = np.array([x.min(), x.max()])
    return figure([cloud(x, y), guide(ends, slope * ends)], title, x_title, y_title)


def coloured(points: Floats, values: Floats, title: str, x_title: str, y_title: str) -> Figure:
    marks = cloud(points[:, 0], points[:, 1])
    marks.marker.update(
        color=values[thinned(len(values))], colorscale=RISING, showscale=True, opacity=1
    )
    return figure([marks], title, x_title, y_title)


def band(
    x: Any, y: Floats, low: Floats, high: Floats, title: str, x_title: str | None, y_title: str
) -> Figure:
    edge = {"mode": "lines", "line": {"width": 0}, "hoverinfo": "skip", "showlegend": False}
    traces = [
        Scatter(x=x, y=light(low), **edge),
        Scatter(x=x, y=light(high), fill="tonexty", fillcolor=BAND, **edge),
        Scatter(x=x, y=light(y), mode="lines", line={"color": BLUE, "width": 2}, name=""),
    ]
    return figure(traces, title, x_title, y_title)


def over_cloud(chart: Figure, x: Floats, y: Floats) -> Figure:
    """The chart with faint points behind it."""
    shown = (x >= min(chart.data[0].x)) & (x <= max(chart.data[0].x))
    points = cloud(x[shown], y[shown]).update(
        marker={"color": "#AEB7C0", "size": 3}, hoverinfo="skip"
    )
    return Figure([points, *chart.data], chart.layout)


def bars(
    names: Sequence[str], values: Sequence[float], title: str, x_title: str, pattern: str = ".1f"
) -> Figure:
    """Across the page, in the order given."""
    marks = Bar(
        x=list(values), y=list(range(len(names))), orientation="h", marker_color=BLUE, name=""
    )
    marks.update(
        texttemplate=f"%{{x:{pattern}}}", textposition="outside", cliponaxis=False, hoverinfo="skip"
    )
    height = max(220, 100 + 24 * len(names))
    chart = figure([marks], title, x_title, None, height, yaxis=named_rows(names), margin={"r": 50})
    return chart.update_yaxes(showgrid=False, zeroline=False)


def named_rows(names: Sequence[str]) -> dict[str, Any]:
    texts = [label(shorten(name)) for name in names]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": texts,
        "autorange": "reversed",
        "ticksuffix": " ",
    }


def shorten(name: str) -> str:
    return name if len(name) <= 30 else name[:29] + "…"


def pareto(names: Iterable[str], shares: Iterable[float], title: str) -> Figure:
    """Falling percentages, with their running total."""
    labels, values = list(names), list(shares)
    if len(labels) > MOST_BARS:
        rest = len(labels) - MOST_BARS + 1
        labels, values = [*labels[:-rest], f"{rest} others"], [*values[:-rest], sum(values[-rest:])]
    chart = bars(labels, values, title, "Percent")
    chart.update_traces(name="Share", textposition="auto")
    line = {"color": ORANGE, "width": 1.5}
    chart.add_scatter(
        x=np.cumsum(values), y=list(range(len(values))), line=line, name="Running total"
    )
    return chart.update_layout(showlegend=True, height=chart.layout.height + 30)


def heat_map(matrix: Floats, names: Sequence[str], title: str) -> Figure:
    cells = Heatmap(
        z=matrix.round(2), zmin=-1, zmax=1, colorscale=SIGNED, showscale=False, xgap=1, ygap=1
    )
    cells.update(texttemplate="%{z:.1f}" if len(names) > 9 else "%{z:.2f}", hoverinfo="z")
    rows = named_rows(names) | {"showgrid": False, "zeroline": False}
    columns = rows | {"autorange": True, "tickangle": -45}
    return figure(
        [cells], title, None, None, max(320, 150 + 22 * len(names)), xaxis=columns, yaxis=rows
    )


def lines(x: Any, series: dict[str, Any], title: str, x_title: str | None, y_title: str) -> Figure:
    mode = "lines+markers" if len(x) < 30 else "lines"
    traces = [
        Scatter(x=list(x), y=list(y), mode=mode, name=label(name)) for name, y in series.items()
    ]
    return figure(traces, title, x_title, y_title, showlegend=len(series) > 1)


def dots(table: pl.DataFrame, title: str, x_title: str) -> Figure:
    """The columns are a name, its value, its group, and its earlier value."""
    table = table.rename(
        dict(zip(table.columns, ("name", "x", "group", "before"), strict=True))
    ).with_row_index("y")
    hollow = {"symbol": "circle-open", "color": GREY, "size": 7}
    traces = [
        Scatter(
            x=table["before"].to_list(), y=table["y"].to_list(), name="period before", marker=hollow
        )
    ]
    for place, ((group,), part) in enumerate(
        sorted(table.partition_by("group", as_dict=True).items())
    ):
        marker = {"size": 10, "color": COLOURS[place % len(COLOURS)]}
        traces.append(
            Scatter(x=part["x"].to_list(), y=part["y"].to_list(), name=label(group), marker=marker)
        )
    rows = named_rows(table["name"].to_list()) | {"zeroline": False}
    chart = figure(
        traces[not table["before"].count() :],
        title,
        x_title,
        None,
        160 + 20 * len(table),
        yaxis=rows,
        showlegend=True,
    )
    return chart.update_traces(mode="markers", hovertemplate="%{x:.0f}")
