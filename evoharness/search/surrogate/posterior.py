"""What the trials so far say about any genome on each search task, in every objective."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoharness.runs.history import History
from evoharness.runs.suite import Genome
from evoharness.search.genome.space import Space
from evoharness.search.router import find_knots, place
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Step, derive_seed
from evoharness.search.surrogate.encoding import Floats, Ints, Layout
from evoharness.search.surrogate.gaussian_process import BASIS, Surrogate
from evoharness.search.surrogate.kernel import Kernel, Points, Prior

WINDOW = 6000
"""The latest trials that the surrogate rests on. It bounds the cost of a step."""
LEAST_REPEATS = 3
"""Trials beyond each task's first, before noise can be told from the tasks' levels."""
RUNS = "(runs)"
"""The signal of whether a trial could be scored at all. It steers, and is never a score."""


class Setting:
    """What the beliefs of every step share."""

    def __init__(
        self, history: History, space: Space, genes: Sequence[str], settings: SearchSettings
    ) -> None:
        self.tasks = [task for task in history.run["tasks"] if task["split"] == "search"]
        self.task_index = {task["id"]: index for index, task in enumerate(self.tasks)}
        self.knots = find_knots(self.tasks)
        self.layout = Layout(space, genes, grid=settings.grid)
        places = np.array([place(self.knots, task["features"]) for task in self.tasks])
        self.prior = Prior(self.layout, places, pooling=settings.pooling)
        self._terms: dict[str, Floats] = {}

    def terms(self, step: Step, names: Sequence[str]) -> Floats:
        if len(self._terms) > 2 * WINDOW:
            self._terms = {}
        if new := [name for name in dict.fromkeys(names) if name not in self._terms]:
            self._terms |= zip(new, self.layout([step.genome(name) for name in new]), strict=True)
        return np.array([self._terms[name] for name in names])


@dataclass(frozen=True)
class Signal:
    """One objective's trials, turned so that more is better."""

    levels: Floats
    scale: float
    """The standard deviation within a task; 0 if it never varied."""
    seen: tuple[float, float]
    """The least and the greatest value."""
    standard: Floats
    points: Points


