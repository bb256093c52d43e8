"""What the surrogate assumes before it sees a trial, and how it learns which genes matter.

A harness's value on a task is the sum of the task's own level, a part that all tasks share, and a
part that tasks share as far as their features are alike. Each of the last two is a regression
on the layout's terms, plus a radial kernel for genes that interact.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import expit

from evoharness.search.surrogate.encoding import Floats, Ints, Layout, radial

NOISE_FLOOR = 0.003
"""Of the variance within a task. It keeps a suite with no noise well conditioned."""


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

    def __getitem__(self, rows: Ints | slice) -> Points:
        return Points(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Part:
    """A covariance between genomes."""

    slopes: Floats
    """The variance of each term's coefficient."""
    rates: Floats
    """The inverse squared length scale of each coordinate."""
    height: float

    def straight(self, a: Floats, b: Floats) -> Floats:
        return (a * self.slopes) @ b.T

    def radial(self, a: Floats, b: Floats) -> Floats:
        width = len(self.rates)
        return radial(a[:, :width], b[:, :width], self.rates, self.height)

    def __call__(self, a: Floats, b: Floats) -> Floats:
        covariance = self.radial(a, b)
        covariance += self.straight(a, b)
        return covariance


@dataclass(frozen=True)
class Kernel:
    shared: Part
    by_task: Part
    feature_rates: Floats
    explained: float
    """The share of the part by task that the tasks' features account for."""
    noise: float
    alike: Floats
    """The correlation of that part between tasks."""

    def __call__(self, a: Points, b: Points) -> Floats:
        covariance = self.by_task(a.terms, b.terms)
        covariance *= self.alike[a.task][:, b.task]
        covariance += self.shared(a.terms, b.terms)
        covariance += a.task[:, None] == b.task
        return covariance


