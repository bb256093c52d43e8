"""The table with which an evaluation ends, from the `success` and `scores` queries."""

from pathlib import Path

from evoharness.analysis.report.source import Row, Source
from evoharness.analysis.views import connect

_SHARES = {
    "first_trial": "First trial",
    "two_of_five": "Two of five",
    "pass_at_5": "Pass@5",
    "completion": "Completion",
    "archive_union": "Union",
}
_TABLE = """
WITH named AS (SELECT policy, min(place) AS place FROM evaluated GROUP BY policy)
SELECT
    policy, split, sum(tasks)::BIGINT AS tasks,
    sum(tasks_tried)::BIGINT AS tasks_tried,
    weighted_avg(first_trial, tasks_tried) AS first_trial,
    round(weighted_avg(two_of_five, tasks_with_five), 9) AS two_of_five,
    weighted_avg(pass_at_5, tasks_with_five) AS pass_at_5,
    weighted_avg(completion, tasks_tried) AS completion,
    weighted_avg(archive_union, tasks) AS archive_union,
    any_value(objective) AS objective, weighted_avg(mean, tasks_tried) AS mean
FROM success JOIN named USING (policy)
JOIN (SELECT split, policy, objective, mean FROM scores WHERE objective = $first)
    USING (split, policy)
GROUP BY GROUPING SETS ((policy), (policy, split))
HAVING grouping(split) OR (SELECT count(DISTINCT split) FROM tasks) > 1
ORDER BY list_position(['search', 'validation', 'held_out'], split) NULLS FIRST, min(place)
"""


def evaluation_rows(folder: Path) -> list[Row]:
    """For each policy: all tasks, then each `split`. `mean` is of the first objective."""
    with connect([folder], only_for="success") as database:
        source = Source(database)
        return source.rows(_TABLE, first=next(iter(source.objectives)))


def describe_evaluation(rows: list[Row]) -> str:
    table = [["Harness", "Split", "Tasks", *_SHARES.values(), f"Mean {rows[0]['objective']}"]]
    for row in rows:
        tasks = f"{row['tasks_tried']} of " * (row["tasks_tried"] < row["tasks"]) + str(
            row["tasks"]
        )
        shares = ("-" if row[key] is None else f"{row[key]:.0%}" for key in _SHARES)
        table.append([row["policy"], row["split"] or "all", tasks, *shares, f"{row['mean']:.3g}"])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)
    note = (
        "Union is the share of the tasks that any of these solved. A dash needs five trials a task."
    )
    return "\n".join((*lines, note))
