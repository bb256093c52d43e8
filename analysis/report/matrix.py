"""Which harness does how well on which task."""

from evoharness.analysis.report import palette
from evoharness.analysis.report.figures import Figure, figure, heat_map, labelled, plain
from evoharness.analysis.report.source import Row, Source
from evoharness.analysis.report.words import amount, counted
from evoharness.runs.suite import SOLVED

MOST_HARNESSES = 14
MOST_TASKS = 250
_UNION = "union"


def matrix_charts(source: Source) -> dict[str, Figure]:
    """For `solved` and for the first objective, which tells harnesses apart when none solves."""
    tasks = source.rows(
        f"""FROM tasks ORDER BY list_position(['search', 'validation', 'held_out'], split), id
        LIMIT {MOST_TASKS}"""
    )
    first, maximize = next(iter(source.objectives.items()))
    sole = source.rows("SELECT genome_id FROM sole_solvers GROUP BY ALL ORDER BY count(*) DESC, 1")
    busy = source.rows(
        f"""SELECT genome_id FROM trials WHERE scored GROUP BY ALL ORDER BY count(*) DESC, 1
        LIMIT {MOST_HARNESSES}"""
    )
    ranked = [source.run["champion_id"], *source.roles]
    ranked += [row["genome_id"] for row in (*sole, *busy)]
    harnesses = list(dict.fromkeys(ranked))[:MOST_HARNESSES]
    rows = source.rows(
        f"""WITH pairs AS (
            SELECT
                genome_id, task_id, count(*) AS n, count(*) FILTER (solved) AS k,
                k / n AS share, avg(metrics[$first]) AS mean
            FROM trials WHERE scored GROUP BY genome_id, task_id
        )
        FROM pairs WHERE genome_id IN $harnesses
        UNION ALL
        SELECT
            '{_UNION}', task_id, sum(n), sum(k), (sum(k) > 0)::DOUBLE,
            {"max" if maximize else "min"}(mean)
        FROM pairs GROUP BY task_id""",
        first=first,
        harnesses=harnesses,
    )
    pairs = {(row["genome_id"], row["task_id"]): row for row in rows}
    if not pairs:
        return {}
    grid = [[pairs.get((name, task["id"])) for task in tasks] for name in (_UNION, *harnesses)]
    labels = ["any harness", *map(source.label, harnesses)]
    return {name: _chart(source, name, grid, labels, tasks) for name in (SOLVED, first)}


def _chart(
    source: Source,
    objective: str,
    grid: list[list[Row | None]],
    labels: list[str],
    tasks: list[Row],
) -> Figure:
    def text(pair: Row) -> str:
        if objective != SOLVED:
            return amount(pair["mean"], objective)
        if pair["genome_id"] == _UNION:
            return "yes" if pair["k"] else "no"
        return f"{pair['k']}/{pair['n']}"

    def note(label: str, pair: Row) -> str:
        solved = f"solved in {pair['k']:,} of {counted(pair['n'], 'trial')}"
        return f"{plain(label)} on {plain(pair['task_id'])}<br>{solved}"

    key, scale = ("share", {"zmin": 0, "zmax": 1}) if objective == SOLVED else ("mean", {})
    trace = heat_map(
        [[pair[key] if pair else None for pair in row] for row in grid],
        source.objectives[objective],
        text=[[text(pair) if pair else "" for pair in row] for row in grid],
        texttemplate="%{text}" if len(tasks) <= 20 else "",
        hovertext=[
            [pair and note(label, pair) for pair in row]
            for label, row in zip(labels, grid, strict=True)
        ],
        xgap=3 if len(tasks) <= 60 else 0,
        **scale,
    )
    names = [
        task["id"] + ("" if task["split"] == "search" else f" ({task['split'].replace('_', ' ')})")
        for task in tasks
    ]
    x = labelled(
        names, side="top", domain=[0, min(1, len(tasks) / 6)], showticklabels=len(tasks) <= 60
    )
    rule = {"type": "line", "xref": "x domain", "x0": 0, "x1": 1, "y0": 0.5, "y1": 0.5}
    shapes = [rule | {"line": {"color": palette.INK, "width": 1.5}}]
    y = labelled(labels, autorange="reversed")
    return figure([trace], x, y, 70 + 27 * len(labels), shapes=shapes)
