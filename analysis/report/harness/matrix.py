"""Which harness does how well on which task."""

from dataclasses import dataclass

from evoharness.analysis.report.palette import heat_scale
from evoharness.analysis.report.source import Row, Source
from evoharness.analysis.report.words import amount, counted
from evoharness.runs.suite import SOLVED

MOST_HARNESSES = 14
MOST_TASKS = 250
_UNION = "union"


@dataclass(frozen=True)
class Square:
    text: str
    heat: float
    note: str


@dataclass(frozen=True)
class Matrix:
    harnesses: list[str]
    rows: list[tuple[Row, list[Square | None]]]
    """Each task, with a square for the union and one for each harness that tried it."""


def matrices(source: Source) -> dict[str, Matrix]:
    """For `solved` and for the first objective, which tells harnesses apart when none solves."""
    first, maximize = next(iter(source.objectives.items()))
    sole = source.rows("SELECT genome_id FROM sole_solvers GROUP BY ALL ORDER BY count(*) DESC, 1")
    busy = source.rows(
        f"""SELECT genome_id FROM trials WHERE scored GROUP BY ALL ORDER BY count(*) DESC, 1
        LIMIT {MOST_HARNESSES}"""
    )
    playing = source.rows(
        "SELECT DISTINCT genome_id FROM trials WHERE scored AND genome_id IN $ids",
        ids=list(source.roles),
    )
    tried = {row["genome_id"] for row in playing}
    ranked = [name for name in source.roles if name in tried]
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
    return {name: _matrix(source, name, harnesses, rows) for name in (SOLVED, first) if rows}


def _matrix(source: Source, objective: str, harnesses: list[str], pairs: list[Row]) -> Matrix:
    means = [pair["mean"] for pair in pairs if pair["mean"] is not None]
    heat = heat_scale(means, source.objectives[objective])

    def square(pair: Row) -> Square:
        note = f"Solved in {pair['k']:,} of {counted(pair['n'], 'trial')}"
        if objective != SOLVED:
            return Square(amount(pair["mean"], objective), heat(pair["mean"] or 0), note)
        if pair["genome_id"] == _UNION:
            return Square("yes" if pair["k"] else "no", pair["share"], note)
        return Square(f"{pair['k']}/{pair['n']}", round(pair["share"], 2), note)

    squares = {(pair["genome_id"], pair["task_id"]): square(pair) for pair in pairs}
    rows = [
        (task, [squares.get((name, task["id"])) for name in (_UNION, *harnesses)])
        for task in source.tasks[:MOST_TASKS]
    ]
    return Matrix(harnesses, rows)
