"""Chooses the next search trials, one task at a time, by Thompson sampling.

Each trial takes the candidate that is best on its task in one draw from the posterior. A genome
is thus tried about as often as it might be the best, and a loser is dropped after one trial.
"""

from __future__ import annotations

from random import Random

import numpy as np

from evoharness.search.emitters import crossover, mutation, scatter
from evoharness.search.step import Candidate, Step, derive_seed
from evoharness.search.surrogate.posterior import Beliefs

DRAWS = 8
BOLDNESS = 1.3
"""Stretches each draw: only the final answer counts, not the trials on the way to it."""
RERUN_EVERY = 8
"""One trial in this many goes to an elite, so that luck fades."""
SEED_TASKS = 12
MINOR = 0.05
"""A signal with less than this share of the top weight is not worth a surrogate at every step."""


def next_task(step: Step, task_ids: list[str]) -> tuple[int, str]:
    """Count a search trial and give its task. Each round visits every task twice running."""
    count = step.recall("searched", 0)
    step.memory["searched"] = count + 1
    lap, place = divmod(count // 2, len(task_ids))
    shuffled = Random(derive_seed(step.run_seed, "lap", lap)).sample(task_ids, len(task_ids))
    return count, shuffled[place]


def explore(step: Step, task_ids: list[str], trials: int) -> None:
    """Before there is anything to model: the seed harness beside genomes from anywhere."""
    for _ in range(trials):
        count, task_id = next_task(step, task_ids)
        name = step.history.champion_id
        if count % 2 or count // 2 >= min(SEED_TASKS, len(task_ids)):
            name = step.enrol(scatter(step, name))
        step.search(name, task_id)


def leaders(beliefs: Beliefs) -> list[str]:
    """The best few tried genomes overall, then the best two for each task."""
    worth = beliefs.worth(beliefs.terms(beliefs.tried), draws=False, ignoring=MINOR)[..., 0]
    overall = np.argsort(-worth.mean(axis=1), kind="stable")[:4]
    by_task = np.argsort(-worth, axis=0, kind="stable")[:2]
    return [beliefs.tried[row] for row in (*overall, *by_task.ravel())]


def exploit(step: Step, beliefs: Beliefs, trials: int) -> None:
    rng, history = step.rng, step.history
    best = leaders(beliefs)
    elites = history.elite_ids or best
    proposed = [name for name in step.recall("proposed", []) if name in beliefs.tried]
    known = list(dict.fromkeys([*elites, *best, *proposed]))
    children = [_child(step, best, elites) for _ in range(min(64 + 6 * trials, 400))]
    terms = np.vstack(
        [beliefs.terms(known), beliefs.terms_of([child.genome for child in children])]
    )
    worth = beliefs.worth(terms, ignoring=MINOR)
    worth = worth[..., :1] + BOLDNESS * (worth[..., 1:] - worth[..., :1])
    task_ids = list(beliefs.setting.task_index)
    for _ in range(trials):
        count, task_id = next_task(step, task_ids)
        draw = worth[:, beliefs.setting.task_index[task_id], count % worth.shape[2]]
        row = int(draw[: len(set(elites)) if rng.random() < 1 / RERUN_EVERY else None].argmax())
        name = known[row] if row < len(known) else step.enrol(children[row - len(known)])
        step.search(name, task_id)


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
