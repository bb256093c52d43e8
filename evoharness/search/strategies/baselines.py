"""The methods of earlier work, in the same engine and under the same limits."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from evoharness.runs.history import Order
from evoharness.runs.suite import SOLVED
from evoharness.search.archive import snapshot_from_trials, snapshot_is_due
from evoharness.search.confirmation.regression_budgets import Pair, change
from evoharness.search.confirmation.sequential_test import decide
from evoharness.search.emitters import mutation
from evoharness.search.genome.space import genome_id
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Step
from evoharness.search.strategies.proposals import ProposerEmitter

KEEP_GAIN = 0.01


@dataclass(frozen=True)
class Sampling:
    """The seed harness, again and again. What it solves at best of N is the run's union."""

    settings: SearchSettings

    def step(self, step: Step) -> None:
        if snapshot_is_due(step):
            self.close(step)
        task_ids = step.history.task_ids("search")
        for _ in range(min(step.batch, step.room)):
            step.search(step.history.champion_id, task_ids[step.ordered % len(task_ids)])

    def close(self, step: Step) -> None:
        snapshot_from_trials(step, self.settings.front_size)


@dataclass(frozen=True)
class HillClimb:
    """Runs a child of the champion once on every task, and judges it on those same trials.

    `greedy` keeps it if its first objective is 1% better; `pass_set`, if it passes every task that
    the champion did and one more.
    """

    settings: SearchSettings
    consultant: ProposerEmitter | None

    def step(self, step: Step) -> None:
        if self._judge(step):
            return
        if snapshot_is_due(step):
            snapshot_from_trials(step, self.settings.front_size)
        task_ids = step.history.task_ids("search")
        while len(step.orders) < step.batch and step.room >= len(task_ids):
            name = self._child(step) if step.ordered else step.history.champion_id
            orders = [step.search(name, task_id) for task_id in task_ids]
            step.memory["unjudged"] = [*step.recall("unjudged", []), orders]

    def close(self, step: Step) -> None:
        if not self._judge(step):
            snapshot_from_trials(step, self.settings.front_size)

    def _child(self, step: Step) -> str:
        """A genome not yet tried; failing that, the champion again."""
        champion = step.history.champion_id
        if self.consultant and step.recall("record"):
            return self.consultant.consult(step, [champion], "It is the champion.") or champion
        children = (mutation(step, champion, "the parent is the champion") for _ in range(50))
        child = next((c for c in children if not step.knows(genome_id(c.genome))), None)
        return step.enrol(child) if child else champion

    def _judge(self, step: Step) -> bool:
        """Judge the oldest unjudged genome, if all of its trials are in."""
        unjudged = step.recall("unjudged", [])
        trials = [step.result(Order(*order)) for order in unjudged[0]] if unjudged else [None]
        if not all(trials):
            return False
        step.memory["unjudged"] = unjudged[1:]
        name = unjudged[0][0][0]
        scored = {trial.order.task_id: trial.values for trial in trials if trial and trial.values}
        record = step.recall("record", {})
        pairs = [Pair(t, values, record[t]) for t, values in scored.items() if t in record]
        if name == step.history.champion_id:
            step.memory["record"] = scored | record
        elif pairs and self._keeps(step, name, pairs):
            step.memory["record"] = scored
        return True

    def _keeps(self, step: Step, name: str, pairs: list[Pair]) -> bool:
        objectives = step.space.objectives
        if self.settings.name == "greedy":
            objective = next(iter(objectives))
            old = fmean(pair.champion[objective] for pair in pairs)
            new = fmean(pair.challenger[objective] for pair in pairs)
            keep = objectives[objective].sign * (new - old) > KEEP_GAIN * abs(old)
            because = f"its {objective} is {new:.3g} against the champion's {old:.3g}"
        else:
            objective = SOLVED
            changes = [pair.challenger[SOLVED] - pair.champion[SOLVED] for pair in pairs]
            keep = 1 in changes and -1 not in changes
            because = f"it gains {changes.count(1)} of the tasks and loses {changes.count(-1)}"
        gains = {key: change(pairs, key).interval for key in objectives}
        evidence: dict[str, Any] = {"pairs": len(pairs), "gains": gains}
        reason = f"{name} is {'promoted' if keep else 'rejected'}: on one trial a task, {because}."
        decide(step, name, None, "promoted" if keep else "rejected", objective, evidence, reason)
        return keep
