"""Simulated suites over the timing genome, with pass or fail noise and known true values.

Every seed draws a new landscape: which genes matter, what each kind of task wants, and how the
tasks' features betray their kind. One feature in three or so is irrelevant, and all are unscaled.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from itertools import product
from random import Random
from statistics import fmean
from typing import Literal

import yaml

from evoharness import Result, Task
from evoharness.runs.suite import Genome
from evoharness.search.genome.space import Space, declare

Shape = Literal["specialists", "blends", "one_best", "flat", "trap", "balance", "scarce"]
FAMILIES = (
    "micro_optimization",
    "logic_restructure",
    "pipeline_register",
    "retiming",
    "loop_restructure",
    "fanout_reduction",
)
REPORTS = ("summary_slack", "critical_path", "tier1_stats")
KINDS = 3
UNSEEN_TASKS = 120


def timing_space() -> Space:
    return declare(yaml.safe_load((files("evoharness.conf") / "genome/timing.yaml").read_text()))


@dataclass(frozen=True)
class Truth:
    kind: int
    ease: float


class Landscape:
    """The chance of a pass is a logistic function of the genome's fit to the task."""

    def __init__(
        self, shape: Shape, seed: int = 0, size: int = 12, *, cousin: bool = False
    ) -> None:
        """A `cousin` has other tasks and sizes of effect, and one kind wants one more family."""
        self.shape = shape
        rng = Random(f"{shape} {seed}")
        self._wanted = [self._mix(rng, order) for order in self._orders(rng)]
        self._report = rng.choice(REPORTS[1:])
        self._lessons = rng.randint(2, 7)
        self._bonus = [rng.uniform(0.3, 0.7) for _ in range(3)]
        self._scales = [10 ** rng.uniform(-1, 3) for _ in range(KINDS + 2)]
        if cousin:
            rng = Random(f"cousin of {shape} {seed}")
            self._bonus = [rng.uniform(0.3, 0.7) for _ in range(3)]
            self._lessons += rng.choice((-1, 1))
            added = rng.choice([family for family in FAMILIES if family not in self._wanted[0]])
            self._wanted[0] = {f: 0.75 * w for f, w in self._wanted[0].items()} | {added: 0.25}
        self._truth: dict[str, Truth] = {}
        self.tasks = [self._task(f"t{n}", n % KINDS, rng) for n in range(size)]
        self.unseen = [self._task(f"u{n}", n % KINDS, rng) for n in range(UNSEEN_TASKS)]

    def run(self, genome: Genome, task: Task, seed: int) -> Result:
        # The genome is in the seed, so that paired trials do not share their luck.
        passed = Random(f"{seed} {sorted(genome.items())}").random() < self.chance(genome, task)
        metrics = {"margin": 0.05 if passed else -0.15, "pass_rate": float(passed), "cpu_s": 1.0}
        return Result("passed" if passed else "failed", metrics)

    def chance(self, genome: Genome, task: Task) -> float:
        truth = self._truth[task.id]
        return 1 / (1 + math.exp(-truth.ease - self._fit(genome, truth.kind)))

    def share(self, policy: Callable[[Task], Genome]) -> float:
        """Of the gain from the seed to the best genome for each task, on unseen tasks."""
        seed, best = self._bounds
        return (fmean(self.chance(policy(t), t) for t in self.unseen) - seed) / (best - seed)

    @cached_property
    def _bounds(self) -> tuple[float, float]:
        seed = timing_space().seed_genome
        others = product(([], ["tier1_check"]), ([], [self._report]), range(9))
        genomes = [
            {**seed, "tools": tools, "reports": reports, "lessons": lessons, "fix_families": mix}
            for tools, reports, lessons in others
            for mix in self._wanted
        ]
        best = [max(genomes, key=lambda g, k=kind: self._fit(g, k)) for kind in range(KINDS)]
        return (
            fmean(self.chance(seed, task) for task in self.unseen),
            fmean(self.chance(best[self._truth[task.id].kind], task) for task in self.unseen),
        )

    def _fit(self, genome: Genome, kind: int) -> float:
        if self.shape == "flat":
            return 1.5
        mix, wanted = genome["fix_families"], self._wanted[kind]
        checks = "tier1_check" in genome["tools"]
        sees = self._report in genome["reports"]
        recalls = math.exp(-(((genome["lessons"] - self._lessons) / 3) ** 2))
        if self.shape == "blends":
            miss = sum((mix.get(f, 0.0) - wanted.get(f, 0.0)) ** 2 for f in FAMILIES)
            near = math.exp(-miss / 0.25)
            together = 2 * self._bonus[0] * (checks and sees)
            return near * (2.2 + self._bonus[1] * sees) + together + self._bonus[2] * recalls
        if self.shape == "scarce":
            miss = sum(abs(mix.get(f, 0.0) - wanted.get(f, 0.0)) for f in FAMILIES) / 2
            extra = self._bonus[0] * checks + self._bonus[1] * sees + self._bonus[2] * recalls
            return 2.2 * (1 - miss) + 0.6 * extra - 1.2
        if self.shape == "balance":
            # Each wanted family is needed, the tool helps one kind of task and hinders the others,
            # and lessons help only with the report.
            near = math.prod(
                ((mix.get(f, 0.0) + 0.03) / (w + 0.03)) ** w for f, w in wanted.items()
            )
            tool = self._bonus[0] * checks * (1 if kind == 0 else -1)
            return 3 * near + tool + 2 * self._bonus[1] * sees * genome["lessons"] / 8
        near = sum(mix.get(family, 0.0) for family in wanted)
        if self.shape == "trap":
            # Three changes pay only together, and each alone is a loss.
            steps = min(1.0, 2 * near), float(checks), min(1.0, genome["lessons"] / 5)
            return 1.6 - 0.6 * sum(steps) + 4 * steps[0] * math.prod(steps) + 0.4 * sees
        extras = zip(self._bonus, (checks, sees, recalls), strict=True)
        extra = sum(bonus * held for bonus, held in extras)
        return 3 * near + 0.6 * extra if self.shape == "specialists" else 2 * near + 1.3 * extra

    def _orders(self, rng: Random) -> list[list[str]]:
        """For each kind of task, the families from most to least wanted."""
        order = rng.sample(FAMILIES, len(FAMILIES))
        step = 0 if self.shape in ("one_best", "trap") else 2
        return [order[step * kind :] + order[: step * kind] for kind in range(KINDS)]

    def _mix(self, rng: Random, order: list[str]) -> dict[str, float]:
        if self.shape not in ("blends", "balance", "scarce"):
            return {order[0]: 1.0}
        return dict(
            zip(order, rng.choice(((0.5, 0.5), (0.6, 0.4), (0.4, 0.35, 0.25))), strict=False)
        )

    def _task(self, name: str, kind: int, rng: Random) -> Task:
        self._truth[name] = Truth(kind, rng.gauss(-1.8, 0.5))
        values = [float(k == kind) + rng.gauss(0, 0.2) for k in range(KINDS)]
        values += [rng.gauss(0, 1), rng.lognormvariate(0, 1)]
        scaled = enumerate(zip(values, self._scales, strict=True))
        return Task(name, {f"f{n}": value * scale for n, (value, scale) in scaled})
