"""Chooses the challengers, and says what the surrogate expects of each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evoharness.search.confirmation.regression_budgets import (
    allowed_loss,
    floor_of,
    mean_budget,
    outranks,
)
from evoharness.search.genome.space import genome_id
from evoharness.search.router import (
    Policy,
    Rule,
    assign,
    complementary,
    fit_rule,
    in_force,
    members_of,
    policy_id,
)
from evoharness.search.step import Candidate, Step
from evoharness.search.surrogate.encoding import Floats
from evoharness.search.surrogate.posterior import Posterior, posterior_sd

REFINEMENTS = 8
LEAST_CHANCE, PROPOSED_CHANCE = 0.35, 0.5
"""That genes matter. A search soon tries only good genomes, and their trials show little of it.

A proposer's edits aim at a failure that it has read of, so they matter more often.
"""


@dataclass(frozen=True)
class Effect:
    """What the surrogate expects of a challenger, in the objective to test."""

    objective: str
    gain: float
    sd: float
    """The posterior standard deviation of the gain."""
    noise: float
    """The standard deviation of one paired difference."""
    chance: float
    """The probability that genes matter to the objective at all."""
    slacks: tuple[float, ...]
    """How far each budget is from being broken, in its own objective's `noise`."""
    unmodelled: float
    """What a reported interval adds to `sd`."""


