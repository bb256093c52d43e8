"""The methods of earlier work, in the same engine and under the same limits."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from pydantic import BaseModel, Field

from evoharness.runs.history import Order
from evoharness.runs.rows import Verdict
from evoharness.runs.suite import SOLVED
from evoharness.search.archive import snapshot_from_trials, snapshot_is_due
from evoharness.search.confirmation.verdicts import decide
from evoharness.search.estimates import Pair, change
from evoharness.search.genome.space import genome_id
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Step
from evoharness.search.strategies.emitters import mutation
from evoharness.search.strategies.proposals import ProposerEmitter

KEEP_GAIN = 0.01


@dataclass(frozen=True)
class Sampling:
    """Runs only the seed genome, so that the run's union is its best of N."""

    settings: SearchSettings

    def step(self, step: Step) -> None:
        if snapshot_is_due(step):
            self.close(step)
        task_ids = step.history.task_ids("search")
        for _ in range(min(step.batch, step.room)):
            step.search(step.history.champion_id, task_ids[step.ordered % len(task_ids)])

    def close(self, step: Step) -> None:
        snapshot_from_trials(step, self.settings.front_size)


class HillClimbState(BaseModel):
    unjudged: tuple[list[Order], ...] = ()
    """The orders of each genome that awaits its verdict, oldest first."""
    champion_values: Mapping[str, Mapping[str, float]] = Field(default={}, alias="record")
    """By task and objective."""


@dataclass(frozen=True)
class HillClimb:
    """Runs a child of the champion once on every task, and judges it on those same trials.

    `greedy` keeps it if its first objective is 1% better; `pass_set`, if it passes every task that
    the champion did and one more.
    """

    settings: SearchSettings
    emitter: ProposerEmitter | None

    def step(self, step: Step) -> None:
        if self._judge(step):
            return
        if snapshot_is_due(step):
            snapshot_from_trials(step, self.settings.front_size)
        task_ids = step.history.task_ids("search")
        while len(step.orders) < step.batch and step.room >= len(task_ids):
            name = self._child(step) if step.ordered else step.history.champion_id
            orders = [step.search(name, task_id) for task_id in task_ids]
            step.state(HillClimbState).unjudged += (orders,)

    def close(self, step: Step) -> None:
        if not self._judge(step):
            snapshot_from_trials(step, self.settings.front_size)

    def _child(self, step: Step) -> str:
        """A genome not yet tried; failing that, the champion again."""
        champion = step.history.champion_id
        if self.emitter and step.state(HillClimbState).champion_values:
            return self.emitter.emit(step, [champion], "It is the champion.") or champion
        children = (mutation(step, champion, "the parent is the champion") for _ in range(50))
        child = next((c for c in children if not step.knows(genome_id(c.genome))), None)
        return step.enrol(child) if child else champion

    def _judge(self, step: Step) -> bool:
        """Judge the oldest unjudged genome, if all of its trials are in."""
        state = step.state(HillClimbState)
        if not state.unjudged or not all(trials := [step.result(o) for o in state.unjudged[0]]):
            return False
        name, old = state.unjudged[0][0].genome_id, state.champion_values
        state.unjudged = state.unjudged[1:]
        new = {trial.order.task_id: trial.values for trial in trials if trial and trial.values}
        pairs = [Pair(task_id, new[task_id], old[task_id]) for task_id in new if task_id in old]
        if name == step.history.champion_id:
            state.champion_values = {**new, **old}
        elif pairs and self._keeps(step, name, pairs):
            state.champion_values = new
        return True

    def _keeps(self, step: Step, name: str, pairs: list[Pair]) -> bool:
        objectives = step.space.objectives
        if self.settings.name == "greedy":
            objective = next(iter(objectives))
            old = fmean(pair.incumbent[objective] for pair in pairs)
            new = fmean(pair.challenger[objective] for pair in pairs)
            keep = objectives[objective].sign * (new - old) > KEEP_GAIN * abs(old)
            because = f"its {objective} is {new:.3g} against the champion's {old:.3g}"
        else:
            objective = SOLVED
            changes = [pair.challenger[SOLVED] - pair.incumbent[SOLVED] for pair in pairs]
            keep = 1 in changes and -1 not in changes
            because = f"it gains {changes.count(1)} of the tasks and loses {changes.count(-1)}"
        gains = {key: change(pairs, key).interval for key in objectives}
        verdict: Verdict = "promoted" if keep else "rejected"
        reason = f"{name} is {verdict}: on one trial a task, {because}."
        decide(step, name, verdict, objective, reason, pairs=len(pairs), gains=gains)
        return keep
