"""Trials that go on from the best design so far. They improve the design, and score no harness."""

from collections.abc import Callable, Sequence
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

    def order(self, step: Step) -> None:
        """One at a time, since each may make the next one's start."""
        history = step.history
        latest = max((history.trial_ids[order][-1] for order in history.bases), default=-1)
        is_due = latest < step.seen and step.ordered - latest >= self.every
        if not (is_due and step.allowance.left > len(step.orders) and (bases := _bases(step))):
            return
        base = step.rng.choice(bases)
        # The harness that made the design has the first turn, and then the best elites.
        harnesses = list(dict.fromkeys([history.orders[base].genome_id, *step.ranked_elites()]))
        harness = harnesses[len(_trials_from(history, base)) % len(harnesses)]
        seed = derive_seed(step.run_seed, "improve", step.ordered)
        task_id = history.orders[base].task_id
        step.orders.append(Order(harness, task_id, seed, "improve"))
        step.state(ImprovingState).improves = base

    def task(self, task: Task, trial_id: int, history: History, journal: Journal) -> Task:
        base = history.bases[history.orders[trial_id]]
        earlier = [n for n in _trials_from(history, base) if n < trial_id and n in history.trials]
        made, *tries = (
            cast(TrialRow, journal.read_row(history.trials[n].offset)) for n in (base, *earlier)
        )
        return self.task_after(task, made, tries, journal.read_text)


def _bases(step: Step) -> list[int]:
    """For each design that may still gain, the first trial that reached its best clock."""
    best: dict[str, tuple[float, int]] = {}
    for number, trial in enumerate(step.trials()):
        for design, mhz in trial.gains:
            if mhz > best.get(design, (0.0,))[0]:
                best[design] = mhz, number
    return [n for _, n in best.values() if len(_trials_from(step.history, n)) < PATIENCE]


def _trials_from(history: History, base: int) -> list[int]:
    return [history.trial_ids[order][-1] for order, own in history.bases.items() if own == base]
