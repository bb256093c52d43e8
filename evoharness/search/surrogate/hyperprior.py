"""Fits the kernel's hyperparameters, and so learns which genes matter."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import expit

from evoharness.search.surrogate.encoding import Encoder, Floats, Ints
from evoharness.search.surrogate.kernel import GenomeKernel, Kernel, Points

BY_TASK = 3.0, 0.3
"""Scale the prior of effects by task: of genes that select an approach, and of the others."""
NOISE_FLOOR = 0.003
"""A share of the variance within a task. It keeps a suite with no noise well conditioned."""


class Hyperprior:
    """Log-normal prior over the GP's hyperparameters.

    The logarithm of each is a sum of standard normal latents: a global one, one for its genome
    kernel, one for its gene, and its own. So a few trials can show that nothing matters, or that a
    gene does, long before they show which of its options.
    """

    def __init__(self, encoder: Encoder, features: Floats, *, pooling: bool) -> None:
        self._features = features
        terms, width, n_features = len(encoder.gene_of), encoder.width, features.shape[1]
        sizes = [terms, width, 1, terms, width, 1, n_features, 1, 1]
        self._cuts = np.cumsum(sizes)[:-1]
        slots = np.split(np.arange(sum(sizes)), self._cuts)
        self._mean = np.zeros(sum(sizes))
        latents: list[Floats] = []

        def latent(loading: float, *moved: Ints) -> None:
            latents.append(np.zeros(sum(sizes)))
            latents[-1][np.concatenate(moved)] = loading

        genes = [encoder.gene_of == gene for gene in np.unique(encoder.gene_of)]
        for (slopes, rates, amplitude), size in ((slots[0:3], 0.25), (slots[3:6], 0.2)):
            self._mean[amplitude] = math.log(size * 0.18)
            latent(1.0, slopes, amplitude)
            latent(1.0, amplitude)
            if not pooling:
                self._mean[slopes], self._mean[rates] = -30, 10
                continue
            self._mean[slopes] = math.log(size / max(width, 4))
            self._mean[rates] = math.log(3 / max(width, 4))
            latent(0.7, rates)
            latent(1.0, slopes[encoder.blends])
            for gene in genes:
                latent(1.2, slopes[gene], rates[gene[:width]])
                latent(0.8, rates[gene[:width]])
                if gene[width:].any():
                    latent(1.0, slopes[width:][gene[width:]])
            for slope in slopes[:width]:
                latent(0.45, slope[None])
        if pooling and encoder.selects.any():
            # Tasks differ more in which approach they want than in what else helps.
            factors = np.log(np.where(encoder.selects, BY_TASK[0], BY_TASK[1]))
            self._mean[slots[3]] += factors
            self._mean[slots[4]] += factors[:width] / 2
        # A cell's effect on each task apart would take more trials to learn than it repays.
        self._mean[slots[3][encoder.gene_of < 0]] = -30
        latent(1.0, slots[0], slots[2], slots[3], slots[5])
        feature_rates, explained, noise = slots[6:]
        self._mean[feature_rates] = math.log(1.2 / max(n_features, 1))
        self._mean[explained], self._mean[noise] = 2.0, -0.3
        latent(0.7, feature_rates)
        for rate in feature_rates:
            latent(1.5, rate[None])
        latent(1.5, explained)
        latent(0.8, noise)
        self._loadings = np.array(latents).T
        self.size = len(latents)

    def kernel(self, latents: Floats, level: float = 1.0) -> Kernel:
        logs = np.minimum(self._mean + self._loadings @ latents, 10)
        *parts, task_rates, (odds,), (noise,) = np.split(np.exp(logs), self._cuts)
        shared, by_task = (GenomeKernel(s, r, a[0]) for s, r, a in (parts[:3], parts[3:]))
        explained = float(odds / (1 + odds))
        noise += NOISE_FLOOR
        return Kernel(shared, by_task, self._features, task_rates, explained, noise, level)

    def fit(
        self, blocks: Sequence[Points], start: Floats, level: float = 1.0
    ) -> tuple[Floats, float]:
        """The MAP latents, and their negative log posterior."""
        best = minimize(
            self.neg_log_posterior,
            start,
            args=(blocks, level),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-4.0, 4.0)] * self.size,
            # Each fit starts from the last, so none needs to converge fully.
            options={"maxfun": 12, "ftol": 2e-4},
        )
        return best.x, float(best.fun)

    def neg_log_posterior(
        self, latents: Floats, blocks: Sequence[Points], level: float = 1.0
    ) -> tuple[float, Floats]:
        """With its gradient, taking the blocks as independent."""
        kernel = self.kernel(latents, level)
        values, gradients = zip(*(_neg_log_likelihood(kernel, b) for b in blocks), strict=True)
        gradient = np.sum(gradients, 0) @ self._loadings + latents
        return float(sum(values) + latents @ latents / 2), gradient


def _neg_log_likelihood(kernel: Kernel, points: Points) -> tuple[float, Floats]:
    """With its gradient in the logarithms of the hyperparameters."""
    x, task = points.terms, points.task
    correlation = kernel.task_correlation[task][:, task]
    rbfs = kernel.shared.rbf(x, x), kernel.by_task.rbf(x, x)
    by_task = rbfs[1] + kernel.by_task.linear(x, x)
    covariance = by_task * correlation
    covariance += rbfs[0]
    covariance += kernel.shared.linear(x, x)
    covariance += kernel.level * (task[:, None] == task)
    covariance[np.diag_indices(len(x))] += kernel.noise / points.count
    root = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)[0]
    weights = lapack.dpotrs(root, points.mean, lower=True)[0]
    repeats, scatter = points.count.sum() - len(x), points.scatter.sum() / kernel.noise
    deviance = weights @ points.mean + scatter + repeats * math.log(kernel.noise)
    deviance += 2 * np.log(root.diagonal()).sum() + np.log(points.count).sum()

    # Each partial derivative is sum(sensitivity * dK) / 2, where sensitivity = K^-1 - w w^T.
    half = lapack.dpotri(root, lower=True, overwrite_c=True)[0]
    sensitivity = half + half.T
    sensitivity[np.diag_indices(len(x))] /= 2
    sensitivity -= np.outer(weights, weights)
    gradient = []
    outers = sensitivity, sensitivity * correlation
    for part, curved, outer in zip((kernel.shared, kernel.by_task), rbfs, outers, strict=True):
        curved *= outer
        gradient.append(part.slopes * ((outer @ x) * x).sum(axis=0))
        gradient.append(_rate_gradient(curved, x[:, : len(part.rates)], part.rates))
        gradient.append(np.array([curved.sum()]))
    member = np.eye(len(kernel.task_correlation))[task]
    by_task *= sensitivity
    between = (member.T @ by_task @ member) * kernel.task_correlation
    np.fill_diagonal(between, 0.0)
    gradient.append(_rate_gradient(between, kernel.features, kernel.feature_rates))
    noise = (sensitivity.diagonal() / points.count).sum() + (repeats - scatter) / kernel.noise
    explained = between.sum() * (1 - kernel.explained)
    gradient.append(np.array([explained, noise * (kernel.noise - NOISE_FLOOR)]))
    return float(deviance) / 2, np.concatenate(gradient) / 2


def _rate_gradient(weights: Floats, x: Floats, rates: Floats) -> Floats:
    return np.asarray(rates * (((weights @ x) * x).sum(axis=0) - weights.sum(axis=1) @ (x * x)))


def chance_that_genes_matter(blocks: Sequence[Points], misfit: float, level: float) -> float:
    """From the negative log posterior of a fit to those points."""
    null = sum(_null_neg_log_likelihood(points, level) for points in blocks)
    # Even on pure noise, fitting gains about 1 over the null model.
    return float(expit(null - misfit - 1))


def _null_neg_log_likelihood(points: Points, level: float) -> float:
    """Under the null model, in which only the task matters."""
    trials = np.bincount(points.task, points.count)
    sums = np.bincount(points.task, points.count * points.mean)
    squares = points.count @ points.mean**2 + points.scatter.sum()
    dof = trials.sum() - np.count_nonzero(trials)
    noise = max((squares - (sums**2 / np.maximum(trials, 1)).sum()) / max(dof, 1), NOISE_FLOOR)
    deviance = (squares - (sums**2 / (noise / level + trials)).sum()) / noise
    return (
        float(deviance + trials.sum() * math.log(noise) + np.log1p(level * trials / noise).sum())
        / 2
    )
