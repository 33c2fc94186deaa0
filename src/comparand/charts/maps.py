"""Maps drawn from the homes' own coordinates, so that they need no network."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from plotly.graph_objects import Figure, Scatter

from comparand.charts.style import BLUE, INK, ORANGE, RISING, SIGNED, figure, label, light

MOST_MARKS = 6000
CELLS_ACROSS = 130


def _map(
    traces: list[Any], latitude: float, title: str, height: int = 460, **layout: Any
) -> Figure:
    chart = figure(traces, title, "Longitude", "Latitude", height, **layout)
    stretch = 1 / max(np.cos(np.radians(latitude)), 0.05)
    degrees = {"ticksuffix": "°", "zeroline": False, "nticks": 5, "tickangle": 0}
    return chart.update_layout(
        xaxis=degrees, yaxis={**degrees, "scaleanchor": "x", "scaleratio": stretch}
    )


def _without_strays(homes: pl.DataFrame) -> pl.DataFrame:
    """A few wrongly geocoded homes would shrink the rest to a dot."""
    for axis in map(pl.col, ("latitude", "longitude")):
        low, high = axis.quantile(0.02), axis.quantile(0.98)
        homes = homes.filter(axis.is_between(low - (high - low), high + (high - low)))
    return homes


def _in_cells(homes: pl.DataFrame, summary: pl.Expr) -> pl.DataFrame:
    spans = homes.select((pl.col(a).max() - pl.col(a).min()) for a in ("latitude", "longitude"))
    size = max(*spans.row(0), 1e-6) / CELLS_ACROSS
    cells = [((pl.col(axis) / size).round() * size) for axis in ("latitude", "longitude")]
    return homes.group_by(cells).agg(summary).sort("latitude", "longitude")


def _marks(homes: pl.DataFrame, **style: Any) -> Scatter:
    x, y = (light(homes[axis].to_numpy()) for axis in ("longitude", "latitude"))
    return Scatter(x=x, y=y, **{"mode": "markers", "name": "", **style})


def measure_map(homes: pl.DataFrame, measure: str, title: str, signed: bool = False) -> Figure:
    """`homes` has `latitude`, `longitude` and the measure, with no gaps."""
    homes = _without_strays(homes)
    if len(homes) > MOST_MARKS:
        homes, title = _in_cells(homes, pl.col(measure).median()), f"{title} (local medians)"
    values = light(homes[measure].to_numpy())
    low, high = np.quantile(values, [0.02, 0.96])
    if signed:
        high = max(-low, high)
        low = -high
    marker = {
        "color": values,
        "colorscale": SIGNED if signed else RISING,
        "cmin": low,
        "cmax": high,
        "size": 5 if len(homes) > 600 else 9,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "len": 0.8, "ticksuffix": "%" * signed},
    }
    hover = "%{marker.color:+.1f}%" if signed else "%{marker.color:,.0f}"
    marks = _marks(homes, marker=marker, hovertemplate=hover)
    return _map([marks], float(np.median(marks.y)), title)


def category_map(homes: pl.DataFrame, column: str, order: Sequence[str], title: str) -> Figure:
    homes = _without_strays(homes)
    if len(homes) > MOST_MARKS:
        homes = _in_cells(homes, pl.col(column).mode().sort().first())
    size = 5 if len(homes) > 600 else 9
    traces = [
        _marks(
            homes.filter(pl.col(column) == name),
            name=label(name),
            marker={"size": size},
            hoverinfo="name",
        )
        for name in order
    ]
    return _map(
        traces, homes["latitude"][0], title, showlegend=True, legend={"itemsizing": "constant"}
    )


def shortlist_map(market: pl.DataFrame, places: pl.DataFrame) -> Figure:
    """`places` has a `rank` and a `building`."""
    faint = {"color": "#CBD2D9", "size": 4}
    ground = _marks(_in_cells(_without_strays(market), pl.len()), marker=faint, hoverinfo="skip")
    places = places.reverse()
    marks = _marks(
        places,
        mode="markers+text",
        text=places["rank"].to_list(),
        textfont={"color": "white", "size": 10},
        marker={"color": BLUE, "size": 18, "line": {"color": "white", "width": 1}},
        hovertext=[label(name) for name in places["building"]],
        hoverinfo="text",
    )
    return _map([ground, marks], places["latitude"][0], "The shortlist, by rank")


def comparables_map(home: tuple[float, float], sales: pl.DataFrame) -> Figure:
    """Sales at one spot, as in one building, share a mark."""
    spots = sales.group_by("latitude", "longitude", maintain_order=True).agg(
        pl.col("weight").sum(), pl.col("row").cast(pl.String)
    )
    names = [", ".join(rows) if len(rows) < 3 else f"{len(rows)} sales" for rows in spots["row"]]
    size = 8 + 30 * np.sqrt(np.clip(spots["weight"].to_numpy(), 0, 1))
    marks = _marks(
        spots,
        mode="markers+text",
        name="Comparable, by sale row; larger counts more",
        text=names,
        textposition="top center",
        marker={"color": BLUE, "size": size, "opacity": 0.65},
        hoverinfo="text",
        cliponaxis=False,
    )
    star = {"color": ORANGE, "size": 15, "symbol": "star", "line": {"color": INK, "width": 1}}
    subject = Scatter(x=[home[1]], y=[home[0]], mode="markers", name="This home", marker=star)
    return _map([marks, subject], home[0], "Where the comparables are", 350, showlegend=True)
