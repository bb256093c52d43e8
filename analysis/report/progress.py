"""Charts of a run over time."""

from collections.abc import Sequence

from evoharness.analysis.report import palette
from evoharness.analysis.report.figures import Figure, Trace, axis, figure, line, plain, points
from evoharness.analysis.report.source import Source

MOST_POINTS = 2000
"""On one chart. Beyond it a page grows large and slow, and shows no more."""
STRIP = {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True}
"""A second y axis for marks that have a time but no value."""


def promotion_marks(source: Source, positions: Sequence[float]) -> list[Trace]:
    """A line across `STRIP` for each promotion, at the position given for it."""
    if not positions:
        return []
    notes = [plain(d["reason"], 120) for d in source.promotions]
    return [
        points(
            "promotion",
            [x for position in positions for x in (position, position, None)],
            [0, 0.98, None] * len(positions),
            mode="lines+markers",
            yaxis="y2",
            line={"color": palette.GREEN, "width": 1, "dash": "dot"},
            marker={"symbol": "triangle-down", "size": [0, 11, 0] * len(positions), "opacity": 1},
            hovertext=[note for note in notes for _ in range(3)],
        )
    ]


def objective_charts(source: Source) -> dict[str, Figure]:
    """Each objective for every trial, with a running mean."""
    charts = {}
    marks = promotion_marks(source, [decision["trial"] for decision in source.promotions])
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
        charts[name] = figure(traces + marks, axis("trial"), axis(name), yaxis2=STRIP)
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
        "coverage": "share of cells filled",
        "hypervolume": "hypervolume",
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
