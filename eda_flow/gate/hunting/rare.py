"""Finds faults that wait for a rare input, in the few cycles after a simulated run.

Such a fault usually has a gate that detects the input, and that stays still in simulation. The
solver moves those gates, which works even where comparing the two designs is beyond it. It also
tries that comparison. Whatever it finds is played in simulation, which alone can refuse a design.
"""

from dataclasses import replace

import numpy as np

from evoharness.eda_flow.gate.hunting.triggers import Trigger, Unrolling
from evoharness.eda_flow.gate.simulation.mismatch import first_mismatch
from evoharness.eda_flow.gate.simulation.reference import Expectation, Reference
from evoharness.eda_flow.gate.simulation.stimulus import select
from evoharness.eda_flow.logic.resets import HELD
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import ALL_RUNS, Words, in_every_run, one_run, random_words

_WATCHED_CYCLES = range(0, 256, 32)
_EXTRA_CYCLES = 3
_AFTERMATH_CYCLES = 48


class RareSearch:
    def __init__(self, reference: Reference, rng: np.random.Generator) -> None:
        self._reference = reference
        self._extremes = reference.extremes
        self._rng = rng
        self._most = max(reference.latency.values())
        self._prefix = in_every_run(one_run(self._extremes.opening, 0))
        self._expectation = Expectation(reference)
        self._expectation.run(self._prefix)

    def move_still_gates(self, candidate: Program) -> str | None:
        """The baseline's too, since a candidate may have dropped a rare case."""
        reference = self._reference
        shared = reference.cache.get(
            "gate.still_gates",
            [reference.design.contract, reference.program.circuit],
            list[Trigger],
            lambda: self._still_gate_triggers(reference.program, 0),
        )
        return self._play(candidate, self._still_gate_triggers(candidate, self._most) + shared)

    def tell_apart(self, candidate: Program) -> str | None:
        baseline = self._reference.program.circuit
        state = [
            (int(one), int(zero)) for one, zero in one_run(self._expectation.baseline.state, 0)
        ]
        history = one_run(self._prefix, 0).astype(int)
        delays = self._reference.delays
        in_flight = [history[len(history) - n :, bit].tolist() for bit, n in enumerate(delays)]
        cycles = self._most + baseline.loops()[1] + 2
        unrolling = Unrolling(candidate.circuit, _bits(self._started(candidate)), cycles)
        return self._play(candidate, unrolling.tell_apart(baseline, state, in_flight))

    def _started(self, program: Program) -> Simulation:
        simulation = Simulation(program, np.random.default_rng(0))
        simulation.run(self._prefix)
        return simulation

    def _still_gate_triggers(self, program: Program, delay: int) -> list[Trigger]:
        circuit, started = program.circuit, self._started(program)
        gates = np.arange(circuit.first_gate, circuit.first_gate + len(circuit.gates)) * 2
        probed = Program(replace(circuit, outputs=gates.tolist()), self._reference.cache)
        watch = Simulation(probed, np.random.default_rng(0))
        watch.state[:] = started.state
        moved = np.zeros(len(gates), dtype=np.bool_)
        for first in _WATCHED_CYCLES:
            values = watch.run(self._extremes.noise[first : first + _WATCHED_CYCLES.step])
            moved |= np.bitwise_or.reduce(values).any(axis=1)
        if moved.all():
            return []
        cycles = delay + min(circuit.loops()[1], _AFTERMATH_CYCLES) + _EXTRA_CYCLES
        return Unrolling(circuit, _bits(started), cycles).move_gates(gates[~moved].tolist())

    def _play(self, candidate: Program, triggers: list[Trigger]) -> str | None:
        started = self._started(candidate)
        for stimulus in map(self._stimulus, triggers):
            shown, wanted = started.copy().run(stimulus), self._expectation.copy().run(stimulus)
            if fault := first_mismatch(self._reference, stimulus, shown, wanted, len(self._prefix)):
                return fault
        return None

    def _stimulus(self, trigger: Trigger) -> Words:
        """The trigger in every run, among inputs that may carry its effect to an output."""
        held, noise = self._extremes.held, self._extremes.noise
        cycles = len(trigger) + self._most + _AFTERMATH_CYCLES
        first = self._rng.integers(len(noise) - cycles)
        window = slice(first, first + cycles)
        stimulus = select(random_words(self._rng), held[window], noise[window])
        bits = np.array([list(row) for row in trigger])[..., None]
        fixed = stimulus[: len(trigger), :HELD]
        fixed[:] = np.where(bits == "x", fixed, (bits == "1") * ALL_RUNS)
        return stimulus


def _bits(simulation: Simulation) -> list[int]:
    return [int(bit) for bit in one_run(simulation.state[:, 0], 0)]
