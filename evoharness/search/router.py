"""Picks one of a few harnesses for a task from its features alone, so new tasks work too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evoharness.runs.history import History
from evoharness.runs.rows import TaskEntry
from evoharness.search.genome.space import genome_id
from evoharness.search.surrogate.encoding import Floats, Knots, place, rbf
from evoharness.search.surrogate.kernel import Kernel


@dataclass(frozen=True)
class Rule:
    """A kernel regression of each member's utility on the features. Journalled as it is."""

    members: list[str]
    knots: Knots
    rates: list[float]
    places: list[list[float]]
    """The scaled features of the tasks that it was fitted to."""
    levels: list[float]
    """Each member's utility on a task that is like none of them."""
    weights: list[list[float]]

    def choose(self, features: Mapping[str, float]) -> str:
        here = np.array([place(self.knots, features)])
        near = rbf(here, np.array(self.places), np.array(self.rates))[0]
        return self.members[int(np.argmax(self.levels + near @ np.array(self.weights)))]


Policy = str | Rule
"""One genome's id, or a rule that routes among several."""


def in_force(history: History) -> Policy:
    """The run's confirmed answer so far."""
    rule = history.router["rule"] if history.router else None
    return Rule(**rule) if rule else history.champion_id


def members_of(policy: Policy) -> list[str]:
    return policy.members if isinstance(policy, Rule) else [policy]


def choose(policy: Policy, features: Mapping[str, float]) -> str:
    return policy.choose(features) if isinstance(policy, Rule) else policy


def fit_rule(members: list[str], utility: Floats, knots: Knots, kernel: Kernel) -> Rule:
    """`utility` is by member and task. The kernel says how much each feature matters."""
    levels = utility.mean(axis=1)
    weights = kernel.explained * np.linalg.solve(kernel.task_correlation, utility.T - levels)
    rates, places = kernel.feature_rates.tolist(), kernel.features.tolist()
    return Rule(members, knots, rates, places, levels.tolist(), weights.tolist())


def complementary(utility: Floats, size: int, least_gain: float) -> list[int]:
    """Up to `size` rows that together cover the tasks best, each adding at least `least_gain`."""

    def best_with(rows: list[int]) -> tuple[int, float]:
        covered = np.maximum(utility, utility[rows].max(axis=0, initial=-np.inf)).mean(axis=1)
        return int(covered.argmax()), float(covered.max())

    first, value = best_with([])
    chosen = [first]
    while len(chosen) < size:
        larger = [*chosen, best_with(chosen)[0]]
        # Choose each member again: an all-rounder may be redundant once specialists join.
        for _ in range(2 * len(larger)):
            replacement, larger_value = best_with(larger[1:])
            larger = [*larger[1:], replacement]
        if larger_value - value <= least_gain:
            break
        chosen, value = larger, larger_value
    return list(dict.fromkeys(chosen))


def assign(policy: Policy, tasks: Sequence[TaskEntry]) -> dict[str, str]:
    """The genome that a policy gives each task."""
    return {task["id"]: choose(policy, task["features"]) for task in tasks}


def policy_id(policy: Policy) -> str:
    return policy if isinstance(policy, str) else "router-" + genome_id(vars(policy))
