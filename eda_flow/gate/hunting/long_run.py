"""Holds inputs at extreme values for long enough to wrap accumulators and reach late counts."""

import itertools
import math

import numpy as np

from evoharness.eda_flow.gate.simulation.mismatch import first_mismatch
from evoharness.eda_flow.gate.simulation.reference import Expectation, Reference
from evoharness.eda_flow.logic.simulator import Program, Simulation

_HALF_BLOCKS = 65
_FULL_LENGTH_NODES = 40_000
"""A larger baseline gets a shorter run, in proportion."""


class LongRun:
    def __init__(self, reference: Reference, candidate: Program) -> None:
        self._reference, self._candidate = reference, candidate
        self._expectation = Expectation(reference)
        loops = any(program.circuit.loops()[0] for program in (reference.program, candidate))
        share = min(1, _FULL_LENGTH_NODES / len(reference.program.nodes))
        half = math.ceil(share * _HALF_BLOCKS) if loops else 1
        extremes = reference.extremes
        held = [extremes.held] * half + [extremes.turned] * half
        self._blocks = [extremes.opening, *held, extremes.noise]
        self.cycles = sum(map(len, self._blocks))

    def find_mismatch(self, rng: np.random.Generator) -> str | None:
        candidate, cycle = Simulation(self._candidate, rng), 0
        for block in self._blocks:
            shown, wanted = candidate.run(block), self._expectation.run(block)
            if fault := first_mismatch(self._reference, block, shown, wanted, cycle):
                return fault
            cycle += len(block)
        return None

    def unmoved(self) -> list[str]:
        """After the run, the baseline's register bits that did not both rise and fall."""
        still = [not (rose.any() and fell.any()) for rose, fell in self._expectation.baseline.moved]
        return list(itertools.compress(self._reference.baseline.machine.registers, still))
