from random import Random

import numpy as np
import pytest

from evoharness.search.genome.space import declare
from evoharness.search.surrogate.encoding import MOST_CELLS, Encoder
from evoharness.search.surrogate.gaussian_process import GaussianProcess
from evoharness.search.surrogate.hyperprior import Hyperprior
from evoharness.search.surrogate.kernel import Points
from tests.search.runs import SPACE


def sampled(space, count, seed=0):
    rng = Random(seed)
    return [space.redrawn(space.seed_genome, rng) for _ in range(count)]


def learnt(truth, asked, *, grid=True):
    """The surrogate's means after 300 noisy trials on one task."""
    encoder, genomes = Encoder(SPACE, SPACE.mutable, grid=grid), sampled(SPACE, 300)
    rng = np.random.default_rng(0)
    values = np.array([*map(truth, genomes)]) + rng.normal(size=300)
    scale = values.std()
    standard = (values - values.mean()) / scale
    points = Points(encoder(genomes), np.zeros(300, int), np.ones(300), standard, np.zeros(300))
    prior = Hyperprior(encoder, np.zeros((1, 0)), pooling=True)
    kernel = prior.kernel(prior.fit([points], np.zeros(prior.size))[0])
    means = GaussianProcess(kernel, points, 1, rng).predict(encoder(asked), draws=False)
    return values.mean() + scale * means.ravel()


def test_blend_terms_bring_the_surrogate_nearer_a_peak_among_mixes(monkeypatch):
    wanted = {"retiming": 0.4, "pipeline_register": 0.35, "fanout_reduction": 0.25}

    def truth(genome):
        mix = genome["fix_families"]
        return 3 * np.exp(-4 * sum((mix.get(f, 0) - wanted.get(f, 0)) ** 2 for f in mix | wanted))

    def error():
        asked = sampled(SPACE, 1000, seed=1)
        return np.std(learnt(truth, asked) - [*map(truth, asked)])

    with_blends = error()
    monkeypatch.setattr("evoharness.search.surrogate.encoding.BLEND_SCALE", 0.0)
    assert with_blends < 0.95 * error()


def test_the_grid_shows_genes_that_pay_only_together():
    def truth(genome):
        return 3.0 * (SPACE.cell(genome) == (3, 1, 2))

    inside = [genome for genome in sampled(SPACE, 2000, seed=1) if truth(genome)]
    assert learnt(truth, inside).mean() > 0.5 + learnt(truth, inside, grid=False).mean()


def test_a_genomes_terms_do_not_depend_on_its_batch_to_the_last_bit():
    genomes = sampled(SPACE, 50)
    together, apart = (Encoder(SPACE, SPACE.mutable, grid=True) for _ in range(2))
    assert np.array_equal(together(genomes), np.vstack([apart([genome]) for genome in genomes]))


@pytest.mark.parametrize("options", [1, 2, 40])
def test_any_number_of_weights_and_cells_gives_few_finite_terms(options):
    names = [f"o{n}" for n in range(options)]
    mix = {"kind": "weights", "options": names, "seed": {"o0": 1.0}}
    descriptors = {name: {"gene": name} for name in "abc"}
    space = declare(
        {"genes": dict.fromkeys("abc", mix), "descriptors": descriptors, "objectives": {}}
    )
    encoder = Encoder(space, list(space.genes), grid=True)
    assert np.count_nonzero(encoder.gene_of < 0) == min(options**3, MOST_CELLS)
    assert np.abs(encoder(sampled(space, 50, seed=1))).max() < 10


def test_weights_that_cannot_move_have_no_blends():
    mix = {"kind": "weights", "options": ["a", "b", "c"], "seed": {"a": 1.0}}
    space = declare({"genes": {"mix": mix}, "objectives": {}}, inert=["mix.a"])
    encoder = Encoder(space, ["mix"], grid=True)
    assert not encoder.blends.size
    assert not encoder([space.seed_genome]).any()
