"""Turns genomes and task features into the numbers that the surrogate regresses on."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from random import Random

import numpy as np
from numpy.typing import NDArray

from evoharness.runs.rows import TaskEntry
from evoharness.runs.suite import Genome
from evoharness.search.genome.genes import BaseGene, Choice, Subset, Weights
from evoharness.search.genome.space import Space

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Knots = dict[str, tuple[list[float], list[float]]]
"""For each task feature, the values that were seen and where each lies on a common scale."""

HARMONICS = np.arange(1, 4)
BLEND_TERMS = 30
BLEND_RATE = 5.0
"""Moving a third of the weight then about halves the correlation of two mixes."""
BLEND_SCALE, CELL_SCALE = 3.0, 2.0
"""Prior sizes of their effects, relative to one coordinate's."""
MIX, MIDDLE = 1.5, 0.7
"""In the hunch, beside 1 for each option of a subset: an even mix, and the middle of a range."""
MOST_CELLS = 61
"""The cells of a larger grid share terms. A prime, so that no axis of the grid drops out."""


def rbf(a: Floats, b: Floats, rates: Floats, amplitude: float = 1.0) -> Floats:
    """The squared-exponential kernel. `rates` are inverse squared length scales."""
    exponent = (a * rates) @ b.T
    exponent += (math.log(amplitude) - 0.5 * (a * a) @ rates)[:, None]
    exponent -= 0.5 * (b * b) @ rates
    # The floor avoids subnormal numbers, which are a hundred times slower.
    return np.exp(np.maximum(exponent, -60, out=exponent), out=exponent)


class Encoder:
    """Maps genomes to rows of regression terms, which are in order:

    - the coordinates of every gene;
    - curves of the coordinates that have a range;
    - blends: smooth functions of all the shares of a `weights` gene, which can peak at any mix;
    - the cell of the grid, for genes that pay only together and so leave no slope to climb.
    """

    def __init__(self, space: Space, genes: Sequence[str], *, grid: bool) -> None:
        self._space = space
        self._genes = {name: space.genes[name] for name in genes}
        rng = Random(0)
        samples = [space.redrawn(space.seed_genome, rng) for _ in range(200)]
        raw = self._raw(samples)
        widths = [len(gene.encode(samples[0][name])) for name, gene in self._genes.items()]
        owner = np.repeat(np.arange(len(widths)), widths)
        self.width = len(owner)
        self._curved = np.flatnonzero([len(set(x)) > 2 and x.min() >= 0 for x in raw.T])
        self._blends = {
            # A mix's last coordinate is its concentration, not a share.
            index: _Blends(raw, np.flatnonzero(owner == index)[:-1])
            for index, gene in enumerate(self._genes.values())
            if isinstance(gene, Weights) and gene.mutable
        }
        self._bins = space.grid_shape if grid else ()
        self._cells = min(math.prod(self._bins), MOST_CELLS) if self._bins else 0

        curves = np.repeat(owner[self._curved], len(HARMONICS))
        blends = [index for index, blend in self._blends.items() for _ in range(blend.size)]
        self.gene_of: Ints = np.array([*owner, *curves, *blends, *[-1] * self._cells], int)
        """For each term, the index of its gene; -1 for a cell."""
        mixes = [
            index
            for index, gene in enumerate(self._genes.values())
            if isinstance(gene, Weights | Choice)
        ]
        self.selects = np.isin(self.gene_of, mixes)
        """For each term, whether its gene chooses among options that exclude each other."""
        self.blends = self.width + len(curves) + np.arange(len(blends))
        spread = raw.std(axis=0)
        self._scale = np.concatenate(
            [
                np.where(spread > 0.1, 0.5 / np.maximum(spread, 0.1), 1.0),
                np.tile(HARMONICS**-1.5, len(self._curved)),
                np.full(len(blends), BLEND_SCALE),
                np.full(self._cells, CELL_SCALE),
            ]
        )
        self._centre = self._expand(samples).mean(axis=0)
        leanings = np.zeros(len(self.gene_of))
        leanings[: self.width] = [x for g in self._genes.values() for x in _leanings(g)]
        ranges = np.bincount(owner)[owner[self._curved]] == 1
        leanings[self.width + len(HARMONICS) * np.flatnonzero(ranges)] = MIDDLE
        self.hunch = leanings / max(float((self(samples) @ leanings).std()), 1e-9)
        """The slopes of what tends to help, before any trial. Its standard deviation is 1."""

    def __call__(self, genomes: Sequence[Genome]) -> Floats:
        return np.asarray((self._expand(genomes) - self._centre) * self._scale)

    def _raw(self, genomes: Sequence[Genome]) -> Floats:
        genes = self._genes.items()
        return np.array([[x for n, g in genes for x in g.encode(genome[n])] for genome in genomes])

    def _expand(self, genomes: Sequence[Genome]) -> Floats:
        raw = self._raw(genomes)
        curves = np.sin(math.pi * raw[:, self._curved, None] * HARMONICS).reshape(len(raw), -1)
        terms = [raw, curves, *(blend(raw) for blend in self._blends.values())]
        if self._cells:
            bins = np.array([self._space.cell(genome) for genome in genomes])
            cells = np.ravel_multi_index(tuple(bins.T), self._bins)
            terms.append(np.eye(self._cells)[cells % self._cells])
        return np.hstack(terms)


