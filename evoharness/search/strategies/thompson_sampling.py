"""Chooses the next search trials, one task at a time, by Thompson sampling.

Each trial takes the candidate that is best on its task in one draw from the posterior. A genome
is thus tried about as often as it might be the best, and a loser is dropped after one trial.
"""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from evoharness.search.step import Candidate, Step, derive_seed
from evoharness.search.strategies.emitters import crossover, mutation, scatter
from evoharness.search.surrogate.posterior import Posterior

EXPLORATION = 1.3
"""Widens each draw: only the final answer counts, not the regret on the way."""
RERUN_EVERY = 8
"""One trial in this many goes to an elite, so that an overrated one is found out."""
SEED_GENOME_TASKS = 12
MINOR = 0.05
"""To save time, the search ignores a signal with less than this share of the top weight."""


def _task(step: Step, task_ids: list[str], number: int) -> str:
    """The task of a search trial. Each lap visits every task twice running, in a new order."""
    lap, place = divmod(number // 2, len(task_ids))
    return Random(derive_seed(step.run_seed, "lap", lap)).sample(task_ids, len(task_ids))[place]


def explore(step: Step, posterior: Posterior, numbers: range, *, seed_only: bool) -> None:
    """Before there is anything to model: the seed genome beside inherited or random ones."""
    task_ids, inherited = list(posterior.surrogate.task_index), posterior.surrogate.inherited
    for number in numbers:
        name = step.history.champion_id
        if not seed_only and (number % 2 or number // 2 >= min(SEED_GENOME_TASKS, len(task_ids))):
            name = step.rng.choice(inherited[:4]) if inherited else step.enrol(scatter(step, name))
        step.search(name, _task(step, task_ids, number))


def leaders(posterior: Posterior, names: Sequence[str]) -> list[str]:
    """The best few of these genomes overall, then the best two for each task."""
    utility = posterior.utility(posterior.surrogate.terms(names), ignoring=MINOR)[..., 0]
    overall = np.argsort(-utility.mean(axis=1), kind="stable")[:4]
    by_task = np.argsort(-utility, axis=0, kind="stable")[:2]
    return [names[row] for row in (*overall, *by_task.ravel())]


def sample(step: Step, posterior: Posterior, proposed: Sequence[str], numbers: range) -> None:
    """Order the search trials with these numbers, from known genomes and new children."""
    best, surrogate = leaders(posterior, posterior.known), posterior.surrogate
    elites = step.history.elite_ids or best
    known = list(dict.fromkeys([*elites, *best, *(n for n in proposed if n in posterior.tried)]))
    children = [_child(step, best, elites) for _ in range(min(64 + 6 * len(numbers), 400))]
    terms = np.vstack([surrogate.terms(known), surrogate.encode([c.genome for c in children])])
    utility = posterior.utility(terms, draws=True, ignoring=MINOR)
    draws = utility[..., :1] + EXPLORATION * (utility[..., 1:] - utility[..., :1])
    for number in numbers:
        task_id = _task(step, list(surrogate.task_index), number)
        if _incumbent_is_due(number):
            step.search(step.history.routed_id(task_id), task_id)
            continue
        draw = draws[:, surrogate.task_index[task_id], number % draws.shape[2]]
        if step.rng.random() < 1 / RERUN_EVERY:
            draw = draw[: len(set(elites))]
        row = int(draw.argmax())
        name = known[row] if row < len(known) else step.enrol(children[row - len(known)])
        step.search(name, task_id)


def _incumbent_is_due(number: int) -> bool:
    """A gain is only as well known as the policy in force is, which no draw would choose."""
    return math.isqrt(2 * number + 2) > math.isqrt(2 * number)


def _child(step: Step, best: list[str], elites: list[str]) -> Candidate:
    rng = step.rng
    parent, roll = rng.choice(best), rng.random()
    if roll < 0.1:
        return scatter(step, parent)
    if roll < 0.25 and (other := rng.choice(rng.choice((best, elites)))) != parent:
        return crossover(step, parent, other)
    if roll < 0.5:
        return mutation(step, rng.choice(elites), "the parent is an elite of its cell")
    return mutation(step, parent, "the parent is among the best on some task")
