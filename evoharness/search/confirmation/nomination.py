"""Chooses the challengers, and says what the surrogate expects of each."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from evoharness.search.confirmation.regression_budgets import mean_budget
from evoharness.search.emitters import mutated
from evoharness.search.genome.space import genome_id
from evoharness.search.router import Rule, complementary, fit_rule
from evoharness.search.step import Candidate, Step
from evoharness.search.surrogate.encoding import Floats
from evoharness.search.surrogate.posterior import Beliefs, spread

NORMAL = NormalDist()
REFINEMENTS = 8


@dataclass(frozen=True)
class Edge:
    """What the surrogate expects of one policy against another, in the objective to test."""

    objective: str
    gain: float
    doubt: float
    """The posterior standard deviation of the gain."""
    noise: float
    """The standard deviation of one paired difference."""
    chance: float
    """That genes matter to the objective at all."""

    def power(self, pairs: int, alpha: float, growth: float = 1.0) -> float:
        gain = self.gain * growth
        error = self.noise / math.sqrt(pairs)
        # Flipping signs takes the gain itself for noise, which matters when there is little other.
        bar = -NORMAL.inv_cdf(alpha) * math.hypot(self.noise, gain) / math.sqrt(pairs)
        return self.chance * NORMAL.cdf((gain - bar) / math.hypot(error, self.doubt))


class Field:
    """The genomes that might be nominated, with the surrogate's means. The champion is first."""

    def __init__(self, step: Step, beliefs: Beliefs, router_size: int, *, refine: bool) -> None:
        self._step, self._beliefs, self._router_size = step, beliefs, router_size
        history = step.history
        standing = history.router["members"] if history.router else []
        self._names = list(dict.fromkeys([history.champion_id, *standing, *beliefs.tried]))
        self._new: dict[str, Candidate] = {}
        self._terms = beliefs.terms(self._names)
        self._worth = beliefs.worth(self._terms, draws=False)[..., 0]
        self._tasks = np.arange(len(beliefs.setting.tasks))
        for _ in range(REFINEMENTS if refine and step.space.mutable else 0):
            self._refine()
        self._values = {
            name: beliefs.values(name, self._terms, draws=False)[..., 0]
            for name in step.space.objectives
        }
        self.singles = self._singles()
        self.rule = self._rule()
        routed = [self._names.index(history.routed_id(t["id"])) for t in beliefs.setting.tasks]
        self._standing = float(self._worth[routed, self._tasks].mean())

    def enrol(self, policy: str | Rule) -> None:
        for name in policy.members if isinstance(policy, Rule) else [policy]:
            if name in self._new:
                self._step.enrol(self._new[name])

    def gain(self, policy: str | Rule) -> float:
        """In worth, over the present routed policy."""
        return float(self._worth[self._policy(policy), self._tasks].mean()) - self._standing

    def edges(self, new: str | Rule, old: str) -> list[Edge]:
        """In rank order, the objectives in which `new` is expected to beat `old` within budget."""
        beliefs, tasks = self._beliefs, self._tasks
        rows, base = self._policy(new), self._names.index(old)
        changes = {name: (v[rows, tasks] - v[base])[None] for name, v in self._values.items()}
        used, where = np.unique([*rows, base], return_inverse=True)
        terms, edges = self._terms[used], []
        for name in self._values:
            if name in beliefs.weights and self._allowed(name, changes, base)[0]:
                values = beliefs.values(name, terms)
                gains = values[where[:-1], tasks] - values[where[-1]]
                variance = 2 * beliefs.kernel(name).noise * beliefs.signals[name].scale ** 2
                noise = math.sqrt(variance * np.not_equal(rows, base).mean() + gains[:, 0].var())
                gain = gains.mean(axis=0)
                edges.append(Edge(name, gain[0], float(spread(gain)), noise, beliefs.chance(name)))
        return edges

    def _refine(self) -> None:
        """Climb the surrogate from the best single genome and from each specialist."""
        step, worth = self._step, self._worth
        rows = {int(worth.mean(axis=1).argmax()), *complementary(worth, self._router_size, 0.0)}
        known, children = set(self._names), {}
        for name in (self._names[row] for row in sorted(rows)):
            made = self._new.get(name)
            genome, parents = (made.genome, made.parents) if made else (step.genome(name), (name,))
            for child in (mutated(step.space, genome, step.rng) for _ in range(32)):
                if (child_id := genome_id(child)) not in known:
                    trigger = "the surrogate rates it above every genome tried"
                    children[child_id] = Candidate(child, "refinement", parents, trigger)
        if children:
            terms = self._beliefs.terms_of([child.genome for child in children.values()])
            self._new |= children
            self._names += children
            self._terms = np.vstack([self._terms, terms])
            self._worth = np.vstack([worth, self._beliefs.worth(terms, draws=False)[..., 0]])

    def _allowed(self, gained: str, changes: dict[str, Floats], base: int) -> Floats:
        """For each row of `changes`, whether a gain in `gained` is expected within the budgets."""
        objectives = self._step.space.objectives
        least = objectives[gained].min_gain * abs(self._values[gained][base].mean())
        allowed = changes[gained].mean(axis=1) > least + 1e-9 * self._beliefs.signals[gained].scale
        for name, objective in objectives.items():
            # A loss in an objective that seems to be all noise is left to the fresh pairs.
            losses = -changes[name] * min(1.0, 2 * self._beliefs.chance(name))
            budget = mean_budget(objectives, name, gained)
            if name != gained and budget is not None:
                allowed &= losses.mean(axis=1) <= budget + 0.02 * self._beliefs.signals[name].scale
            if objective.task_budget is not None:
                over = (losses > 0.8 * objective.task_budget).sum(axis=1)
                allowed &= over <= objective.tasks_over_budget
        return np.asarray(allowed)

    def _singles(self) -> list[str]:
        """For each objective, the worthiest genome that could be promoted on it."""
        changes = {name: values - values[0] for name, values in self._values.items()}
        worth = self._worth.mean(axis=1)
        decided = [d for d in self._step.history.decisions if d["champion"] == self._names[0]]
        rejected = {d["challenger"] for d in decided if d["verdict"] == "rejected"}
        open_to = (worth > worth[0]) & np.array([name not in rejected for name in self._names])
        singles = []
        for name in self._values:
            if (allowed := open_to & self._allowed(name, changes, 0)).any():
                singles.append(self._names[int(np.where(allowed, worth, -np.inf).argmax())])
        return list(dict.fromkeys(singles))

    def _rule(self) -> Rule | None:
        beliefs, worth = self._beliefs, self._worth
        attainable = float((worth.max(axis=0) - worth[0]).mean())
        rows = complementary(worth, self._router_size, 0.01 * attainable)
        if len(rows) < 2 or not beliefs.setting.knots:
            return None
        leading = max(beliefs.weights, key=lambda name: beliefs.weights[name])
        setting = beliefs.setting
        while len(rows) > 1:
            members = [self._names[row] for row in rows]
            kernel = beliefs.kernel(leading)
            rule = fit_rule(members, worth[rows], setting.knots, setting.prior.features, kernel)
            used = sorted(set(self._policy(rule)), key=rows.index)
            if used == rows:
                return rule
            rows = used
        return None

    def _policy(self, policy: str | Rule) -> list[int]:
        """The row that the policy takes for each task."""
        if isinstance(policy, str):
            return [self._names.index(policy)] * len(self._tasks)
        tasks = self._beliefs.setting.tasks
        return [self._names.index(policy.choose(task["features"])) for task in tasks]
