"""The journal's first rows: what a run is, and that a resumed run is still the same one."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, get_args

from evoharness.errors import UsageError
from evoharness.runs.rows import FORMAT, RunRow, TaskEntry
from evoharness.runs.suite import Split, Task
from evoharness.runs.trial import json_object

_UNREADABLE = re.compile(r'^"[0-9a-f]{12,}"$|\\n')
"""In JSON, a hash or a text of many lines."""


def run_row(
    config: Mapping[str, Any],
    tools: Mapping[str, str],
    tasks: Sequence[Task],
    seed_genome_id: str,
    maximized: Mapping[str, bool],
) -> RunRow:
    """`maximized` says of each objective, in rank order, whether more is better."""
    return RunRow(
        kind="run",
        format=FORMAT,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        config=json_object(config),
        tools=dict(tools),
        tasks=task_entries(tasks),
        objectives=[{"name": name, "maximize": more} for name, more in maximized.items()],
        descriptors=[],
        inert_genes=[],
        seed_genome_id=seed_genome_id,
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


def refuse_changes(stored: dict[str, Any], current: dict[str, Any], folder_key: str) -> None:
    """Trials under other settings or tools would not be comparable with those already made."""
    changes = list(_changes("", stored, current))
    if changes:
        more = f"; and {len(changes) - 3} more" if len(changes) > 3 else ""
        raise UsageError(
            f"this run cannot go on, because {'; '.join(changes[:3])}{more}. "
            f"Undo that, or start again with another {folder_key}."
        )


def _changes(path: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(f"{path}.{key}" if path else key, old.get(key), new.get(key))
    elif old != new:
        before, after = json.dumps(old), json.dumps(new)
        if _UNREADABLE.search(before) or _UNREADABLE.search(after):
            yield f"{path} changed"
        else:
            yield f"{path} changed from {before:.80} to {after:.80}"