class Beliefs:
    """Predictions are arrays by genome, task and draw, where draw 0 is the posterior mean."""

    def __init__(self, step: Step, setting: Setting, draws: int, *, final: bool = False) -> None:
        self.setting = setting
        self._step, self._draws = step, draws
        trials = [
            t for t in step.trials(step.seen - WINDOW) if t.order.task_id in setting.task_index
        ]
        scored = [trial for trial in trials if trial.values]
        self.tried = list(dict.fromkeys(trial.order.genome_id for trial in scored))
        self.signals: dict[str, Signal] = {}
        self._twin: dict[str, str] = {}
        self._surrogates: dict[str, Surrogate] = {}
        self._latest: dict[tuple[str, bool], tuple[Floats, Floats]] = {}
        if len(scored) - len({trial.order.task_id for trial in scored}) >= LEAST_REPEATS:
            merge = _Merger(step, setting, [trial.order[:2] for trial in scored])
            for name, objective in step.space.objectives.items():
                self._add(name, merge(objective.sign * np.array([t.values[name] for t in scored])))
            if len(scored) < len(trials):
                merge = _Merger(step, setting, [trial.order[:2] for trial in trials])
                self._add(RUNS, merge(np.array([float(bool(t.values)) for t in trials])))
        self._learnt = self._learn(1.1 if final else 1.4)
        self.weights = {name: self._weight(name) for name in self._twin}
        """What one standard deviation of each signal that varies adds to a genome's worth."""

    def chance(self, name: str) -> float:
        """That genes matter to this signal at all."""
        return float(self._learnt[self._twin[name]]["chance"]) if name in self._twin else 0.0

    def kernel(self, name: str) -> Kernel:
        return self._surrogate(self._twin[name]).kernel

    def terms(self, names: Sequence[str]) -> Floats:
        return self.setting.terms(self._step, names)

    def terms_of(self, genomes: Sequence[Genome]) -> Floats:
        return self.setting.layout(genomes)

    def values(self, name: str, terms: Floats, *, draws: bool = True) -> Floats:
        """One objective, in its own unit, turned so that more is better."""
        signal = self.signals[name]
        if name in self._twin:
            standard = self._predict(self._twin[name], terms, draws)
        else:
            standard = np.zeros((len(terms), len(signal.levels), 1 + draws * self._draws))
        return signal.levels[:, None] + signal.scale * standard

    def worth(self, terms: Floats, *, draws: bool = True, ignoring: float = 0.0) -> Floats:
        """The weighted sum of the signals, less those with under `ignoring` of the top weight."""
        total = np.zeros((len(terms), len(self.setting.tasks), 1 + draws * self._draws))
        for name in dict.fromkeys(self._twin.values()):
            weight = sum(w for other, w in self.weights.items() if self._twin[other] == name)
            if weight > ignoring * max(self.weights.values()):
                total += weight * self._predict(name, terms, draws)
        return total

    def _add(self, name: str, signal: Signal) -> None:
        self.signals[name] = signal
        if signal.scale:
            # A pass or fail is often reported twice over. One surrogate then serves both.
            self._twin[name] = next(
                other
                for other, known in self.signals.items()
                if known.standard.shape == signal.standard.shape
                and np.allclose(known.standard, signal.standard)
            )

    def _weight(self, name: str) -> float:
        if name == RUNS:
            return 4 * self.signals[name].scale * self.chance(name)
        return (self._step.space.objectives[name].weight or 0.0) * (0.1 + 0.9 * self.chance(name))

    def _learn(self, relearn_after: float) -> dict[str, Any]:
        """Kernels are relearnt only as the data grows by a factor, and kept in the journal."""
        step, prior = self._step, self.setting.prior
        # A run that another release began may hold the causes of another prior.
        learnt = {
            n: k for n, k in step.recall("kernels", {}).items() if len(k["causes"]) == prior.size
        }
        for name in dict.fromkeys(self._twin.values()):
            old = learnt.get(name, {"seen": 0, "causes": [0.0] * prior.size})
            if step.seen >= relearn_after * old["seen"] and step.seen > old["seen"]:
                points = self.signals[name].points
                stride = -(-len(points) // BASIS)
                blocks = [points[start::stride] for start in range(min(stride, 4))]
                causes, chance = prior.learn(blocks, np.array(old["causes"]))
                learnt[name] = {
                    "seen": step.seen,
                    "causes": causes.round(3).tolist(),
                    "chance": chance,
                }
                step.memory["kernels"] = learnt
        return learnt

    def _predict(self, name: str, terms: Floats, draws: bool) -> Floats:
        """Callers ask for the worth and then each objective of the same genomes."""
        if (name, draws) not in self._latest or self._latest[name, draws][0] is not terms:
            self._latest[name, draws] = terms, self._surrogate(name).predict(terms, draws=draws)
        return self._latest[name, draws][1]

    def _surrogate(self, name: str) -> Surrogate:
        if name not in self._surrogates:
            step = self._step
            rng = np.random.default_rng(derive_seed(step.run_seed, name, len(step.history.orders)))
            kernel = self.setting.prior.kernel(np.array(self._learnt[name]["causes"]))
            self._surrogates[name] = Surrogate(kernel, self.signals[name].points, self._draws, rng)
        return self._surrogates[name]


def spread(predictions: Floats) -> Floats:
    """The posterior standard deviation, from the draws on the last axis."""
    return np.asarray(np.sqrt(((predictions[..., 1:] - predictions[..., :1]) ** 2).mean(axis=-1)))


class _Merger:
    """Merges the values of trials with the same genome and task into one point."""

    def __init__(self, step: Step, setting: Setting, pairs: Sequence[tuple[str, str]]) -> None:
        index = {pair: number for number, pair in enumerate(dict.fromkeys(pairs))}
        self._point: Ints = np.array([index[pair] for pair in pairs])
        self._task: Ints = np.array([setting.task_index[task_id] for _, task_id in index])
        self._terms = setting.terms(step, [name for name, _ in index])
        self._tasks = len(setting.tasks)

    def __call__(self, values: Floats) -> Signal:
        task = self._task[self._point]
        trials = np.bincount(task, minlength=self._tasks)
        sums = np.bincount(task, values, self._tasks)
        levels = np.where(trials, sums / np.maximum(trials, 1), values.mean())
        centred = values - levels[task]
        scale = float(np.sqrt(centred @ centred / (len(values) - np.count_nonzero(trials))))
        if scale <= 1e-9 * np.abs(values).max():
            scale = 0.0
        # One wild value must not be able to bend the whole model.
        standard = np.clip(centred / scale, -6, 6) if scale else np.zeros(len(values))
        count = np.bincount(self._point).astype(float)
        mean = np.bincount(self._point, standard) / count
        scatter = np.bincount(self._point, (standard - mean[self._point]) ** 2).astype(float)
        points = Points(self._terms, self._task, count, mean, scatter)
        return Signal(levels, scale, (values.min(), values.max()), standard, points)
