"""The journal's first rows: what a run is, and that a resumed run is still the same one."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, get_args

from evoharness.errors import UsageError
from evoharness.runs.rows import FORMAT, RunRow, TaskEntry
from evoharness.runs.suite import Split, Task
from evoharness.runs.trial import json_object
from evoharness.search.genome.space import Space, genome_id

FREE_TO_CHANGE = frozenset({"limits", "overrides", "workers", "executor", "run_dir", "cache_dir"})


def run_row(
    tasks: Sequence[Task], space: Space, config: Mapping[str, Any], tools: Mapping[str, str]
) -> RunRow:
    return RunRow(
        kind="run",
        format=FORMAT,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        config=json_object(config),
        tools=dict(tools),
        tasks=task_entries(tasks),
        objectives=[{"name": n, "maximize": o.maximize} for n, o in space.objectives.items()],
        descriptors=[{"name": n, "labels": list(space.labels(n))} for n in space.descriptors],
        inert_genes=list(space.inert),
        seed_genome_id=genome_id(space.seed_genome),
    )


def task_entries(tasks: Sequence[Task]) -> list[TaskEntry]:
    """Check a suite's tasks. A feature that is not finite counts as unknown."""
    for task in tasks:
        if not isinstance(task, Task) or not isinstance(task.id, str):
            raise UsageError(f"the suite's tasks must each be a Task with a text id, not {task!r}")
        if task.split not in get_args(Split):
            raise UsageError(f"task {task.id}: the split is one of {', '.join(get_args(Split))}")
        for name, value in task.features.items():
            if not isinstance(name, str) or not hasattr(value, "__float__"):
                raise UsageError(f"task {task.id}: the feature {name!r} is {value!r}, not a number")
    if not any(task.split == "search" for task in tasks):
        raise UsageError("the suite has no task to search on")
    task_id, count = Counter(task.id for task in tasks).most_common(1)[0]
    if count > 1:
        raise UsageError(f"the suite has {count} tasks with the id {task_id!r}")
    return [
        TaskEntry(
            id=task.id,
            features={name: float(x) for name, x in task.features.items() if math.isfinite(x)},
            split=task.split,
        )
        for task in tasks
    ]


def refuse_changes(stored: RunRow, current: RunRow) -> None:
    """Trials under other settings or tools would not be comparable with those already made."""
    refuse_differences(_identity(stored), _identity(current))


def refuse_differences(stored: dict[str, Any], current: dict[str, Any]) -> None:
    changes = list(_changes("", stored, current))
    if changes:
        more = f"; and {len(changes) - 3} more" if len(changes) > 3 else ""
        raise UsageError(f"this run cannot go on, because {'; '.join(changes[:3])}{more}")


def _identity(row: RunRow) -> dict[str, Any]:
    return {key: value for key, value in row["config"].items() if key not in FREE_TO_CHANGE} | {
        "tools": row["tools"],
        "tasks": {task["id"]: task for task in row["tasks"]},
        "the order of the tasks": [task["id"] for task in row["tasks"]],
        "the objectives": row["objectives"],
        "the descriptors": row["descriptors"],
        "the inert genes": row["inert_genes"],
        "the seed genome": row["seed_genome_id"],
    }


def _changes(path: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(f"{path}.{key}" if path else key, old.get(key), new.get(key))
    elif old != new:
        yield f"{path} changed from {json.dumps(old):.80} to {json.dumps(new):.80}"
