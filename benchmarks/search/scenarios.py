"""Small simulated suites, each of which asks one question of the promotion rule."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from random import Random

from evoharness import Result, Task
from evoharness.runs.suite import Genome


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
