"""The scores in `summary.json`, read from the same views as the report's."""

from pathlib import Path
from typing import Any

from evoharness.analysis.report.source import Source
from evoharness.analysis.views import connect

KEYS = {"search": "results", "validation": "validation", "held_out": "held_out"}
"""Each split's key in `summary.json`."""


def split_scores(folder: Path) -> dict[str, Any]:
    """The three policies and the union on each split. Only `results` is never None."""
    with connect([folder], only_for="scores") as database:
        source = Source(database)
        return {key: _split(source, split) for split, key in KEYS.items()}


def _split(source: Source, split: str) -> dict[str, Any] | None:
    [union] = source.rows(
        """SELECT
            count(DISTINCT tasks.id) AS tasks, count(trials.id) AS ran,
            count(*) FILTER (scored) AS trials,
            count(DISTINCT genome_id) FILTER (scored) AS genomes,
            count(DISTINCT task_id) FILTER (solved) AS tasks_solved
        FROM tasks LEFT JOIN trials ON task_id = tasks.id WHERE split = $split""",
        split=split,
    )
    if not union.pop("ran") and split != "search":
        return None
    policies = {policy: _policy(source, split, policy) for policy in ("seed", "champion", "routed")}
    return {"tasks": union.pop("tasks"), **policies, "union": union}


def _policy(source: Source, split: str, policy: str) -> dict[str, Any]:
    [counts] = source.rows(
        """SELECT
            count(*) AS trials, coalesce(bool_and(fresh), false) AS fresh,
            count(DISTINCT task_id) FILTER (solved) AS tasks_solved
        FROM policy_trials WHERE split = $split AND policy = $policy""",
        split=split,
        policy=policy,
    )
    estimates = {
        objective: {key: score[key] for key in ("mean", "low", "high")}
        for objective in source.objectives
        if (score := source.scores.get((split, policy, objective)))
    }
    return counts | {"estimates": estimates}
