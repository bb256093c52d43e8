"""Keeps a replay on the path of the run that it replays.

Stored replies make each trial repeat, but the engine also steers by CPU time and by outages, which
do not repeat. Left to those, it would soon ask for a trial that has no stored replies.
"""

from collections import defaultdict
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from evoharness.runs.journal import JOURNAL, replay
from evoharness.runs.rows import SCORED, TrialRow
from evoharness.runs.suite import Genome, LimitReached, Result, StopRun, Stuck, Task
from evoharness.runs.trial import Executor, mapped
from evoharness.search.genome.space import genome_id


class ReplayExecutor:
    """Runs again each scored trial of `run`, and gives it the CPU time that it had then."""

    def __init__(self, executor: Executor, run: Path) -> None:
        self._executor = executor
        self._run = run
        self._rows: dict[tuple[str, str, int], list[TrialRow]] = defaultdict(list)
        self._ended_by_money = False
        self._begun = False
        for row, _ in replay(run / JOURNAL):
            if row["kind"] == "trial":
                self._rows[row["genome_id"], row["task_id"], row["seed"]].append(row)
            elif row["kind"] == "end":
                self._ended_by_money = row["reason"] == "usd"

    def submit(self, genome: Genome, task: Task, seed: int) -> Future[Result]:
        future: Future[Result] = Future()
        rows = self._rows[genome_id(genome), task.id, seed]
        if not rows:
            why = (
                f"{self._run} has no such trial: it ended here, or it had other settings or "
                "another release of evoharness"
            )
            stop = LimitReached if self._begun and self._ended_by_money else StopRun
            future.set_exception(stop(why))
            return future
        self._begun = True
        row = rows.pop(0)
        if row.get("stuck"):
            future.set_exception(Stuck(row["detail"].removeprefix("Stuck: ")))
            return future
        if row["outcome"] not in SCORED:
            future.set_result(_as_recorded(self._outage(row), row))
            return future
        return mapped(self._executor.submit(genome, task, seed), partial(_as_recorded, row=row))

    def _outage(self, row: TrialRow) -> Result:
        """With its attempts and their texts, which the proposer may have read."""
        values = {str(value) for attempt in row["attempts"] for value in attempt.values()}
        named = (path for path in (self._run / "texts").glob("*") if path.name in values)
        texts = [path.read_bytes().decode() for path in named]
        return Result(row["outcome"], row["metrics"], row["detail"], row["attempts"], texts)


def _as_recorded(result: Result, row: TrialRow) -> Result:
    timed = {name: value for name, value in row["metrics"].items() if name == "cpu_s"}
    metrics = {**result.metrics, **timed}
    return replace(
        result, metrics=metrics, cost_usd=row["cost_usd"], spent_cpu_s=row["spent_cpu_s"]
    )
