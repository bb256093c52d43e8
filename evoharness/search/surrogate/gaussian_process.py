"""A Gaussian process over genomes and tasks, for one signal, with draws from its posterior."""

import math

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from evoharness.search.surrogate.encoding import Floats
from evoharness.search.surrogate.kernel import GenomeKernel, Kernel, Points

INDUCING = 512
"""The most inducing points. Up to this many points, the posterior is exact."""
FOURIER = 64
"""The number of random Fourier features."""
CHUNK = 256
"""Rows at a time, so that the matrices stay in the processor's cache."""


class GaussianProcess:
    """Each draw is a function from the prior, corrected by the data (Matheron's rule).

    So a draw can be evaluated on any genome later, for the cost of a prediction.
    """

    def __init__(
        self, kernel: Kernel, points: Points, draws: int, rng: np.random.Generator
    ) -> None:
        self.kernel = kernel
        tasks = len(kernel.task_correlation)
        self._shared = _RandomFeatures(kernel.shared, rng)
        self._by_task = _RandomFeatures(kernel.by_task, rng)
        # Draw 0 is the function that is zero everywhere, so that its correction is the mean.
        drawn = np.arange(1 + draws) > 0
        self._levels = math.sqrt(kernel.level) * rng.standard_normal((tasks, 1 + draws)) * drawn
        self._shared_weights = rng.standard_normal((self._shared.size, 1 + draws)) * drawn
        independent = rng.standard_normal((self._by_task.size, tasks, 1 + draws)) * drawn
        self._task_weights = np.linalg.cholesky(kernel.task_correlation) @ independent

        noise = kernel.noise / points.count
        prior = self._levels[points.task] + self._shared(points.terms) @ self._shared_weights
        features = self._by_task(points.terms)
        for task in range(tasks):
            rows = points.task == task
            prior[rows] += features[rows] @ self._task_weights[:, task]
        prior += np.sqrt(noise)[:, None] * rng.standard_normal(prior.shape) * drawn
        basis, weights = _regress(kernel, points, noise, points.mean[:, None] - prior)

        # The linear terms of the correction are added to the prior's weights.
        by_task = kernel.task_correlation[basis.task][:, :, None] * weights[:, None, :]
        self._basis, self._weights, self._weights_by_task = basis.terms, weights, by_task
        width = basis.terms.shape[1]
        self._levels += kernel.level * np.eye(tasks)[basis.task].T @ weights
        self._shared_weights[:width] += self._shared.linear(basis.terms).T @ weights
        self._task_weights[:width] += np.tensordot(self._by_task.linear(basis.terms).T, by_task, 1)

    def predict(self, terms: Floats, *, draws: bool = True) -> Floats:
        """By genome, task and draw; draw 0 is the posterior mean."""
        chunks = (terms[start : start + CHUNK] for start in range(0, len(terms), CHUNK))
        return np.concatenate([self._predict(chunk, draws) for chunk in chunks])

    def _predict(self, terms: Floats, draws: bool) -> Floats:
        wanted = None if draws else 1
        shared = self.kernel.shared.rbf(terms, self._basis) @ self._weights[:, :wanted]
        shared += self._shared(terms) @ self._shared_weights[:, :wanted]
        near = self.kernel.by_task.rbf(terms, self._basis)
        values = np.tensordot(near, self._weights_by_task[..., :wanted], 1)
        values += np.tensordot(self._by_task(terms), self._task_weights[..., :wanted], 1)
        return values + shared[:, None] + self._levels[:, :wanted]


class _RandomFeatures:
    """The linear terms and random Fourier features: their inner products approximate a kernel."""

    def __init__(self, part: GenomeKernel, rng: np.random.Generator) -> None:
        self._part = part
        self._frequencies = rng.standard_normal((FOURIER, len(part.rates))) * np.sqrt(part.rates)
        self._phases = rng.uniform(0, 2 * math.pi, FOURIER)
        self.size = len(part.slopes) + FOURIER

    def __call__(self, terms: Floats) -> Floats:
        angles = terms[:, : len(self._part.rates)] @ self._frequencies.T + self._phases
        waves = math.sqrt(2 * self._part.amplitude / FOURIER) * np.cos(angles.astype(np.float32))
        return np.hstack([self.linear(terms), waves])

    def linear(self, terms: Floats) -> Floats:
        return terms * np.sqrt(self._part.slopes)


def _regress(
    kernel: Kernel, points: Points, noise: Floats, targets: Floats
) -> tuple[Points, Floats]:
    """The inducing points, and their weights for each column of targets."""
    if len(points) <= INDUCING:
        covariance = kernel(points, points)
        covariance[np.diag_indices(len(points))] += noise
        return points, _solve(covariance, targets)
    basis = points[np.linspace(0, len(points) - 1, INDUCING).astype(np.intp)]
    precision = kernel(basis, basis)
    moments = np.zeros((INDUCING, targets.shape[1]))
    for start in range(0, len(points), CHUNK):
        rows = slice(start, start + CHUNK)
        scale = noise[rows, None] ** -0.5
        cross = kernel(points[rows], basis)
        cross *= scale
        precision += cross.T @ cross
        moments += cross.T @ (targets[rows] * scale)
    precision[np.diag_indices(INDUCING)] *= 1 + 1e-9
    return basis, _solve(precision, moments)


def _solve(matrix: Floats, right: Floats) -> Floats:
    root = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(root, right, check_finite=False), np.float64)
