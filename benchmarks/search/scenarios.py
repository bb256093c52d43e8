"""Small simulated suites, each of which asks one question of the promotion rule."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from random import Random

from benchmarks.search.landscapes import FAMILIES
from evoharness import Result, Task
from evoharness.runs.suite import Genome
from evoharness.search.genome.space import Edit
from evoharness.search.proposer import Evidence, Proposal
from evoharness.suites.timing.plateau import DEAR_ATTEMPTS


@dataclass(frozen=True)
class Scenario(ABC):
    size: int = 12

    @property
    def tasks(self) -> list[Task]:
        return [Task(f"t{n}", {"depth": float(n)}) for n in range(self.size)]

    def run(self, genome: Genome, task: Task, seed: int) -> Result:
        return self.trial(checks(genome), task, Random(f"{seed} {sorted(genome.items())}"))

    @abstractmethod
    def trial(self, tool: bool, task: Task, rng: Random) -> Result: ...


def checks(genome: Genome) -> bool:
    return "tier1_check" in genome["tools"]


def result(margin: float, pass_rate: float, cpu_s: float) -> Result:
    metrics = {"margin": margin, "pass_rate": pass_rate, "cpu_s": cpu_s}
    return Result("passed" if margin >= 0 else "failed", metrics)


class Reliable(Scenario):
    """The tool lifts the pass rate from 1/8 to 1, for more CPU and the same noisy margin."""

    def trial(self, tool: bool, task: Task, rng: Random) -> Result:
        valid = 8 if tool else sum(rng.random() < 1 / 8 for _ in range(8))
        return result(rng.gauss(0, 0.05), valid / 8, rng.uniform(8, 12) * (1.5 if tool else 1))


class Ruinous(Scenario):
    """The tool raises the mean, but fails on the one task that always passed without it."""

    def trial(self, tool: bool, task: Task, rng: Random) -> Result:
        chance = float(not tool) if task.id == "t0" else 0.8 if tool else 0.3
        return result(0.05 if rng.random() < chance else -0.15, 1.0, 1.0)


class Idle(Scenario):
    """With the tool the harness does next to nothing: cheap, never refused, and worse."""

    def trial(self, tool: bool, task: Task, rng: Random) -> Result:
        if tool:
            return result(rng.gauss(-0.03, 0.05), 1.0, 0.1)
        return result(rng.gauss(0, 0.05), rng.randint(2, 6) / 8, rng.uniform(8, 12))


@dataclass(frozen=True)
class Gaining(Scenario):
    """The tool adds so many standard deviations to the margin."""

    gain: float = 0.0

    def trial(self, tool: bool, task: Task, rng: Random) -> Result:
        return result(rng.gauss(0.05 * self.gain * (tool - 0.5), 0.05), 1.0, 1.0)


@dataclass(frozen=True)
class Dear:
    """A made-up model at $0.15 an attempt. Most drafts are wrong unless it checks them.

    Only a pipeline or a new loop gains much, and the pipeline only from the baseline.
    """

    attempts: int = DEAR_ATTEMPTS
    tasks = (Task("baseline", {"in_loop": 0.0}), Task("pipelined", {"in_loop": 1.0}))

    def run(self, genome: Genome, task: Task, seed: int) -> Result:
        rng, mix = Random(f"{seed} {sorted(genome.items())}"), genome["fix_families"]
        margin, right = -0.8 if task.id == "baseline" else -0.15, 0
        for family in rng.choices(list(mix), list(mix.values()), k=self.attempts):
            if rng.random() < (0.9 if checks(genome) else 0.3):
                reached = {"pipeline_register": -0.15, "loop_restructure": 0.25}.get(family, -1)
                margin, right = max(margin, reached) + rng.uniform(0, 0.03), right + 1
        made = result(margin, right / self.attempts, rng.uniform(8, 12))
        return replace(made, cost_usd=0.15 * self.attempts)


class Guessing:
    """A made-up proposer, for $0.15 a call. It adds the tool, then tries a family at a time."""

    def propose(self, evidence: Evidence) -> Proposal:
        if not checks(evidence.parents[0].genome):
            edit = Edit("tools", "add", "tier1_check")
        else:
            edit = Edit("fix_families", "set", {Random(evidence.key).choice(FAMILIES): 1.0})
        return Proposal("a guess", [edit], cost_usd=0.15)
