"""Holds inputs at extreme values for long enough to wrap accumulators and reach late counts.

The candidate's inputs come early, instead of the baseline's late. So whatever the latency, the
baseline runs once for each design, and only checksums of its outputs are kept.
"""

import itertools
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evoharness.eda_flow.gate.simulation.mismatch import first_mismatch
from evoharness.eda_flow.gate.simulation.reference import Reference, within
from evoharness.eda_flow.gate.simulation.stimulus import HELD, advanced
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import Words, three_valued

_HALF_BLOCKS = 65
_HALF_BLOCKS_IF_PROVED = 8
"""Once the source is proved, only a fault of the synthesis tools is left to find."""
_FULL_LENGTH_NODES = 40_000
"""A larger baseline gets a shorter run, in proportion."""


@dataclass(frozen=True)
class _Summary:
    checksums: list[int | None]
    """Of the baseline's outputs in each block, unless some are X."""
    unmoved: list[str]


class LongRun:
    def __init__(self, reference: Reference, candidate: Program, *, proved: bool) -> None:
        self._reference = reference
        self._candidate = candidate
        loops = any(program.circuit.loops()[0] for program in (reference.program, candidate))
        share = min(1, _FULL_LENGTH_NODES / len(reference.program.nodes))
        full_length = _HALF_BLOCKS_IF_PROVED if proved else _HALF_BLOCKS
        half = math.ceil(share * full_length) if loops else 1
        extremes = reference.extremes
        held = [extremes.held] * half + [extremes.turned] * half
        self._blocks = [extremes.opening, *held, extremes.noise]
        key = [reference.design.contract, half]
        self._summary = reference.cache.get("gate.long_run", key, _Summary, self._summarise)
        self.cycles = sum(map(len, self._blocks))
        self.unmoved = self._summary.unmoved
        """The baseline's register bits that did not both rise and fall."""

    def find_mismatch(self, rng: np.random.Generator) -> str | None:
        reference = self._reference
        candidate = Simulation(self._candidate, rng)
        baseline = enumerate(self._expected(Simulation(reference.program)))
        cycle = 0
        for index, inputs in enumerate(advanced(self._blocks, reference.delays)):
            shown = candidate.run(inputs)
            if zlib.crc32(shown.data) != self._summary.checksums[index]:
                wanted = next(outputs for number, outputs in baseline if number == index)
                if fault := first_mismatch(reference, inputs, shown, wanted, cycle):
                    return fault
            cycle += len(inputs)
        return None

    def _expected(self, baseline: Simulation) -> Iterator[Words]:
        design = self._reference.design
        opening, held = three_valued(self._blocks[0]), self._blocks[0][:, HELD]
        # As at the largest latency: the first inputs are late, and each reset may act early.
        opening[: design.max_latency] = 0
        nearing = within(held[::-1], design.max_latency + 1)[::-1]
        opening[:, HELD, 1] &= ~nearing
        wanted = baseline.run(opening)
        if design.settle_cycles:
            wanted &= ~within(nearing, design.settle_cycles + 1)[:, None, None]
        yield wanted
        distinct = {id(block): block for block in self._blocks[1:]}
        rails = {key: three_valued(block) for key, block in distinct.items()}
        for block in self._blocks[1:]:
            yield baseline.run(rails[id(block)])

    def _summarise(self) -> _Summary:
        baseline = Simulation(self._reference.program)
        checksums = []
        for wanted in self._expected(baseline):
            ones = wanted[:, :, 0].copy()
            checksums.append(zlib.crc32(ones.data) if (ones == ~wanted[:, :, 1]).all() else None)
        unmoved = [not (rose.any() and fell.any()) for rose, fell in baseline.moved]
        names = self._reference.baseline.machine.registers
        return _Summary(checksums, list(itertools.compress(names, unmoved)))
