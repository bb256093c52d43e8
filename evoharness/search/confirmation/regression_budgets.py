"""Regression budgets: whether paired trials rule out the losses that a promotion may not accept.

No number of trials rules out every loss, and one of a tenth of a trial's noise would take 1,700
pairs. So a mean budget is at least the objective's `noise_budget`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist, fmean, stdev

from evoharness.search.estimates import Pair, cautious_change, change, estimate
from evoharness.search.genome.space import Objective

EARLY_LEVEL, LAST_LEVEL = 0.99, 0.96
"""The confidence with which a loss is ruled out or shown: before the last look, and at it."""
TASK_FALSE_ALARM = 0.01
"""The chance, at one look, that some task of an unchanged copy is held to be over its budget."""
CLEARING_PAIRS = 10
"""A suspect task is cleared if this many rechecks, taken alone, are within its budget."""


@dataclass(frozen=True)
class Audit:
    broken: str | None = None
    """The budget that is broken, as the end of a sentence."""
    doubt: str | None = None
    """What more pairs on all tasks would settle."""
    suspects: Mapping[str, float] = field(default_factory=dict)
    """Tasks that need more pairs of their own, each with its loss in standard errors."""
    worst: Mapping[str, float] = field(default_factory=dict)
    """By objective with a mean budget, the largest loss that is not ruled out."""


def mean_budget(objectives: Mapping[str, Objective], name: str, gained: str) -> float | None:
    """The mean loss in `name` that a gain in `gained` may cost; None for any."""
    if name == gained:
        return None
    objective = objectives[name]
    return objective.budget if outranks(objectives, name, gained) else objective.trade_budget


def allowed_loss(objective: Objective, budget: float, pair_sd: float) -> float:
    return max(budget, objective.noise_budget * pair_sd / math.sqrt(2))


def floor_of(objectives: Mapping[str, Objective], name: str, gained: str) -> float | None:
    """The mean in `name` that a challenger must reach for its gain in `gained` to count."""
    return objectives[name].floor if outranks(objectives, name, gained) else None


def audit(
    objectives: Mapping[str, Objective],
    gained: str,
    pairs: Sequence[Pair],
    rechecks: Sequence[Pair],
    *,
    last_look: bool,
) -> Audit:
    doubt = None
    suspects: dict[str, float] = {}
    worst: dict[str, float] = {}
    for name, objective in objectives.items():
        if (floor := floor_of(objectives, name, gained)) is not None:
            mean = estimate((pair.task_id, pair.challenger[name]) for pair in pairs).mean
            if objective.sign * (floor - mean) > 1e-12:
                short = f"its {name} is {mean:.3g}, and a gain in {gained} needs {floor:g}"
                if last_look:
                    return Audit(short)
                doubt = short
        budget = mean_budget(objectives, name, gained)
        if budget is not None:
            level = LAST_LEVEL if last_look else EARLY_LEVEL
            loss, reach, allowed = _mean_loss(objective, name, budget, pairs, level)
            if loss - reach > allowed + 1e-12:
                return Audit(f"it loses {loss:.3g} in {name}, and {allowed:.3g} is allowed")
            worst[name] = loss + reach
            if worst[name] > allowed + 1e-12:
                doubt = (
                    f"a loss of {worst[name]:.3g} in {name} is not ruled out, "
                    f"and {allowed:.3g} is allowed"
                )
        if objective.task_budget is not None:
            over = _tasks_over(objective, name, [*pairs, *rechecks])
            critical = NormalDist().inv_cdf(1 - TASK_FALSE_ALARM / len({p.task_id for p in pairs}))
            sure = [task_id for task_id, z in over.items() if z >= critical]
            if len(sure) > objective.tasks_over_budget:
                lost = f"more than {objective.task_budget:g} in {name} on {', '.join(sure)}"
                return Audit(f"it loses {lost}")
            if len(over) > objective.tasks_over_budget:
                cleared = _cleared(objective, name, rechecks)
                suspects |= {task_id: z for task_id, z in over.items() if task_id not in cleared}
    return Audit(None, doubt, suspects, worst)


def _mean_loss(
    objective: Objective, name: str, budget: float, pairs: Sequence[Pair], level: float
) -> tuple[float, float, float]:
    """The loss, how much more it may be at that level of confidence, and the loss allowed."""
    found, reach = change(pairs, name), cautious_change(pairs, name).reach(level)
    loss, pair_sd = -objective.sign * found.mean, found.error * math.sqrt(len(pairs))
    if loss > 0:
        # The challenger's own damage must not widen its budget.
        held = estimate((pair.task_id, pair.incumbent[name]) for pair in pairs)
        pair_sd = min(pair_sd, 2 * held.error * math.sqrt(len(pairs)))
    hidden_by_ties = reach - found.reach(level) if objective.noise_budget else 0.0
    return loss, reach, allowed_loss(objective, budget, pair_sd) + hidden_by_ties


def outranks(objectives: Mapping[str, Objective], name: str, other: str) -> bool:
    return list(objectives).index(name) < list(objectives).index(other)


def _cleared(objective: Objective, name: str, rechecks: Sequence[Pair]) -> set[str]:
    """Judged on rechecks alone: the pairs that made a task a suspect are biased against it."""
    counts = Counter(pair.task_id for pair in rechecks)
    enough = {task_id for task_id, count in counts.items() if count >= CLEARING_PAIRS}
    return enough - _tasks_over(objective, name, rechecks).keys()


def _tasks_over(objective: Objective, name: str, pairs: Sequence[Pair]) -> dict[str, float]:
    """Tasks that seem over budget, with each loss as a z-score under permutation."""
    by_task = defaultdict(list)
    for pair in pairs:
        by_task[pair.task_id].append((pair.incumbent[name], pair.challenger[name]))
    over = {}
    for task_id, values in by_task.items():
        loss = objective.sign * fmean(old - new for old, new in values)
        if loss > (objective.task_budget or 0.0) + 1e-9:
            noise = stdev(value for both in values for value in both)
            over[task_id] = loss / (noise * math.sqrt(2 / len(values)))
    return over
