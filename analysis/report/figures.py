"""The look that all charts share. A figure is Plotly's JSON, drawn in the browser."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

from evoharness.analysis.report import palette

Figure = dict[str, Any]
Trace = dict[str, Any]
Axis = dict[str, Any]

LEGEND = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}


def plain(text: str, most: int = 60) -> str:
    """Plotly reads tags and links in its labels; this leaves it none, and cuts what is long."""
    return html.escape(text if len(text) <= most else text[: most - 1] + "…", quote=False)


def axis(title: str = "", **settings: object) -> Axis:
    return {
        "title": {"text": plain(title), "standoff": 8},
        "gridcolor": palette.GRID,
        "zeroline": False,
        "automargin": True,
        "ticklabelstandoff": 5,
        **settings,
    }


def labelled(labels: Sequence[str], title: str = "", **settings: object) -> Axis:
    """An axis of positions 0, 1, ...: as categories, labels like numbers or dates would move."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [plain(x, 44) for x in labels]}
    return axis(title, **(ticks | {"showgrid": False, "ticks": "", "fixedrange": True} | settings))


def points(name: str, x: Sequence[Any], y: Sequence[Any], **settings: object) -> Trace:
    """A scatter trace. Give it `hovertext` that has been through `plain`."""
    hover = "text" if "hovertext" in settings else "x+y+name"
    trace = {"type": "scatter", "mode": "markers", "name": plain(name), "hoverinfo": hover}
    return trace | {"x": x, "y": y} | settings


def line(name: str, x: Sequence[Any], y: Sequence[Any], colour: str, **style: object) -> Trace:
    return points(name, x, y, mode="lines", line={"color": colour, "width": 2, **style})


def guide(x: Sequence[Any], y: Sequence[Any], colour: str, **style: object) -> Trace:
    """A thin line that only leads the eye."""
    return line("", x, y, colour, width=1, **style) | {"showlegend": False, "hoverinfo": "skip"}


def error_bars(intervals: Sequence[Mapping[str, Any]], colour: str) -> dict[str, Any]:
    """From mappings with `mean`, `low` and `high`; an unknown interval draws nothing."""
    return {
        "array": [None if i["high"] is None else i["high"] - i["mean"] for i in intervals],
        "arrayminus": [None if i["low"] is None else i["mean"] - i["low"] for i in intervals],
        "color": colour,
        "thickness": 1.2,
        "width": 0,
    }


def figure(
    traces: Sequence[Trace], x: Axis, y: Axis, height: int = 360, **layout: object
) -> Figure:
    return {
        "data": traces,
        "layout": {
            "height": height,
            "xaxis": x,
            "yaxis": y,
            "font": {"family": "var(--sans)", "size": 12, "color": palette.MUTED},
            "paper_bgcolor": palette.CLEAR,
            "plot_bgcolor": palette.CLEAR,
            "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
            "legend": LEGEND,
            "hovermode": "closest",
            "hoverlabel": {
                "bgcolor": palette.INK,
                "font": {"color": palette.SURFACE},
                "align": "left",
            },
            **layout,
        },
    }
