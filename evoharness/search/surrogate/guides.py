"""What is expected of a genome before any trial, and how far the trials bear that out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evoharness.search.surrogate.encoding import Floats
from evoharness.search.surrogate.kernel import Points


@dataclass(frozen=True)
class Guide:
    predict: Callable[[Floats], Floats]
    """From terms, by genome and task."""
    weight: float
    sd: float
    """The mean and standard deviation of its weight, before any trial."""


class Guidance:
    """The surrogate's mean function: a Bayesian regression of one signal on some guides."""

    def __init__(self, guides: Sequence[Guide], points: Points, level: float) -> None:
        self._guides = guides
        rows, x = np.arange(len(points)), np.zeros((len(guides), len(points)))
        for row, guide in zip(x, guides, strict=True):
            row[:] = guide.predict(points.terms)[rows, points.task]
        self._centres = x @ points.count / points.count.sum()
        x -= self._centres[:, None]
        # A task's level explains what its trials share, as far as levels vary.
        trials = np.bincount(points.task, points.count) + 1 / level
        shared = [np.bincount(points.task, points.count * row) / trials for row in x]
        weighted = (x - np.reshape(shared, (len(x), len(trials)))[:, points.task]) * points.count
        before, precision = np.array([(g.weight, g.sd**-2) for g in guides]).reshape(-1, 2).T
        self._covariance = np.linalg.inv(weighted @ x.T + np.diag(precision))
        self.weights = self._covariance @ (weighted @ points.mean + precision * before)
        self.at_points: Floats = self.weights @ x
        occam = -np.linalg.slogdet(self._covariance * precision)[1]
        self.misfit = float(precision @ (self.weights - before) ** 2 + occam) / 2
        """What the weights add to a negative log posterior."""

    def add_to(self, values: Floats, terms: Floats, seed: int) -> Floats:
        """`values` are by genome, task and draw. Each draw but the first draws the weights too."""
        draws = np.random.default_rng(seed).standard_normal((values.shape[2], len(self.weights)))
        draws[0] = 0
        drawn = self.weights[:, None] + np.linalg.cholesky(self._covariance) @ draws.T
        for guide, weights, centre in zip(self._guides, drawn, self._centres, strict=True):
            values += (guide.predict(terms)[..., None] - centre) * weights
        return values
