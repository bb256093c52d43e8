"""A search's planner: what every strategy shares, such as retries and the held-out trials."""

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from evoharness.runs.history import History, Order
from evoharness.runs.journal import Journal
from evoharness.runs.limits import Limits, allowance
from evoharness.runs.loop import Plan
from evoharness.runs.rows import Row
from evoharness.runs.suite import Result, Task
from evoharness.runs.trial import Executor, in_background
from evoharness.search.genome.space import Space
from evoharness.search.improving import Improving
from evoharness.search.settings import SearchSettings
from evoharness.search.stalling import end_if_stalled
from evoharness.search.step import Candidate, Step, derive_seed

TRIALS_PER_CALL = 25
HELD_OUT_SHARE = 0.2
"""The most of the limit that is kept for held-out tasks."""


class Strategy(Protocol):
    def step(self, step: Step) -> None:
        """Add rows and orders, or nothing to wait for all running trials."""

    def close(self, step: Step) -> None:
        """Conclude from what has been seen. Called until it adds nothing."""


def held_out_trials(tasks: int, total: int, settings: SearchSettings) -> int:
    """Enough for the champion, the routed policy and the seed harness, if the limit allows."""
    return min(3 * settings.trials_per_task * tasks, int(HELD_OUT_SHARE * total))


@dataclass
class SearchPlanner:
    history: History
    space: Space
    strategy: Strategy
    settings: SearchSettings
    limits: Limits
    seed: int
    workers: int
    calls: int
    """Trials at a time, which may be more than the workers where they wait for a model."""
    tasks: Mapping[str, Task]
    executor: Executor
    journal: Journal
    improving: Improving | None
    max_unscored: int = 24
    _waiting: bool = False
    """The last step could order nothing before it had seen every running trial."""

    @property
    def _width(self) -> int:
        """For how many trials at a time to plan. Only a long search can afford all its `calls`."""
        if self.settings.name in ("sampling", "evaluate"):
            return self.calls
        length = max(len(self.history.orders), 0 if self.limits.usd else self.limits.trials or 0)
        return min(self.calls, max(self.workers, length // TRIALS_PER_CALL))

    def plan(self, elapsed_s: float) -> Future[Plan] | None:
        """A step knows all but the latest few trials, so one slow trial idles no worker."""
        ordered = len(self.history.orders)
        # A short run cannot afford to plan many of its trials blind.
        lag = min(max(self._width * 3 // 2, ordered // 8), max(8, 4 * self._width))
        seen = ordered if self._waiting else max(self.history.seen, ordered - lag)
        if self.history.unbroken < seen:
            return None
        # The workers must not wait for a slow proposer.
        return in_background(partial(self._plan, seen, elapsed_s))

    def submit(self, trial_id: int) -> Future[Result]:
        order = self.history.orders[trial_id]
        genome, task = self.history.genomes[order.genome_id]["genome"], self.tasks[order.task_id]
        if self.improving and order.purpose == "improve":
            task = self.improving.task(task, trial_id, self.history, self.journal)
        return self.executor.submit(genome, task, order.seed)

    def _plan(self, seen: int, elapsed_s: float) -> Plan:
        rows = self._next_step(step := self._step(seen, elapsed_s))
        self._waiting = not rows
        if rows or seen < len(self.history.orders):
            return rows
        return step.finished or step.allowance.limit or "trials"

    def _next_step(self, step: Step) -> list[Row]:
        self._retry(step)
        if step.common.ended_under != self.history.limits:
            held_out = len(self.history.task_ids("held_out")) * (self.settings.name != "evaluate")
            step.held_back = held_out_trials(held_out, step.ordered + step.room, self.settings)
            self.strategy.step(step)
            if self.improving:
                self.improving.order(step)
            if step.finish() or not step.all_seen or not held_out:
                return step.finish()
            self.strategy.close(step)
            if not step.finish():
                step.common.ended_under = self.history.limits
        else:
            step.orders += self._held_out(step)[: step.room]
        return step.finish()

    def close(self, elapsed_s: float) -> list[Row]:
        step = self._step(self.history.unbroken, elapsed_s)
        step.closing = True
        self.strategy.close(step)
        return step.finish()

    def opening(self) -> Step:
        step = self._step(0, 0.0)
        step.enrol(Candidate(self.space.seed_genome, "seed", trigger="the start of the run"))
        return step

    def _step(self, seen: int, elapsed_s: float) -> Step:
        left = allowance(self.history, self.limits, seen, elapsed_s)
        # A step's cost grows with the trials behind it, and so does the number that share it.
        batch = max(2 if seen < 24 else 4, self._width // 2, min(seen // 20, 1024))
        step = Step(self.history, self.space, self.seed, seen, left, batch)
        if self.settings.name == "archive":
            end_if_stalled(step)
        return step

    def _retry(self, step: Step) -> None:
        for trial in step.trials(self.history.seen):
            tries = len(self.history.trial_ids[trial.order])
            failed = trial.outcome in ("tool_error", "provider_error") and not trial.stuck
            if failed and tries <= self.settings.retries and step.room:
                step.orders.append(trial.order)

    def _held_out(self, step: Step) -> list[Order]:
        """The three policies repeat by repeat, then as many elites as fit, for the union."""
        history = self.history
        task_ids = history.task_ids("held_out")

        def order(name: str, task_id: str, repeat: int) -> Order:
            return Order(
                name, task_id, derive_seed(self.seed, "held_out", task_id, repeat), "held_out"
            )

        policies = [
            order(name, task_id, repeat)
            for repeat in range(self.settings.trials_per_task)
            for task_id in task_ids
            for name in (
                history.champion_id,
                history.routed_id(task_id),
                history.run["seed_genome_id"],
            )
        ]
        union = [order(name, task_id, 0) for name in step.ranked_elites() for task_id in task_ids]
        return step.missing(list(dict.fromkeys(policies + union))[: len(policies)])