class Prior:
    """Kernels as a function of standard normal causes.

    The logarithm of each kernel parameter is a sum of causes: one for everything, one for its
    part, one for its gene, and one of its own. So a little data can say that nothing matters, or
    that one gene does, long before it can say which of that gene's options.
    """

    def __init__(self, layout: Layout, features: Floats, *, pooling: bool) -> None:
        self.features = features
        terms, width, n_features = len(layout.gene_of), layout.width, features.shape[1]
        sizes = [terms, width, 1, terms, width, 1, n_features, 1, 1]
        self._cuts = np.cumsum(sizes)[:-1]
        slots = np.split(np.arange(sum(sizes)), self._cuts)
        self._centre = np.zeros(sum(sizes))
        causes: list[Floats] = []

        def cause(strength: float, *moved: Ints) -> None:
            causes.append(np.zeros(sum(sizes)))
            causes[-1][np.concatenate(moved)] = strength

        genes = [layout.gene_of == gene for gene in np.unique(layout.gene_of)]
        for (slopes, rates, height), size in ((slots[0:3], 0.25), (slots[3:6], 0.2)):
            self._centre[height] = math.log(size * 0.18)
            cause(1.0, slopes, height)
            cause(1.0, height)
            if not pooling:
                self._centre[slopes], self._centre[rates] = -30, 10
                continue
            self._centre[slopes] = math.log(size / max(width, 4))
            self._centre[rates] = math.log(3 / max(width, 4))
            cause(0.7, rates)
            cause(1.0, slopes[layout.blends])
            for gene in genes:
                cause(1.2, slopes[gene], rates[gene[:width]])
                cause(0.8, rates[gene[:width]])
                if gene[width:].any():
                    cause(1.0, slopes[width:][gene[width:]])
            for slope in slopes[:width]:
                cause(0.45, slope[None])
        # A cell's effect on each task apart would take more trials to learn than it repays.
        self._centre[slots[3][layout.gene_of < 0]] = -30
        cause(1.0, slots[0], slots[2], slots[3], slots[5])
        feature_rates, explained, noise = slots[6:]
        self._centre[feature_rates] = math.log(1.2 / max(n_features, 1))
        self._centre[explained], self._centre[noise] = 2.0, -0.3
        cause(0.7, feature_rates)
        for rate in feature_rates:
            cause(1.5, rate[None])
        cause(1.5, explained)
        cause(0.8, noise)
        self._loadings = np.array(causes).T

    @property
    def size(self) -> int:
        return int(self._loadings.shape[1])

    def kernel(self, causes: Floats) -> Kernel:
        logs = np.minimum(self._centre + self._loadings @ causes, 10)
        p = np.split(np.exp(logs), self._cuts)
        explained = float(p[7][0] / (1 + p[7][0]))
        alike = explained * radial(self.features, self.features, p[6])
        np.fill_diagonal(alike, 1.0)
        shared, by_task = Part(p[0], p[1], p[2][0]), Part(p[3], p[4], p[5][0])
        return Kernel(shared, by_task, p[6], explained, p[8][0] + NOISE_FLOOR, alike)

    def learn(self, blocks: Sequence[Points], start: Floats) -> tuple[Floats, float]:
        """The likeliest causes, and the chance that genes matter at all."""
        best = minimize(
            self.cost,
            start,
            args=(blocks,),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-4.0, 4.0)] * self.size,
            # Each relearning goes on from the last, so none needs to converge fully.
            options={"maxfun": 12, "ftol": 2e-4},
        )
        # The best fit flatters a model that has freedom to fit, by about this much on pure noise.
        return best.x, float(expit(sum(map(_misfit_of_chance, blocks)) - best.fun - 1))

    def cost(self, causes: Floats, blocks: Sequence[Points]) -> tuple[float, Floats]:
        """The negative log posterior and its gradient, taking the blocks as independent."""
        kernel = self.kernel(causes)
        misfits, slopes = zip(*(self._misfit(kernel, block) for block in blocks), strict=True)
        return float(sum(misfits) + causes @ causes / 2), np.sum(
            slopes, 0
        ) @ self._loadings + causes

    def _misfit(self, kernel: Kernel, points: Points) -> tuple[float, Floats]:
        """The negative log likelihood, and its gradient in the logarithms of the parameters."""
        x, task = points.terms, points.task
        alike = kernel.alike[task][:, task]
        bumps = kernel.shared.radial(x, x), kernel.by_task.radial(x, x)
        by_task = bumps[1] + kernel.by_task.straight(x, x)
        covariance = by_task * alike
        covariance += bumps[0]
        covariance += kernel.shared.straight(x, x)
        covariance += task[:, None] == task
        covariance[np.diag_indices(len(x))] += kernel.noise / points.count
        root = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)[0]
        weights = lapack.dpotrs(root, points.mean, lower=True)[0]
        repeats, scatter = points.count.sum() - len(x), points.scatter.sum() / kernel.noise
        misfit = weights @ points.mean + scatter + repeats * math.log(kernel.noise)
        misfit += 2 * np.log(root.diagonal()).sum() + np.log(points.count).sum()

        half = lapack.dpotri(root, lower=True, overwrite_c=True)[0]
        pull = half + half.T
        pull[np.diag_indices(len(x))] /= 2
        pull -= np.outer(weights, weights)
        gradient = []
        parts = zip((kernel.shared, kernel.by_task), bumps, (pull, pull * alike), strict=True)
        for part, bump, part_pull in parts:
            bump *= part_pull
            coordinates = x[:, : len(part.rates)]
            gradient.append(part.slopes * ((part_pull @ x) * x).sum(axis=0))
            gradient += [_rate_gradient(bump, coordinates, part.rates), np.array([bump.sum()])]
        member = np.eye(len(kernel.alike))[task]
        by_task *= pull
        between = (member.T @ by_task @ member) * kernel.alike
        np.fill_diagonal(between, 0.0)
        gradient.append(_rate_gradient(between, self.features, kernel.feature_rates))
        noise = (pull.diagonal() / points.count).sum() + (repeats - scatter) / kernel.noise
        gradient.append(
            np.array([between.sum() * (1 - kernel.explained), noise * (kernel.noise - NOISE_FLOOR)])
        )
        return float(misfit) / 2, np.concatenate(gradient) / 2


def _rate_gradient(pull: Floats, x: Floats, rates: Floats) -> Floats:
    return np.asarray(rates * (((pull @ x) * x).sum(axis=0) - pull.sum(axis=1) @ (x * x)))


def _misfit_of_chance(points: Points) -> float:
    """The negative log likelihood if only the task matters."""
    trials = np.bincount(points.task, points.count)
    sums = np.bincount(points.task, points.count * points.mean)
    squares = points.count @ points.mean**2 + points.scatter.sum()
    freedom = trials.sum() - np.count_nonzero(trials)
    noise = max((squares - (sums**2 / np.maximum(trials, 1)).sum()) / max(freedom, 1), NOISE_FLOOR)
    misfit = (squares - (sums**2 / (noise + trials)).sum()) / noise
    return float(misfit + trials.sum() * math.log(noise) + np.log1p(trials / noise).sum()) / 2
