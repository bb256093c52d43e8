"""Guesses, from simulation, where a candidate keeps each of the baseline's registers."""

from dataclasses import dataclass

import numpy as np

from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.simulation.stimulus import advanced
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import Words, random_words, three_valued

_MAX_LATE = 2
"""Retiming can make a register later than the reference's, even at no added latency."""
_QUIET_CYCLES, _NOISY_CYCLES = 16, 64
_WAKING_CYCLES = 256
_HELD_BLOCKS = 34
_FULL_LENGTH_NODES = 10_000


@dataclass(frozen=True)
class Match:
    """The candidate's `literal` has the register's value, `early` cycles before the reference."""

    literal: int
    early: int


@dataclass(frozen=True)
class _Signatures:
    known: list[int]
    """The runs in which no register is X."""
    digests: list[int]


class Sample:
    """A short stretch of simulation, in which each of `registers` leaves a signature.

    With `far`, inputs are held before it, so that the high bits of a sum differ from its sign.
    """

    def __init__(self, reference: Reference, registers: list[int], *, far: bool) -> None:
        self._reference = reference
        self._registers = registers
        self._first = reference.design.max_latency
        share = min(1, _FULL_LENGTH_NODES / len(reference.program.nodes))
        blocks = round(share * _HELD_BLOCKS) if far else 0
        extremes = reference.extremes
        quiet = extremes.held[: self._first + _QUIET_CYCLES]
        stretch = np.concatenate([quiet, extremes.noise[: _NOISY_CYCLES + _MAX_LATE + self._first]])
        lead_in = [extremes.opening, extremes.noise[-_WAKING_CYCLES:], *[extremes.held] * blocks]
        self._blocks = [*lead_in, stretch]
        cycles = _QUIET_CYCLES + _NOISY_CYCLES
        self._weights = random_words(np.random.default_rng(0), cycles) | np.uint64(1)
        key = [reference.design.contract, blocks]
        signatures = reference.cache.get("gate.signatures", key, _Signatures, self._sign)
        self._wanted = signatures.digests
        self._known = np.array(signatures.known, dtype=np.uint64)
        self._all_ones = self._digests(np.broadcast_to(self._known, (cycles, 1, 2)))[0]
        self.tells_all_apart = len({*self._wanted, 0, self._all_ones}) == len(registers) + 2

    def match(self, candidate: Program) -> dict[int, Match]:
        """For each register that has one. A register of the candidate is preferred to a gate."""
        simulation = Simulation(candidate, np.random.default_rng(0))
        *lead_in, stretch = advanced(self._blocks, self._reference.delays)
        for block in lead_in:
            simulation.run(block)
        circuit, signals = candidate.circuit, []
        for row in stretch:
            before = simulation.state[:, 0].copy()
            simulation.run(row[None])
            signals.append(simulation.values[:, 0] & self._known)
            signals[-1][1 + circuit.inputs : circuit.first_gate] = before & self._known
        traces = np.stack(signals)
        shifts = [*range(max(self._reference.latency.values()) + 1), *range(-1, -_MAX_LATE - 1, -1)]
        digests = {early: self._digests(traces[self._first - early :]) for early in shifts}
        sought = {*self._wanted, *map(self._inverse, self._wanted)}
        seen: dict[int, Match] = {}
        for part in (slice(circuit.first_gate), slice(circuit.first_gate, None)):
            for early, found in digests.items():
                for node, digest in zip(candidate.nodes[part], found[part], strict=True):
                    if digest in sought and digest not in seen:
                        seen[digest] = Match(2 * node, early)
                        seen[self._inverse(digest)] = Match(2 * node + 1, early)
        pairs = zip(self._registers, self._wanted, strict=True)
        return {register: seen[digest] for register, digest in pairs if digest in seen}

    def _sign(self) -> _Signatures:
        simulation = Simulation(self._reference.program)
        for block in self._blocks[:-1]:
            simulation.run(three_valued(block))
        states = []
        for row in three_valued(self._blocks[-1]):
            states.append(simulation.state[self._registers])
            simulation.run(row[None])
        sampled = np.stack(states[self._first :])
        known = np.bitwise_and.reduce(sampled[:, :, 0] | sampled[:, :, 1], axis=(0, 1))
        return _Signatures(known.tolist(), self._digests(sampled[:, :, 0] & known))

    def _digests(self, traces: Words) -> list[int]:
        """A weighted sum for each signal, from which its inverse's follows."""
        sums = np.einsum("tnw,tw->n", traces[: len(self._weights)], self._weights)
        return list(sums.tolist())

    def _inverse(self, digest: int) -> int:
        return (self._all_ones - digest) % (1 << 64)
