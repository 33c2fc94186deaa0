"""The look that every chart shares."""

import html
import textwrap
from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from comparand.arrays import Floats, Ints

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#6B6B6B", "#B8A000")
BLUE, ORANGE = COLOURS[:2]
BAND = "rgba(0, 114, 178, 0.16)"
INK, GREY, RULE = "#1C2733", "#6B7785", "#E3E7EB"
RISING = "Viridis"
SIGNED = [(0, "#B35806"), (0.3, "#F1A340"), (0.5, "#E4E2DD"), (0.7, "#67A9CF"), (1, "#2166AC")]
FONT = (
    "system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, 'PingFang SC', 'Microsoft YaHei', "
    "'Noto Sans CJK SC', sans-serif"
)
MOST_POINTS = 3000
TITLE_WIDTH = 42
"""Characters, which is what a phone shows."""


def label(text: object) -> str:
    """Users' text made safe for plotly, which would read tags in it."""
    return html.escape(str(text), quote=False).replace("%{", "% {")


def thinned(count: int) -> Ints:
    """Rows enough to show a cloud of points, and few enough to keep a page light."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MOST_POINTS])


def light(values: Floats) -> Floats:
    return np.asarray(values, np.float32)


def log_ticks(values: Floats) -> dict[str, Any]:
    """A log axis marked at round numbers."""
    low, high = np.log10([np.min(values), np.max(values)])
    steps = [1] if high - low > 3 else [1, 2, 5] if high - low > 0.9 else [1, 1.5, 2, 3, 4, 5, 7]
    ticks = [s * 10.0**power for power in range(int(low) - 1, int(high) + 1) for s in steps]
    return {"type": "log", "tickvals": ticks, "tickformat": "~s" if high > 3 else "~g"}


def figure(
    traces: list[Any], title: str, x: str | None, y: str | None, height: int = 360, **layout: Any
) -> Figure:
    axis = {
        "gridcolor": RULE,
        "zerolinecolor": "#C3CAD2",
        "automargin": True,
        "tickfont_color": GREY,
    }
    chart = Figure(traces)
    chart.update_layout(
        template="none",
        title={
            "text": "<br>".join(map(label, textwrap.wrap(title, TITLE_WIDTH))),
            "x": 0,
            "xref": "container",
            "font": {"size": 14, "weight": 600},
        },
        font={"family": FONT, "size": 12, "color": INK},
        colorway=COLOURS,
        height=height,
        margin={"l": 10, "r": 16, "t": 50, "b": 10},
        paper_bgcolor="white",
        plot_bgcolor="white",
        hovermode="closest",
        legend={"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        showlegend=False,
        xaxis={**axis, "title": {"text": x and label(x), "standoff": 8}},
        yaxis={**axis, "title": {"text": y and label(y), "standoff": 8}},
    )
    return chart.update_layout(**layout)
