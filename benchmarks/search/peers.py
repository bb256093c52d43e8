"""The real pyribs and Optuna on a landscape, and a router that any method's trials can be given.

Both score each genome once on every task, which is how they are used on a set of tasks.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np
import optuna
from ribs.archives import GridArchive
from ribs.emitters import GaussianEmitter, IsoLineEmitter
from ribs.schedulers import Scheduler

from benchmarks.search.landscapes import FAMILIES, REPORTS, Landscape, timing_space
from evoharness import Task
from evoharness.runs.header import task_entries
from evoharness.runs.suite import Genome
from evoharness.search.router import complementary
from evoharness.search.surrogate.encoding import Floats, find_knots, place, rbf

Policy = Callable[[Task], Genome]
SPACE = timing_space()
WIDTH = 12


@dataclass
class Table:
    """Genomes, each with its share of passes on every task."""

    genomes: list[Genome] = field(default_factory=list)
    passes: list[list[float]] = field(default_factory=list)

    def score(self, landscape: Landscape, genome: Genome) -> float:
        results = (
            landscape.run(genome, t, hash((len(self.genomes), n)))
            for n, t in enumerate(landscape.tasks)
        )
        self.genomes.append(genome)
        self.passes.append([float(result.outcome == "passed") for result in results])
        return float(np.mean(self.passes[-1]))

    @property
    def best(self) -> Genome:
        """Of equals the latest, which the optimiser chose knowing the most."""
        return self.genomes[-1 - int(np.mean(self.passes, axis=1)[::-1].argmax())]


def decode(x: Sequence[float]) -> Genome:
    """The unit cube to a genome. Cubing the weights lets single families and blends both occur."""
    x = np.clip(x, 0, 1).tolist()
    return SPACE.check(
        {
            **SPACE.seed_genome,
            "fix_families": {family: w**3 + 1e-9 for family, w in zip(FAMILIES, x, strict=False)},
            "reports": [report for report, on in zip(REPORTS, x[6:9], strict=True) if on > 0.5],
            "tools": ["tier1_check"] if x[9] > 0.5 else [],
            "lessons": round(8 * x[10]),
            "max_tier1_regression_ns": None if x[11] > 0.5 else 0.4 * x[11],
        }
    )


SEED_POINT = [*np.cbrt([0.5, 0.4, 0.1, 0, 0, 0]), 0.75, 0.25, 0.25, 0.25, 0.0, 0.75]


def pyribs(landscape: Landscape, trials: int, seed: int) -> Table:
    """MAP-Elites on the engine's own grid."""
    dims = [len(SPACE.labels(name)) for name in SPACE.descriptors]
    ranges = [(-0.5, bins - 0.5) for bins in dims]
    archive = GridArchive(solution_dim=WIDTH, dims=dims, ranges=ranges, seed=seed)
    shared = {"x0": SEED_POINT, "bounds": [(0, 1)] * WIDTH, "batch_size": 1}
    emitters = [
        GaussianEmitter(archive, sigma=0.35, seed=seed, **shared),
        IsoLineEmitter(archive, iso_sigma=0.2, line_sigma=0.5, seed=seed + 1, **shared),
    ]
    scheduler, table = Scheduler(archive, emitters), Table()
    for _ in range(trials // len(landscape.tasks) // len(emitters)):
        genomes = [decode(x) for x in scheduler.ask()]
        scores = [table.score(landscape, genome) for genome in genomes]
        scheduler.tell(scores, [SPACE.cell(genome) for genome in genomes])
    return table


def tpe(landscape: Landscape, trials: int, seed: int) -> Table:
    """Optuna's default sampler, starting from the seed harness."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial({f"x{n}": x for n, x in enumerate(SEED_POINT)})
    table = Table()

    def objective(trial: optuna.Trial) -> float:
        x = [
            trial.suggest_categorical(f"x{n}", (0.25, 0.75))
            if 6 <= n <= 9
            else trial.suggest_float(f"x{n}", 0, 1)
            for n in range(WIDTH)
        ]
        return table.score(landscape, decode(x))

    study.optimize(objective, n_trials=trials // len(landscape.tasks))
    return table


def random_search(landscape: Landscape, trials: int, seed: int) -> Table:
    rng, table = Random(seed), Table()
    for _ in range(trials // len(landscape.tasks)):
        table.score(landscape, SPACE.redrawn(SPACE.seed_genome, rng))
    return table


def nearest_task_router(table: Table, tasks: Sequence[Task]) -> Policy:
    """The best genome on the most similar task; of equals, the best over all tasks."""
    knots = find_knots(task_entries(tasks))
    places = np.array([place(knots, task.features) for task in tasks])
    passes = np.array(table.passes)
    best = (passes + 0.1 * passes.mean(axis=1, keepdims=True)).argmax(axis=0)
    return lambda task: table.genomes[
        best[((places - place(knots, task.features)) ** 2).sum(axis=1).argmin()]
    ]


def fair_router(table: Table, tasks: Sequence[Task]) -> Policy:
    """Smooths the table over similar tasks and routes among the four most complementary genomes.

    How far to smooth is chosen by leaving one task out, and the widest choice is not to route.
    """
    knots = find_knots(task_entries(tasks))
    places = np.array([place(knots, task.features) for task in tasks])
    passes, genomes = np.array(table.passes[::-1]), table.genomes[::-1]

    def smoothed(at: Floats, known: Floats, rate: float) -> Floats:
        near = rbf(at, places[known], np.full(len(knots), rate)) + 0.01
        return np.asarray(passes[:, known] @ near.T / near.sum(axis=1))

    def chooser(known: Floats, rate: float) -> Callable[[Floats], int]:
        members = complementary(smoothed(places[known], known, rate), 4, 0.0)
        return lambda at: members[int(smoothed(at[None], known, rate)[members].argmax())]

    everyone = np.arange(len(tasks))

    def left_out(rate: float) -> float:
        return float(
            sum(passes[chooser(np.delete(everyone, n), rate)(places[n]), n] for n in everyone)
        )

    choose = chooser(everyone, max((0.0, 0.1, 0.25, 0.5, 1.0), key=left_out))
    return lambda task: genomes[choose(np.array(place(knots, task.features)))]
