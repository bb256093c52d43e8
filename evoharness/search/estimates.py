"""Means and paired differences over tasks, with Student intervals, from trials alone."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy.special import stdtrit

from evoharness.runs.rows import Interval
from evoharness.runs.suite import SOLVED


@dataclass(frozen=True)
class Estimate:
    mean: float
    error: float
    """The standard error."""
    dof: int
    """Degrees of freedom."""

    def reach(self, level: float) -> float:
        """From the mean to a one-sided bound that holds with that probability."""
        return self.error * float(stdtrit(self.dof, level)) if self.dof else 0.0

    @property
    def interval(self) -> Interval:
        half = self.reach(0.975)
        return Interval(mean=self.mean, low=self.mean - half, high=self.mean + half)


def estimate(samples: Iterable[tuple[str, float]]) -> Estimate:
    """The mean over tasks of (task, value) samples; each task counts once, however often it ran."""
    by_task = defaultdict(list)
    for task_id, value in samples:
        by_task[task_id].append(value)
    groups = list(by_task.values())
    means = [fmean(group) for group in groups]
    mean, dof = fmean(means), sum(map(len, groups)) - len(groups)
    if dof >= len(groups):
        squares = sum((x - m) ** 2 for group, m in zip(groups, means, strict=True) for x in group)
    else:
        # With too few repeats, the spread between tasks has to stand in for the noise.
        dof = sum(map(len, groups)) - 1
        squares = sum((x - mean) ** 2 for group in groups for x in group)
    variance = squares / max(dof, 1) * sum(1 / len(group) for group in groups)
    return Estimate(mean, math.sqrt(variance) / len(groups), dof)


@dataclass(frozen=True)
class Pair:
    """Two trials of one task, each by objective."""

    task_id: str
    challenger: Mapping[str, float]
    incumbent: Mapping[str, float]

    @property
    def scored(self) -> bool:
        return bool(self.challenger and self.incumbent)


def change(pairs: Sequence[Pair], name: str) -> Estimate:
    """The challenger's value less the incumbent's."""
    return estimate((p.task_id, p.challenger[name] - p.incumbent[name]) for p in pairs)


def cautious_change(pairs: Sequence[Pair], name: str) -> Estimate:
    """Passes that all tie do not show that the next will, so this adds half a win and a loss."""
    found = change(pairs, name)
    if name != SOLVED:
        return found
    return Estimate(found.mean, math.hypot(found.error, 1 / (len(pairs) + 1)), max(found.dof, 1))
