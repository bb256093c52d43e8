from random import Random

import numpy as np
import pytest

from evoharness.search.surrogate import gaussian_process
from evoharness.search.surrogate.encoding import Encoder
from evoharness.search.surrogate.hyperprior import Hyperprior, chance_that_genes_matter
from evoharness.search.surrogate.kernel import Points
from evoharness.search.surrogate.posterior import posterior_sd
from tests.search.runs import SPACE

ENCODER = Encoder(SPACE, SPACE.mutable, grid=True)
PRIOR = Hyperprior(ENCODER, np.random.default_rng(0).normal(size=(4, 2)), pooling=True)


def points(count, effect):
    rng, noise = Random(1), np.random.default_rng(1)
    genomes = [SPACE.redrawn(SPACE.seed_genome, rng) for _ in range(count)]
    mean = effect * np.array([len(g["tools"]) - 0.5 for g in genomes]) + noise.normal(size=count)
    return Points(ENCODER(genomes), np.arange(count) % 4, np.ones(count), mean, np.zeros(count))


def test_the_gradient_agrees_with_finite_differences():
    base, rng = points(40, 1.0), np.random.default_rng(2)
    data = Points(base.terms, base.task, np.full(40, 2.0), base.mean, rng.uniform(size=40))
    latents, direction = rng.normal(size=(2, PRIOR.size)) / 2
    above, below = (
        PRIOR.neg_log_posterior(latents + h * direction, [data])[0] for h in (1e-5, -1e-5)
    )
    slope = PRIOR.neg_log_posterior(latents, [data])[1] @ direction
    assert slope == pytest.approx((above - below) / 2e-5, rel=1e-5)


def test_it_tells_a_gene_that_matters_from_noise():
    def chance(effect):
        blocks = [points(200, effect)]
        return chance_that_genes_matter(blocks, PRIOR.fit(blocks, np.zeros(PRIOR.size))[1], 1.0)

    assert chance(1.0) > 0.99
    assert chance(0.0) < 0.5


def test_the_draws_have_the_mean_and_spread_of_the_exact_posterior():
    kernel, data = PRIOR.kernel(np.zeros(PRIOR.size)), points(70, 1.0)
    known, asked = data[:60], data[60:]
    gain = np.linalg.solve(kernel(known, known) + kernel.noise * np.eye(60), kernel(known, asked))
    variance = np.diag(kernel(asked, asked) - kernel(asked, known) @ gain)
    model = gaussian_process.GaussianProcess(kernel, known, 1000, np.random.default_rng(0))
    drawn = model.predict(asked.terms)[np.arange(10), asked.task]
    assert drawn[:, 0] == pytest.approx(known.mean @ gain)
    assert posterior_sd(drawn) == pytest.approx(np.sqrt(variance), rel=0.15)


def test_the_sparse_posterior_is_close_to_the_exact_one(monkeypatch):
    kernel, data = PRIOR.kernel(np.zeros(PRIOR.size)), points(400, 1.0)

    def means():
        model = gaussian_process.GaussianProcess(kernel, data, 1, np.random.default_rng(0))
        return model.predict(data.terms, draws=False)

    exact = means()
    monkeypatch.setattr(gaussian_process, "INDUCING", 250)
    assert 0 < np.abs(means() - exact).mean() < 0.15 * exact.std()
