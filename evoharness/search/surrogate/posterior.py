"""What the trials so far say about any genome on each search task, in every objective."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from evoharness.runs.history import Drawn, History, Trial
from evoharness.runs.rows import TaskEntry
from evoharness.search.genome.space import Space
from evoharness.search.settings import SearchSettings
from evoharness.search.step import Step, derive_seed
from evoharness.search.surrogate.encoding import Encoder, Floats, find_knots, place
from evoharness.search.surrogate.gaussian_process import INDUCING, GaussianProcess
from evoharness.search.surrogate.guides import Guidance, Guide
from evoharness.search.surrogate.hyperprior import Hyperprior, chance_that_genes_matter
from evoharness.search.surrogate.kernel import Points

WINDOW = 6000
"""Only this many of the latest trials are modelled, which bounds the cost of a step."""
LEAST_REPEATS = 3
"""Trials beyond each task's first, before noise can be told from the tasks' levels."""
HUNCH, HUNCH_SD = 0.25, 0.12
"""What `Encoder.hunch` is expected to be worth, in standard deviations of a trial."""
TRUST, TRUST_SD = 0.8, 0.4
"""The weight of an earlier run's predictions, before the new trials have tested them."""
TYPICAL_LEVEL = 0.3
"""The variance of the tasks' levels that is assumed, with the weight of three tasks."""
UNMODELLED = 0.12
"""In standard deviations of a trial. It widens the intervals that are reported."""
IS_SCORED = "(runs)"
"""The signal of whether a trial could be scored at all. It steers, and is never a score."""


class Surrogate:
    """The part of the model that no trial changes: the tasks, the encoder and the prior."""

    def __init__(
        self,
        history: History,
        space: Space,
        genes: Sequence[str],
        settings: SearchSettings,
        tasks: Sequence[TaskEntry],
    ) -> None:
        self._history, self._space, self.tasks = history, space, tasks
        self.task_index = {task["id"]: index for index, task in enumerate(self.tasks)}
        self.knots = find_knots(self.tasks)
        self.earlier: dict[str, Callable[[Floats], Floats]] = {}
        """By objective, what an earlier run predicts from terms, by genome and task."""
        self.inherited: list[str] = []
        """That run's best genomes."""
        self.encode = Encoder(space, genes, grid=settings.grid)
        places = np.array([place(self.knots, task["features"]) for task in self.tasks])
        self.prior = Hyperprior(self.encode, places, pooling=settings.pooling)
        self._terms: dict[tuple[str, Drawn], Floats] = {}

    def hunch(self, terms: Floats) -> Floats:
        return np.broadcast_to((terms @ self.encode.hunch)[:, None], (len(terms), len(self.tasks)))

    def terms(self, names: Sequence[str]) -> Floats:
        """Encode recorded genomes."""
        return self.terms_as_drawn([(name, ()) for name in names])

    def terms_as_drawn(self, keys: Sequence[tuple[str, Drawn]]) -> Floats:
        """Encode what recorded genomes came to in a trial, through a cache."""
        if len(self._terms) > 2 * WINDOW:
            self._terms = {}
        if new := [key for key in dict.fromkeys(keys) if key not in self._terms]:
            rows = self._history.genomes
            genomes = [self._space.as_drawn(rows[name]["genome"], drawn) for name, drawn in new]
            self._terms |= zip(new, self.encode(genomes), strict=True)
        return np.array([self._terms[key] for key in keys])


@dataclass(frozen=True)
class Fit:
    """One signal's hyperparameters, as fitted to `seen` trials."""

    seen: int
    latents: Annotated[list[float], Field(alias="causes")]
    chance: float
    """The probability that genes matter to the signal at all."""


@dataclass(frozen=True)
class Signal:
    """One objective's trials, signed so that more is better."""

    levels: Floats
    """The mean on each task."""
    scale: float
    """The standard deviation within a task; 0 if it never varied."""
    extremes: tuple[float, float]
    points: Points
    level: float
    """The variance of what is left of the tasks' levels in the points."""