def _leanings(gene: BaseGene) -> list[float]:
    """For each coordinate: an option more often helps than harms, and a mix than one share."""
    width = len(gene.encode(gene.check(gene.seed)))
    if isinstance(gene, Weights):
        return [*[0.0] * (width - 1), -MIX]
    return [float(isinstance(gene, Subset))] * width


class _Blends:
    """The leading components of an RBF kernel over one gene's shares (Nystroem's method)."""

    def __init__(self, samples: Floats, columns: Ints) -> None:
        self._columns = columns
        mixes, rates = samples[:, columns], np.full(len(columns), BLEND_RATE)
        centring = np.eye(len(mixes)) - 1 / len(mixes)
        variances, axes = np.linalg.eigh(centring @ rbf(mixes, mixes, rates) @ centring)
        kept = np.flatnonzero(variances > 1e-4 * max(variances[-1], 1))[-BLEND_TERMS:]
        axes = axes[:, kept] / np.sqrt(variances[kept])
        self.size = len(kept)

        # One mix at a time: a product's last bits depend on its other rows, and a resumed run
        # batches its genomes differently.
        @lru_cache(maxsize=16384)
        def terms(*mix: float) -> Floats:
            return np.asarray(rbf(np.array([mix]), mixes, rates)[0] @ axes)

        self._terms = terms

    def __call__(self, raw: Floats) -> Floats:
        return np.array([self._terms(*mix) for mix in raw[:, self._columns].tolist()])


def find_knots(tasks: Sequence[TaskEntry]) -> Knots:
    """Scale half by value, which keeps clusters apart, and half by rank, which tames outliers."""
    knots = {}
    for name in sorted({name for task in tasks for name in task["features"]}):
        seen = [task["features"][name] for task in tasks if name in task["features"]]
        values, counts = np.unique(seen, return_counts=True)
        if len(values) > 1:
            ranks = np.cumsum(counts) - counts / 2
            places = _z_scores(_z_scores(values, counts) + _z_scores(ranks, counts), counts)
            knots[name] = values.tolist(), places.tolist()
    return knots


def place(knots: Knots, features: Mapping[str, float]) -> list[float]:
    """Scale a task's features. A missing one is average; one out of range, the nearest seen."""
    values = ((features.get(name, math.nan), knot) for name, knot in knots.items())
    return [0.0 if math.isnan(value) else float(np.interp(value, *knot)) for value, knot in values]


def _z_scores(values: Floats, counts: Ints) -> Floats:
    centred = values - np.average(values, weights=counts)
    return np.asarray(centred / math.sqrt(np.average(centred**2, weights=counts)))
