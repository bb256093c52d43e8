"""The router in force and the one that is the best guess, in words."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from evoharness.analysis.report.source import Row, Source
from evoharness.analysis.routing import describe_rule
from evoharness.runs.journal import JOURNAL
from evoharness.runs.rows import TaskEntry
from evoharness.search.router import Rule


def describe_answer_rule(source: Source) -> list[str]:
    """Nothing unless the answer is a router."""
    if not source.routes:
        return []
    rows = (row for row in _rows_with_rules(source) if row["kind"] == "router")
    return _describe(source, [row["rule"] for row in rows if row["members"] == [*source.routes]])


def describe_guess_rule(source: Source) -> list[str]:
    """Nothing unless the best guess is a router."""
    if len(source.guess.get("members", ())) < 2:
        return []
    guesses = (row.get("memory", {}).get("guess") or {} for row in _rows_with_rules(source))
    wanted = source.guess["policy"]
    return _describe(source, [g["rule"] for g in guesses if g.get("challenger") == wanted])


def _describe(source: Source, rules: list[Row]) -> list[str]:
    tasks = cast(list[TaskEntry], source.tasks)
    return describe_rule(Rule(**rules[-1]), tasks, name=lambda id: id[:6]) if rules else []


def _rows_with_rules(source: Source) -> Iterator[Row]:
    """The views leave rules out, and to replay a long journal for one would take seconds."""
    with Path(source.run["folder"], JOURNAL).open("rb") as lines:
        for line in lines:
            if b'"rule":' in line and line.endswith(b"\n"):
                yield json.loads(line)