class Posterior:
    """Predictions are arrays by genome, task and draw, where draw 0 is the posterior mean."""

    def __init__(
        self, step: Step, surrogate: Surrogate, fits: Mapping[str, Fit], draws: int, growth: float
    ) -> None:
        """A signal's fit is renewed once the trials have grown by the factor `growth`."""
        self.surrogate, self._step, self._draws = surrogate, step, draws
        recent = (t for t in step.trials(step.seen - WINDOW) if t.order.purpose != "improve")
        trials = [trial for trial in recent if trial.order.task_id in surrogate.task_index]
        scored = [trial for trial in trials if trial.values]
        self.tried = list(dict.fromkeys(trial.order.genome_id for trial in scored))
        self.known = list(dict.fromkeys([*self.tried, *surrogate.inherited]))
        self.signals: dict[str, Signal] = {}
        self._modelled_as: dict[str, str] = {}
        """Signals that vary. Those with equal z-scores, such as two pass rates, share one GP."""
        self._guidance: dict[str, Guidance] = {}
        self._processes: dict[str, GaussianProcess] = {}
        self._latest: dict[tuple[str, bool], tuple[Floats, Floats]] = {}
        if len(scored) - len({trial.order.task_id for trial in scored}) >= LEAST_REPEATS:
            objectives = step.space.objectives.items()
            self._add(scored, {n: [o.sign * t.values[n] for t in scored] for n, o in objectives})
            if len(scored) < len(trials):
                self._add(trials, {IS_SCORED: [float(bool(t.values)) for t in trials]})
        # A stored fit of another length was made under an older prior, and is fitted anew.
        self.fits = {n: fit for n, fit in fits.items() if len(fit.latents) == surrogate.prior.size}
        for name in dict.fromkeys(self._modelled_as.values()):
            signal = self.signals[name]
            self._guidance[name] = Guidance(self._guides(name), signal.points, signal.level)
            self._refit(name, growth)
        self.weights = {name: self._weight(name) for name in self._modelled_as}
        """What one standard deviation of each signal that varies adds to a genome's utility."""

    def chance(self, name: str) -> float:
        return self.fits[self._modelled_as[name]].chance if name in self._modelled_as else 0.0

    def noise(self, name: str) -> float:
        """The standard deviation of one trial about its genome's value on its task."""
        if name not in self._modelled_as:
            return 0.0
        return math.sqrt(self.process(name).kernel.noise) * self.signals[name].scale

    def unmodelled(self, name: str, trials: int = 0) -> float:
        """How far a genome's value may be from any smooth model's, after so many of its trials."""
        return self.signals[name].scale / math.sqrt(UNMODELLED**-2 + trials)

    def process(self, name: str) -> GaussianProcess:
        name, step = self._modelled_as[name], self._step
        if name not in self._processes:
            rng = np.random.default_rng(derive_seed(step.run_seed, name, len(step.history.orders)))
            kernel = self.surrogate.prior.kernel(
                np.array(self.fits[name].latents), self.signals[name].level
            )
            self._processes[name] = GaussianProcess(
                kernel, self._unexplained(name), self._draws, rng
            )
        return self._processes[name]

    def values(self, name: str, terms: Floats, *, draws: bool = False) -> Floats:
        """One objective, in its own unit, signed so that more is better."""
        signal, model = self.signals[name], self._modelled_as.get(name)
        z = self._zeros(terms, draws) if model is None else self._predict(model, terms, draws)
        return signal.levels[:, None] + signal.scale * z

    def utility(self, terms: Floats, *, draws: bool = False, ignoring: float = 0.0) -> Floats:
        """The weighted sum of the signals, less those with under `ignoring` of the top weight."""
        total = self._zeros(terms, draws)
        for name in dict.fromkeys(self._modelled_as.values()):
            weight = sum(w for other, w in self.weights.items() if self._modelled_as[other] == name)
            if weight > ignoring * max(self.weights.values()):
                total += weight * self._predict(name, terms, draws)
        return total

    def _guides(self, name: str) -> list[Guide]:
        objective = self._step.space.objectives.get(name)
        if not (earlier := self.surrogate.earlier.get(name)):
            hopeful = objective and objective.maximize
            return [Guide(self.surrogate.hunch, HUNCH, HUNCH_SD)] if hopeful else []
        scale = self.signals[name].scale

        # Its genes may matter as they did though its tasks are others, so each has its own weight.
        def shared(terms: Floats) -> Floats:
            values = earlier(terms) / scale
            return np.broadcast_to(values.mean(axis=1, keepdims=True), values.shape)

        def by_task(terms: Floats) -> Floats:
            return earlier(terms) / scale - shared(terms)

        return [Guide(part, TRUST, TRUST_SD) for part in (shared, by_task)]

    def _unexplained(self, name: str) -> Points:
        points = self.signals[name].points
        return replace(points, mean=points.mean - self._guidance[name].at_points)

    def _zeros(self, terms: Floats, draws: bool) -> Floats:
        return np.zeros((len(terms), len(self.surrogate.tasks), 1 + draws * self._draws))

    def _predict(self, name: str, terms: Floats, draws: bool) -> Floats:
        """Cached, because callers ask for the utility and then each objective of the same terms."""
        if (name, draws) not in self._latest or self._latest[name, draws][0] is not terms:
            values = self.process(name).predict(terms, draws=draws)
            seed = derive_seed(self._step.run_seed, "guides", len(self._step.history.orders))
            self._latest[name, draws] = terms, self._guidance[name].add_to(values, terms, seed)
        return self._latest[name, draws][1]

    def _add(self, trials: Sequence[Trial], columns: Mapping[str, list[float]]) -> None:
        """Add signals with a value for each trial. Those of one genome and task make one point."""
        keys = [((t.order.genome_id, t.drawn), t.order.task_id) for t in trials]
        index = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        point = np.array([index[key] for key in keys])
        task = np.array([self.surrogate.task_index[task_id] for _, task_id in index])
        terms = self.surrogate.terms_as_drawn([acted for acted, _ in index])
        count = np.bincount(point).astype(float)
        per_task = np.bincount(task[point], minlength=len(self.surrogate.tasks))
        z_scores = {}
        for name, column in columns.items():
            values = np.array(column)
            sums = np.bincount(task[point], values, len(per_task))
            levels = np.where(per_task, sums / np.maximum(per_task, 1), values.mean())
            centred = values - levels[task[point]]
            scale = math.sqrt(centred @ centred / (len(values) - np.count_nonzero(per_task)))
            if scale <= 1e-9 * np.abs(values).max():
                scale = 0.0
            # Clipped, so that one outlier cannot bend the whole model.
            z = np.clip(centred / scale, -6, 6) if scale else np.zeros(len(values))
            level = 1.0
            if scale:
                offsets, seen = (levels - values.mean()) / scale, per_task > 0
                excess = (offsets[seen] ** 2 - 1 / per_task[seen]).sum()
                level = min(1.0, (max(excess, 0) + 3 * TYPICAL_LEVEL) / (seen.sum() + 3))
                if level < 1:
                    # Tasks that are alike share one level, and so spend fewer trials on theirs.
                    z, levels = z + offsets[task[point]], np.full(len(levels), values.mean())
            mean = np.bincount(point, z) / count
            scatter = np.bincount(point, (z - mean[point]) ** 2).astype(float)
            points = Points(terms, task, count, mean, scatter)
            self.signals[name] = Signal(levels, scale, (values.min(), values.max()), points, level)
            if scale:
                z_scores[name] = z
                self._modelled_as[name] = next(n for n in z_scores if np.allclose(z_scores[n], z))

    def _refit(self, name: str, growth: float) -> None:
        seen, prior, signal = self._step.seen, self.surrogate.prior, self.signals[name]
        old = self.fits.get(name, Fit(0, [0.0] * prior.size, 0.0))
        if seen >= growth * old.seen and seen > old.seen:
            stride = math.ceil(len(signal.points) / INDUCING)
            unexplained, raw = (
                [points[start::stride] for start in range(min(stride, 4))]
                for points in (self._unexplained(name), signal.points)
            )
            latents, misfit = prior.fit(unexplained, np.array(old.latents), signal.level)
            misfit += self._guidance[name].misfit
            chance = chance_that_genes_matter(raw, misfit, signal.level)
            self.fits[name] = Fit(seen, latents.round(3).tolist(), chance)

    def _weight(self, name: str) -> float:
        if name == IS_SCORED:
            return 4 * self.signals[name].scale * self.chance(name)
        return (self._step.space.objectives[name].weight or 0.0) * (0.1 + 0.9 * self.chance(name))


def posterior_sd(predictions: Floats) -> Floats:
    """The posterior standard deviation, from the draws on the last axis."""
    return np.asarray(np.sqrt(((predictions[..., 1:] - predictions[..., :1]) ** 2).mean(axis=-1)))
