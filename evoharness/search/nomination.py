"""Chooses whom to confirm, and how much of the limit that is worth.

Trials kept for confirmation are lost to the search, and a gain that is not confirmed is lost
altogether. Each plan is therefore valued at its gain times its chance of being confirmed.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from evoharness.search.beliefs import RUNS, Beliefs, spread
from evoharness.search.budgets import mean_budget
from evoharness.search.emitters import mutated
from evoharness.search.kernel import Floats
from evoharness.search.router import Rule, complementary, fit_rule
from evoharness.search.space import genome_id
from evoharness.search.step import Candidate, Step

CHAMPION_BONUS = 0.2
"""What a better champion is worth for itself, beside the routed policy's worth."""
NORMAL = NormalDist()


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


@dataclass(frozen=True)
class Plan:
    entries: tuple[tuple[str | Rule, str], ...]
    """The challengers in order, each with the objective to test."""
    pairs: int
    gain: float
    """In worth, over the present policy, if all goes well."""
    power: float
    """The chance that it promotes anything."""
    value: float

    @property
    def arms(self) -> int:
        return 1 + len(self.entries)


class Field:
    """The genomes that might be nominated, with the surrogate's mean for each."""

    def __init__(self, step: Step, beliefs: Beliefs, router_size: int, *, refine: bool) -> None:
        self._step, self._beliefs, self._router_size = step, beliefs, router_size
        history = step.history
        standing = history.router["members"] if history.router else []
        self._names = list(dict.fromkeys([history.champion_id, *standing, *beliefs.tried]))
        self._new: dict[str, Candidate] = {}
        self._terms = beliefs.terms(self._names)
        self._worth = beliefs.worth(self._terms, draws=False)[..., 0]
        self._tasks = np.arange(len(beliefs.setting.tasks))
        for _ in range(4 if refine and step.space.mutable else 0):
            self._refine()
        self._values = {
            name: beliefs.values(name, self._terms, draws=False)[..., 0]
            for name in step.space.objectives
        }
        self._edges: dict[tuple[str, str], list[Edge]] = {}
        self.singles = self._singles()
        self.rule = self._rule()
        self._rows = {name: self._policy(name) for name in (history.champion_id, *self.singles)}
        if self.rule:
            self._rows[self.rule.id] = self._policy(self.rule)
        routed = [self._names.index(history.routed_id(t["id"])) for t in beliefs.setting.tasks]
        self._standing = float(self._worth[routed, self._tasks].mean())

    def enrol(self, policy: str | Rule) -> None:
        for name in policy.members if isinstance(policy, Rule) else [policy]:
            if name in self._new:
                self._step.enrol(self._new[name])

    def gain(self, policy: str | Rule) -> float:
        """In worth, over the present routed policy."""
        return float(self._worth[self._policy(policy), self._tasks].mean()) - self._standing

    def plans(
        self, pairs: int, arms: int, alpha: float, stake: float, growth: float
    ) -> Iterator[Plan]:
        """Each way to spend `arms` times `pairs` trials, if gains grow by `growth` until then."""
        champion, rule = self._step.history.champion_id, self.rule

        def odds(new: str | Rule, old: str, level: float) -> tuple[float, str]:
            # An earlier objective is the better reason for a promotion, if it is nearly as sure.
            edges = self._edges_of(new, old)
            powers = [edge.power(pairs, level * stake, growth) for edge in edges]
            good = (i for i, power in enumerate(powers) if power >= max(powers) - 0.02)
            return next(((powers[i], edges[i].objective) for i in good), (0.0, ""))

        if rule and arms == 2:
            power, objective = odds(rule, champion, alpha)
            gain = self.gain(rule)
            yield Plan(((rule, objective),), pairs, gain, power, growth * gain * power)
        for single in self.singles:
            power, objective = odds(single, champion, alpha)
            gain = self.gain(single)
            value = power * (gain + CHAMPION_BONUS * (gain - self.gain(champion)))
            if arms == 2:
                yield Plan(((single, objective),), pairs, gain, power, growth * value)
            elif rule and objective:
                after, routed_objective = odds(rule, single, alpha)
                instead = (1 - power) * odds(rule, champion, alpha * (1 - stake))[0]
                value += power * after * (self.gain(rule) - gain) + instead * self.gain(rule)
                entries = (single, objective), (rule, routed_objective)
                if routed_objective:
                    yield Plan(entries, pairs, self.gain(rule), power + instead, growth * value)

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

    def _allowed(self, gained: str, changes: dict[str, Floats], old: Floats) -> Floats:
        """For each row of `changes`, whether a gain in `gained` is expected within the budgets."""
        objectives = self._step.space.objectives
        least = objectives[gained].min_gain * abs(old.mean())
        allowed = changes[gained].mean(axis=1) > least + 1e-9 * self._beliefs.signals[gained].scale
        for name, objective in objectives.items():
            losses = -changes[name] * self._beliefs.chance(name)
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
        decided = self._step.history.decisions
        champion = self._names[0]
        rejected = {
            d["challenger"]
            for d in decided
            if (d["verdict"], d["champion"]) == ("rejected", champion)
        }
        open_to = (worth > worth[0]) & np.array([name not in rejected for name in self._names])
        singles = []
        for name in self._beliefs.weights:
            if name != RUNS:
                allowed = open_to & self._allowed(name, changes, self._values[name][0])
                if allowed.any():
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

    def _edges_of(self, new: str | Rule, old: str) -> list[Edge]:
        key = new.id if isinstance(new, Rule) else new, old
        if key not in self._edges:
            beliefs, tasks = self._beliefs, self._tasks
            rows, base = self._rows[key[0]], self._rows[old]
            changes = {n: (v[rows, tasks] - v[base, tasks])[None] for n, v in self._values.items()}
            self._edges[key] = []
            for name in beliefs.weights:
                if name == RUNS or not self._allowed(name, changes, self._values[name][base[0]])[0]:
                    continue
                used, where = np.unique([*rows, base[0]], return_inverse=True)
                values = beliefs.values(name, self._terms[used])
                gains = values[where[:-1], tasks] - values[where[-1]]
                noise = 2 * beliefs.kernel(name).noise * beliefs.signals[name].scale ** 2
                noise = noise * np.mean(np.not_equal(rows, base)) + gains[:, 0].var()
                gain = gains.mean(axis=0)
                edge = Edge(
                    name, gain[0], float(spread(gain)), math.sqrt(noise), beliefs.chance(name)
                )
                self._edges[key].append(edge)
        return self._edges[key]
