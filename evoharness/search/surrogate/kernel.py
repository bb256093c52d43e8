"""The Gaussian process's covariance between (genome, task) points.

A value is the sum of the task's level, a genome effect that all tasks share, and a genome effect by
task, which is correlated between tasks with similar features.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoharness.search.surrogate.encoding import Floats, Ints, rbf


@dataclass(frozen=True)
class Points:
    """Trials, merged by genome and task. Values have mean 0 and variance 1 within a task."""

    terms: Floats
    task: Ints
    count: Floats
    mean: Floats
    scatter: Floats
    """The sum of squares about `mean`."""

    def __len__(self) -> int:
        return len(self.task)

    def __getitem__(self, rows: Ints | slice) -> "Points":
        return Points(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class GenomeKernel:
    """A linear kernel on all terms, plus an RBF on the coordinates for genes that interact."""

    slopes: Floats
    """The variance of each term's coefficient."""
    rates: Floats
    """The inverse squared length scale of each coordinate."""
    amplitude: float

    def linear(self, a: Floats, b: Floats) -> Floats:
        return (a * self.slopes) @ b.T

    def rbf(self, a: Floats, b: Floats) -> Floats:
        width = len(self.rates)
        return rbf(a[:, :width], b[:, :width], self.rates, self.amplitude)

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return self.rbf(a, b) + self.linear(a, b)


@dataclass(frozen=True)
class Kernel:
    shared: GenomeKernel
    by_task: GenomeKernel
    features: Floats
    feature_rates: Floats
    explained: float
    """The share of the effect by task that the tasks' scaled `features` account for."""
    noise: float
    level: float = 1.0
    """The variance of the tasks' levels."""

    @cached_property
    def task_correlation(self) -> Floats:
        correlation = self.explained * rbf(self.features, self.features, self.feature_rates)
        np.fill_diagonal(correlation, 1.0)
        return correlation

    def __call__(self, a: Points, b: Points) -> Floats:
        covariance = self.by_task(a.terms, b.terms)
        covariance *= self.task_correlation[a.task][:, b.task]
        covariance += self.shared(a.terms, b.terms)
        covariance += self.level * (a.task[:, None] == b.task)
        return covariance
