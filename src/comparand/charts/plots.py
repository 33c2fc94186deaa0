"""Charts of numbers."""

import numpy as np
from plotly.graph_objects import Bar, Figure, Scatter

from comparand.arrays import Floats
from comparand.charts.style import BLUE, GREY, figure, light, log_ticks, thinned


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
    ticks = log_ticks(ends * [0.7, 1.4])
    return figure(
        [points, guide(ends, ends)], title, "Price", "Value", 420, xaxis=ticks, yaxis=ticks
    )


def histogram(values: Floats, title: str, x: str) -> Figure:
    low, high = np.quantile(values, [0.002, 0.99])
    counts, edges = np.histogram(values, 40, (low, high))
    bars = Bar(x=(edges[:-1] + edges[1:]) / 2, y=counts, marker_color=BLUE, name="")
    return figure([bars], title, x, "Homes", bargap=0.05)
