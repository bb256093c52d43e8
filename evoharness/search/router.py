"""Picks one of a few harnesses for a task from its features alone, so new tasks work too."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evoharness.runs.rows import RouterRow, TaskEntry
from evoharness.search.genome.space import genome_id
from evoharness.search.surrogate.encoding import Floats, radial
from evoharness.search.surrogate.kernel import Kernel

Knots = dict[str, tuple[list[float], list[float]]]
"""For each feature, the values that were seen and where each lies on a common scale."""


def find_knots(tasks: Sequence[TaskEntry]) -> Knots:
    """Half by value, which keeps clusters apart, and half by rank, which tames long tails."""
    knots = {}
    for name in sorted({name for task in tasks for name in task["features"]}):
        seen = [task["features"][name] for task in tasks if name in task["features"]]
        values, counts = np.unique(seen, return_counts=True)
        if len(values) > 1:
            ranks = np.cumsum(counts) - counts / 2
            places = _standard(_standard(values, counts) + _standard(ranks, counts), counts)
            knots[name] = values.tolist(), places.tolist()
    return knots


def place(knots: Knots, features: Mapping[str, float]) -> list[float]:
    """A feature that the task lacks counts as average; one out of range, as the nearest seen."""
    values = ((features.get(name, math.nan), knot) for name, knot in knots.items())
    return [0.0 if math.isnan(value) else float(np.interp(value, *knot)) for value, knot in values]


@dataclass(frozen=True)
class Rule:
    """A kernel regression of each member's worth on the features. Plain JSON values throughout."""

    members: list[str]
    knots: Knots
    rates: list[float]
    places: list[list[float]]
    """Of the tasks that it learnt from."""
    levels: list[float]
    """Each member's worth on a task that is like none of them."""
    weights: list[list[float]]

    @property
    def id(self) -> str:
        return "router-" + genome_id(vars(self))

    def choose(self, features: Mapping[str, float]) -> str:
        here = np.array([place(self.knots, features)])
        near = radial(here, np.array(self.places), np.array(self.rates))[0]
        return self.members[int(np.argmax(self.levels + near @ np.array(self.weights)))]


def fit_rule(
    members: list[str], worth: Floats, knots: Knots, places: Floats, kernel: Kernel
) -> Rule:
    """`worth` is by member and task. Features count as far as the surrogate found that they do."""
    levels = worth.mean(axis=1)
    weights = kernel.explained * np.linalg.solve(kernel.alike, worth.T - levels)
    rates = kernel.feature_rates.tolist()
    return Rule(members, knots, rates, places.tolist(), levels.tolist(), weights.tolist())


def complementary(worth: Floats, size: int, least_gain: float) -> list[int]:
    """Up to `size` rows that together cover the tasks best, each adding at least `least_gain`."""

    def best_with(rows: list[int]) -> tuple[int, float]:
        covered = np.maximum(worth, worth[rows].max(axis=0, initial=-np.inf)).mean(axis=1)
        return int(covered.argmax()), float(covered.max())

    first, value = best_with([])
    chosen = [first]
    while len(chosen) < size:
        larger = [*chosen, best_with(chosen)[0]]
        # An all-rounder is the best first choice, and often a poor one once specialists join.
        for _ in range(2 * len(larger)):
            replacement, larger_value = best_with(larger[1:])
            larger = [*larger[1:], replacement]
        if larger_value - value <= least_gain:
            break
        chosen, value = larger, larger_value
    return list(dict.fromkeys(chosen))


def router_row(trial: int, tasks: Sequence[TaskEntry], policy: Rule | str) -> RouterRow:
    """`policy` is a rule, or the id of the champion to fall back to."""
    if isinstance(policy, str):
        choices = {task["id"]: policy for task in tasks}
        return RouterRow(kind="router", trial=trial, members=[policy], choices=choices, rule=None)
    choices = {task["id"]: policy.choose(task["features"]) for task in tasks}
    return RouterRow(
        kind="router", trial=trial, members=policy.members, choices=choices, rule=vars(policy)
    )


def _standard(values: Floats, counts: np.ndarray) -> Floats:
    centred = values - np.average(values, weights=counts)
    return np.asarray(centred / math.sqrt(np.average(centred**2, weights=counts)))