class Nominees:
    """The genomes that might be nominated, with the surrogate's means."""

    def __init__(self, step: Step, posterior: Posterior, router_size: int, *, refine: bool) -> None:
        self._step, self._posterior, self._router_size = step, posterior, router_size
        history, self._surrogate = step.history, posterior.surrogate
        incumbent = in_force(history)
        self._names = list(dict.fromkeys([*members_of(incumbent), *posterior.known]))
        self._new: dict[str, Candidate] = {}
        self._terms = self._surrogate.terms(self._names)
        self._utility = posterior.utility(self._terms)[..., 0]
        self._tasks = np.arange(len(self._surrogate.tasks))
        for _ in range(REFINEMENTS if refine and step.space.mutable else 0):
            self._refine()
        self._values = {n: posterior.values(n, self._terms)[..., 0] for n in step.space.objectives}
        self._base = self._rows(incumbent)
        self._in_force = self._utility[self._base, self._tasks]
        against = policy_id(incumbent)
        self._rejected = {
            d["challenger"]
            for d in history.decisions
            if d["verdict"] == "rejected" and d["evidence"].get("against", d["champion"]) == against
        }
        self.singles = self._singles()
        self.rule = self._rule()

    def enrol(self, policy: Policy) -> None:
        for name in members_of(policy):
            if name in self._new:
                self._step.enrol(self._new[name])

    def gain(self, policy: Policy) -> float:
        """In utility, over the policy in force."""
        return float((self._utility[self._rows(policy), self._tasks] - self._in_force).mean())

    def effects(self, policy: Policy) -> list[Effect]:
        """In rank order, the objectives in which it is expected to gain within budget."""
        posterior, tasks, rows = self._posterior, self._tasks, self._rows(policy)
        changes = {
            name: v[None, rows, tasks] - self._held(name) for name, v in self._values.items()
        }
        used, where = np.unique([rows, self._base], return_inverse=True)
        (new, old), terms, effects = where.reshape(2, -1), self._terms[used], []
        differing = float(np.not_equal(rows, self._base).mean())
        noises = {
            name: math.sqrt(2 * posterior.noise(name) ** 2 * differing + changes[name].var())
            for name in changes
        }
        least_chance = PROPOSED_CHANCE if self._step.history.proposals else LEAST_CHANCE
        for name in changes:
            if name in posterior.weights and self._promotable(name, changes)[0]:
                values = posterior.values(name, terms, draws=True)
                gain = (values[new, tasks] - values[old, tasks]).mean(axis=0)
                sd = float(posterior_sd(gain))
                slacks = tuple(self._slacks(name, changes, noises))
                chance = max(posterior.chance(name), least_chance)
                more = posterior.unmodelled(name) * differing
                effects.append(Effect(name, gain[0], sd, noises[name], chance, slacks, more))
        return effects

    def _held(self, name: str) -> Floats:
        """By the policy in force, on each task."""
        return np.asarray(self._values[name][self._base, self._tasks])

    def _losses(self, name: str, changes: dict[str, Floats]) -> Floats:
        """One in an objective that seems to be all noise is left to the fresh pairs."""
        return -changes[name] * min(1.0, 2 * self._posterior.chance(name))

    def _slacks(
        self, gained: str, changes: dict[str, Floats], noises: dict[str, float]
    ) -> Iterator[float]:
        objectives = self._step.space.objectives
        for name, noise in noises.items():
            if noise and (budget := mean_budget(objectives, name, gained)) is not None:
                allowed = allowed_loss(objectives[name], budget, noise)
                loss = float(self._losses(name, changes).mean())
                # Were it likely to gain in an earlier objective, that one would be tested.
                yield (
                    allowed - (max(loss, 0) if outranks(objectives, name, gained) else loss)
                ) / noise

    def _refine(self) -> None:
        """Climb the surrogate from the best single genome and from each specialist."""
        step, utility = self._step, self._utility
        rows = {int(utility.mean(axis=1).argmax()), *complementary(utility, self._router_size, 0.0)}
        known, children = set(self._names), {}
        for name in (self._names[row] for row in sorted(rows)):
            made = self._new.get(name)
            genome, parents = (made.genome, made.parents) if made else (step.genome(name), (name,))
            for child in (step.space.mutated(genome, step.rng) for _ in range(32)):
                if (child_id := genome_id(child)) not in known:
                    trigger = "the surrogate rates it above every genome tried"
                    children[child_id] = Candidate(child, "refinement", parents, trigger)
        if children:
            terms = self._surrogate.encode([child.genome for child in children.values()])
            self._new |= children
            self._names += children
            self._terms = np.vstack([self._terms, terms])
            self._utility = np.vstack([utility, self._posterior.utility(terms)[..., 0]])

    def _promotable(self, gained: str, changes: dict[str, Floats]) -> Floats:
        """For each row of `changes`, whether a gain in `gained` is expected within the budgets."""
        objectives, signals = self._step.space.objectives, self._posterior.signals
        least = objectives[gained].min_gain * abs(self._held(gained).mean())
        allowed = changes[gained].mean(axis=1) > least + 1e-9 * signals[gained].scale
        allowed &= objectives[gained].promotes
        for name, objective in objectives.items():
            if (floor := floor_of(objectives, name, gained)) is not None:
                expected = (self._held(name) + changes[name]).mean(axis=1)
                allowed &= expected >= objective.sign * floor - 1e-9
            losses = self._losses(name, changes)
            budget = mean_budget(objectives, name, gained)
            if budget is not None:
                allowed &= losses.mean(axis=1) <= budget + 0.02 * signals[name].scale
            if objective.task_budget is not None:
                over = (losses > 0.8 * objective.task_budget).sum(axis=1)
                allowed &= over <= objective.tasks_over_budget
        return np.asarray(allowed)

    def _singles(self) -> list[str]:
        """For each objective, the genome of highest utility that could be promoted on it."""
        changes = {name: values - self._held(name) for name, values in self._values.items()}
        utility = (self._utility - self._in_force).mean(axis=1)
        open_to = (utility > 0) & np.array([name not in self._rejected for name in self._names])
        singles = []
        for name in self._values:
            if (allowed := open_to & self._promotable(name, changes)).any():
                singles.append(self._names[int(np.where(allowed, utility, -np.inf).argmax())])
        return list(dict.fromkeys(singles))

    def _rule(self) -> Rule | None:
        posterior, surrogate, utility = self._posterior, self._surrogate, self._utility
        attainable = float((utility.max(axis=0) - self._in_force).mean())
        rows = complementary(utility, self._router_size, 0.01 * attainable)
        leading = max(posterior.weights, key=lambda name: posterior.weights[name])
        # Drop the members that the fitted rule never picks, and fit it again.
        while len(rows) > 1 and surrogate.knots:
            members, kernel = [self._names[row] for row in rows], posterior.process(leading).kernel
            rule = fit_rule(members, utility[rows], surrogate.knots, kernel)
            used = sorted(set(self._rows(rule)), key=rows.index)
            if used == rows:
                return rule if policy_id(rule) not in self._rejected else None
            rows = used
        return None

    def _rows(self, policy: Policy) -> list[int]:
        """The row that the policy takes for each task."""
        choices = assign(policy, self._surrogate.tasks).values()
        rows = {name: self._names.index(name) for name in set(choices)}
        return [rows[name] for name in choices]
