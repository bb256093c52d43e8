"""Means with intervals from trials alone, with no model in between."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from scipy.special import stdtrit

from evoharness.runs.history import Trial
from evoharness.runs.rows import Interval


@dataclass(frozen=True)
class Estimate:
    mean: float
    error: float
    """The standard error."""
    freedom: int

    @property
    def interval(self) -> Interval:
        half = self.error * float(stdtrit(self.freedom, 0.975)) if self.freedom else 0.0
        return Interval(mean=self.mean, low=self.mean - half, high=self.mean + half)


def estimate(samples: Iterable[tuple[str, float]]) -> Estimate:
    """The mean over tasks of (task, value) samples; each task counts once, however often it ran."""
    by_task = defaultdict(list)
    for task_id, value in samples:
        by_task[task_id].append(value)
    groups = list(by_task.values())
    means = [fmean(group) for group in groups]
    mean, freedom = fmean(means), sum(map(len, groups)) - len(groups)
    if freedom >= len(groups):
        squares = sum((x - m) ** 2 for group, m in zip(groups, means, strict=True) for x in group)
    else:
        # With too few repeats, the spread between tasks has to stand in for the noise.
        freedom = sum(map(len, groups)) - 1
        squares = sum((x - mean) ** 2 for group in groups for x in group)
    variance = squares / max(freedom, 1) * sum(1 / len(group) for group in groups)
    return Estimate(mean, math.sqrt(variance) / len(groups), freedom)


def intervals(trials: Iterable[Trial]) -> dict[str, Interval]:
    """By objective; empty if no trial is scored."""
    scored = [trial for trial in trials if trial.values]
    return {
        name: estimate((trial.order.task_id, trial.values[name]) for trial in scored).interval
        for name in (scored[0].values if scored else ())
    }
