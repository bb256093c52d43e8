"""A short stretch in which the baseline and a candidate run side by side."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from evoharness.eda_flow.gate.formal.comparison import Signal
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.simulation.stimulus import advanced
from evoharness.eda_flow.gate.structure import Machine
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import ALL_RUNS, RUNS, Words, random_words

_MAX_LATE = 2
"""Retiming can make a register later than the reference's, even at no added latency."""
_QUIET_CYCLES, _NOISY_CYCLES = 16, 64
_CYCLES = _QUIET_CYCLES + _NOISY_CYCLES
_WAKING_CYCLES = 256
_HELD_BLOCKS = 34
_FULL_LENGTH_NODES = 12_000


class Sample:
    """With `far`, inputs are held first, so that the high bits of a sum differ from its sign.

    Registers then power up at zero, so that one with a new name agrees even if nothing writes it.
    """

    ALL_ONES = (1 << _CYCLES * RUNS) - 1

    def __init__(self, reference: Reference, candidate: Machine, *, far: bool) -> None:
        self._first = max(reference.latency.values())
        self.shifts = [*range(0, -self._first - 1, -1), *range(1, _MAX_LATE + 1)]
        share = min(1, _FULL_LENGTH_NODES / len(reference.program.nodes))
        extremes = reference.extremes
        quiet = extremes.held[: self._first + _QUIET_CYCLES]
        stretch = np.concatenate([quiet, extremes.noise[: _NOISY_CYCLES + _MAX_LATE + self._first]])
        held = [extremes.held] * round(share * _HELD_BLOCKS * far)
        blocks = [extremes.opening, extremes.noise[-_WAKING_CYCLES:], *held, stretch]

        baseline, circuit = reference.baseline.machine, candidate.circuit
        first = 1 + baseline.circuit.inputs
        old = _traces(baseline, reference.program, blocks, at_zero=far)
        self._old = old[self._first :, first : first + len(baseline.registers)][:_CYCLES]
        hints = [literal for word in candidate.hints.values() for literal in word]
        program = Program(circuit, reference.cache, hints)
        self._new = _traces(
            candidate, program, list(advanced(blocks, reference.delays)), at_zero=far
        )
        self._columns = {node: column for column, node in enumerate(program.nodes)}
        self.registers = program.nodes[1 + circuit.inputs : circuit.first_gate]
        self.gates = program.nodes[circuit.first_gate :]

        self._weights = random_words(np.random.default_rng(0), _CYCLES) | np.uint64(1)
        self.old_digests = self._digests(self._old)
        self.constants = [0, *self._digests(np.full((_CYCLES, 1, 2), ALL_RUNS))]
        """The digests of false and of true."""
        self._new_digests = {s: self._digests(self._new[self._first + s :]) for s in self.shifts}

    def digest(self, signal: Signal) -> int:
        digest = self._new_digests[signal.shift][self._columns[signal.literal >> 1]]
        return (self.constants[1] - digest) % (1 << 64) if signal.literal & 1 else digest

    def new_digests(self, nodes: Sequence[int], shift: int) -> Iterator[tuple[int, int]]:
        """Each literal of these nodes, with its digest."""
        digests, ones = self._new_digests[shift], self.constants[1]
        for node in nodes:
            digest = digests[self._columns[node]]
            yield from ((2 * node, digest), (2 * node + 1, (ones - digest) % (1 << 64)))

    def old_bits(self, register: int) -> int:
        """Its value in every cycle of every run."""
        return int.from_bytes(self._old[:, register].tobytes(), "little")

    def new_bits(self, literal: int, shift: int) -> int:
        trace = self._new[self._first + shift :, self._columns[literal >> 1]]
        return int.from_bytes(trace[:_CYCLES].tobytes(), "little")

    def _digests(self, traces: Words) -> list[int]:
        """A weighted sum for each signal, from which its inverse's follows."""
        return list(np.einsum("tnw,tw->n", traces[:_CYCLES], self._weights).tolist())


def _traces(machine: Machine, program: Program, blocks: Sequence[Words], *, at_zero: bool) -> Words:
    """Every node in each cycle of the last block. Registers of one name power up alike."""
    simulation, circuit = Simulation(program, np.random.default_rng(0)), machine.circuit
    for index, name in enumerate(machine.registers):
        if index not in circuit.initial:
            seed = 0 if at_zero else zlib.crc32(name.encode(errors="replace"))
            value = np.uint64(seed * 0x9E3779B97F4A7C15 % (1 << 64))
            simulation.state[index] = [[value] * 2, [~value] * 2]
    for block in blocks[:-1]:
        simulation.run(block)
    traces = []
    for row in blocks[-1]:
        before = simulation.state[:, 0].copy()
        simulation.run(row[None])
        traces.append(simulation.values[:, 0].copy())
        traces[-1][1 + circuit.inputs : circuit.first_gate] = before
    return np.stack(traces)
