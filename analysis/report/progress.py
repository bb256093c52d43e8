"""Charts of a run over time."""

from collections.abc import Sequence

from evoharness.analysis.report import palette
from evoharness.analysis.report.figures import (
    LEGEND,
    Figure,
    Trace,
    axis,
    figure,
    guide,
    line,
    plain,
    points,
)
from evoharness.analysis.report.source import Source
from evoharness.analysis.report.words import counted

MOST_POINTS = 2000
"""On one chart. Beyond it a page grows large and slow, and shows no more."""
STRIP = {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True}
"""A second y axis for marks that have a time but no value."""
LEGEND_OVER_STRIP = LEGEND | {"y": 1.07}
"""This leaves room for the numbers of promotions."""
_LABEL_WIDTH = 0.08


def promotion_marks(source: Source, positions: Sequence[float], length: float) -> list[Trace]:
    """A line across `STRIP` for each promotion, at its position on an axis of that `length`.

    Each has its number above it. Those too near to tell apart share a label, as in "2-4".
    """
    if not positions:
        return []
    labels, first = {}, 0
    for index, position in enumerate(positions):
        if position - positions[first] > _LABEL_WIDTH * length:
            first = index
        numbers = dict.fromkeys((first + 1, index + 1))
        labels[positions[first]] = "\N{EN DASH}".join(map(str, numbers))
    notes = [
        f"Promotion {number} of {len(positions)}, at trial {decision['trial']:,}:<br>"
        + ("a router" if decision["subject"] == "router" else plain(decision["challenger"][:6]))
        for number, decision in enumerate(source.promotions, 1)
    ]
    sizes = [0, 10, 0] * len(positions)
    marks = points(
        counted(len(positions), "promotion"),
        [x for position in positions for x in (position, position, None)],
        [0, 0.99, None] * len(positions),
        mode="lines+markers",
        line={"color": palette.GREEN, "width": 1, "dash": "dot"},
        marker={"symbol": "triangle-down", "size": sizes, "opacity": 1, "line": {"width": 0}},
        hovertext=[note for note in notes for _ in range(3)],
    )
    captions = guide(list(labels), [1] * len(labels), palette.GREEN) | {
        "mode": "text",
        "text": list(labels.values()),
        "textposition": "top center",
        "textfont": {"color": palette.GREEN},
    }
    shared = {"yaxis": "y2", "cliponaxis": False, "legendgroup": "promotions"}
    return [marks | shared, captions | shared]


def objective_charts(source: Source) -> dict[str, Figure]:
    """Each objective for every trial, with a running mean."""
    charts = {}
    positions = [decision["trial"] for decision in source.promotions]
    marks = promotion_marks(source, positions, source.run["trials"])
    window = max(10, source.run["trials"] // 30)
    for name in source.objectives:
        rows = source.rows(
            f"""SELECT
                id + 1 AS trial,
                CASE $name WHEN 'solved' THEN solved::DOUBLE ELSE metrics[$name] END AS value,
                avg(value) OVER (ORDER BY id ROWS {window - 1} PRECEDING) AS mean
            FROM trials WHERE scored AND purpose <> 'held_out'
            QUALIFY (row_number() OVER (ORDER BY id) - 1) % $stride = 0 ORDER BY id""",
            name=name,
            stride=source.run["trials"] // MOST_POINTS + 1,
        )
        if not rows:
            return {}
        x, values, means = ([row[key] for row in rows] for key in ("trial", "value", "mean"))
        traces = [
            points("trial", x, values, marker={"color": palette.FAINT, "size": 4}),
            line(f"mean of the last {window:,}", x, means, palette.BLUE),
        ]
        charts[name] = figure(
            traces + marks, axis("trial"), axis(name), yaxis2=STRIP, legend=LEGEND_OVER_STRIP
        )
    return charts


def union_chart(source: Source) -> Figure | None:
    if not (rows := source.union):
        return None
    x, union, single, resampled = (
        [row[key] for row in rows] for key in ("trial", "archive_union", "best_single", "resampled")
    )
    traces = [
        line("any harness (the union)", x, union, palette.BLUE, shape="hv", width=3),
        line("the best single harness", x, single, palette.INK, shape="hv", width=1.5),
        line("the champion resampled as often", x, resampled, palette.AMBER, dash="dash"),
    ]
    tasks = rows[0]["tasks"]
    y = axis(f"tasks solved, of {tasks}", range=[-0.03 * tasks, 1.05 * tasks], dtick=tasks // 7 + 1)
    return figure(traces, axis("trial"), y, 300)


def archive_charts(source: Source) -> dict[str, Figure]:
    rows = source.rows("FROM coverage ORDER BY trial")
    rows = rows[:: -(len(rows) // MOST_POINTS + 1)]
    titles = {
        "coverage": "Share of cells filled",
        "hypervolume": "Hypervolume",
        "qd_score": "QD score",
    }
    x = [row["trial"] for row in rows]
    return {
        title: figure(
            [line(title, x, [row[key] for row in rows], palette.BLUE)],
            axis("trial"),
            axis(rangemode="tozero"),
            170,
        )
        for key, title in titles.items()
        if len(rows) > 1
    }
