"""Trials that go on from the best design so far. They improve the design, and score no harness."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from pydantic import BaseModel

from evoharness.runs.history import History, Order
from evoharness.runs.journal import Journal
from evoharness.runs.rows import TrialRow
from evoharness.runs.suite import Task
from evoharness.search.step import Step, derive_seed

PATIENCE = 4
"""A design is left alone once so many trials from it have gained nothing."""


class ImprovingState(BaseModel):
    improves: int | None = None
    """The trial that made the design from which this step's `improve` order starts."""


@dataclass(frozen=True)
class Improving:
    every: int
    """At most one trial in so many."""
    task_after: Callable[[Task, TrialRow, Sequence[TrialRow], Callable[[str], str]], Task]
    """Takes a trial's task and row, the rows of earlier trials from its design, and `read_text`."""
    to_beat_mhz: Mapping[str, float]
    """For each design that may be improved, the clock of its fastest start."""

    def order(self, step: Step) -> None:
        """One at a time, since each may make the next one's start. A test keeps all its trials."""
        history = step.history
        latest = max((history.trial_ids[order][-1] for order in history.bases), default=-1)
        is_due = latest < step.seen and step.ordered - latest >= self.every
        is_searching = any(order.purpose == "search" for order in step.orders)
        if not (is_due and is_searching and step.room and (bases := self._bases(step))):
            return
        base = step.rng.choice(bases)
        # The harness that made the design has the first turn, and then the best elites.
        harnesses = list(dict.fromkeys([history.orders[base].genome_id, *step.ranked_elites()]))
        harness = harnesses[len(_tries_from(history, base)) % len(harnesses)]
        seed = derive_seed(step.run_seed, "improve", step.ordered)
        task_id = history.orders[base].task_id
        step.orders.append(Order(harness, task_id, seed, "improve"))
        step.state(ImprovingState).improves = base

    def task(self, task: Task, trial_id: int, history: History, journal: Journal) -> Task:
        base = history.bases[history.orders[trial_id]]
        earlier = [n for n in _tries_from(history, base) if n < trial_id]
        made, *tries = (
            cast(TrialRow, journal.read_row(history.trials[n].offset)) for n in (base, *earlier)
        )
        return self.task_after(task, made, tries, journal.read_text)

    def _bases(self, step: Step) -> list[int]:
        """For each design that may still gain, the first trial that reached its best clock."""
        best_mhz, bases = dict(self.to_beat_mhz), dict[str, int]()
        for number, trial in enumerate(step.trials()):
            for design, mhz in trial.gains:
                if mhz > best_mhz.get(design, math.inf):
                    best_mhz[design], bases[design] = mhz, number
        return [n for n in bases.values() if len(_tries_from(step.history, n)) < PATIENCE]


def _tries_from(history: History, base: int) -> list[int]:
    """The ended trials that started from that one's design. An outage is no try."""
    latest = (history.trial_ids[order][-1] for order, own in history.bases.items() if own == base)
    ended = (n for n in latest if n in history.trials)
    return [n for n in ended if history.trials[n].outcome != "provider_error"]
