"""Finds faults that wait for one input in billions.

Such a fault needs a gate that detects the input, and that gate never moves in simulation. A SAT
solver finds inputs that move it, which is easy even where comparing two designs is hopeless.
"""

from __future__ import annotations

import itertools
import textwrap
from dataclasses import replace

import numpy as np

from evoharness.eda_flow.design import Latency
from evoharness.eda_flow.gate.aig import FALSE, TRUE, Aig, Circuit
from evoharness.eda_flow.gate.corners import Corners
from evoharness.eda_flow.gate.mismatch import first_mismatch
from evoharness.eda_flow.gate.reference import Reference
from evoharness.eda_flow.gate.simulator import (
    ALL_RUNS,
    Program,
    Simulation,
    Words,
    one_run,
    random_words,
)
from evoharness.eda_flow.gate.solver import run_abc
from evoharness.eda_flow.gate.stimulus import HELD, select
from evoharness.eda_flow.gate.structure import UNDEFINED_INPUTS

_SOLVE = "&put; &sat -a -C 30; write_cex -n found.txt"
_WATCHED_CYCLES = range(0, 256, 32)
_EXTRA_CYCLES = 3
_AFTERMATH_CYCLES = 48
_MAX_TARGETS = 128

Trigger = list[str]
"""The data bits of each cycle: 0, 1, or x where any value will do."""


def find_rare_mismatch(
    reference: Reference,
    latency: Latency,
    corners: Corners,
    candidate: Program,
    rng: np.random.Generator,
) -> str | None:
    """Move the still gates of the candidate, and of the baseline, and compare what follows."""
    prefix = (one_run(corners.opening, 0)[..., None] * ALL_RUNS).repeat(2, axis=-1)
    most = max(latency.values())

    def search(program: Program, delay: int) -> list[Trigger]:
        return _triggers(reference, program, corners, prefix, delay + _EXTRA_CYCLES)

    key = reference.design.contract
    shared = reference.cache.get(
        "gate.rare", key, list[Trigger], lambda: search(reference.program, 0)
    )
    ours, theirs = Simulation(reference.program), Simulation(candidate, rng)
    ours.run(reference.delayed(prefix, latency))
    theirs.run(prefix)
    starts = ours.state.copy(), theirs.state.copy()
    lead = prefix[len(prefix) - most :]
    for trigger in search(candidate, most) + shared:
        ours.state[:], theirs.state[:] = starts
        stimulus = _stimulus(trigger, corners, 2 * most, rng)
        wanted = ours.run(reference.delayed(np.concatenate([lead, stimulus]), latency)[most:])
        shown = theirs.run(stimulus)
        if fault := first_mismatch(reference, latency, stimulus, shown, wanted, len(prefix)):
            return fault
    return None


def _triggers(
    reference: Reference, program: Program, corners: Corners, prefix: Words, cycles: int
) -> list[Trigger]:
    """For gates that simulation leaves still, inputs that move them soon after `prefix`."""
    rng = np.random.default_rng(0)
    circuit = program.circuit
    simulation = Simulation(program, rng)
    simulation.run(prefix)
    start = one_run(simulation.state[:, 0], 0).astype(int).tolist()
    targets = _still_gates(reference, circuit, simulation.state, corners, rng)
    if not targets:
        return []
    cycles += circuit.loops()[1]
    width = sum(reference.widths)
    unrolled = _unrolled(replace(circuit, outputs=targets), start, cycles)
    if not unrolled.outputs:
        return []
    supports = unrolled.supports()[0]
    triggers: dict[str, None] = {}
    for target, trace in run_abc(unrolled, _SOLVE).traces.items():
        values = enumerate(trace[0, : cycles * width].tolist())
        triggers["".join("01"[v] if supports[target] >> n & 1 else "x" for n, v in values)] = None
    return [textwrap.wrap(trigger, width) for trigger in triggers]


def _still_gates(
    reference: Reference, circuit: Circuit, state: Words, corners: Corners, rng: np.random.Generator
) -> list[int]:
    """Gates that are never true in random runs from `state`."""
    gates = range(2 * circuit.first_gate, 2 * (circuit.first_gate + len(circuit.gates)), 2)
    simulation = Simulation(Program(replace(circuit, outputs=list(gates)), reference.cache), rng)
    simulation.state[:] = state
    seen = np.zeros((len(gates), 2), dtype=np.uint64)
    for first in _WATCHED_CYCLES:
        seen |= np.bitwise_or.reduce(
            simulation.run(corners.noise[first : first + _WATCHED_CYCLES.step])
        )
    return [gates[index] for index in np.flatnonzero(~seen.any(axis=1))]


def _unrolled(circuit: Circuit, state: list[int], cycles: int) -> Circuit:
    """The outputs that may be true in the last of `cycles`, over each cycle's data bits."""
    aig = Aig()
    data = [aig.variables(circuit.inputs + HELD - UNDEFINED_INPUTS) for _ in range(cycles)]
    undefined = aig.variables(UNDEFINED_INPUTS)
    for bits in data:
        outputs, state = aig.step(circuit, [*bits, FALSE, FALSE, *undefined, *state])
    possible = [literal for literal in dict.fromkeys(outputs) if literal > TRUE]
    inputs = [*itertools.chain(*data), *undefined]
    # Most still gates cannot move at all. Those that can are also unlikely by a naive estimate.
    chances = _chances(aig.circuit(inputs, {}, possible))
    return aig.circuit(inputs, {}, [possible[n] for n in np.argsort(chances)[:_MAX_TARGETS]])


def _chances(circuit: Circuit) -> list[float]:
    """Of each output being true, if the operands of every gate were independent."""
    chances = [0.0, 1.0] + [0.5, 0.5] * circuit.inputs
    for a, b in circuit.gates:
        chances += (both := chances[a] * chances[b], 1 - both)
    return [chances[literal] for literal in circuit.outputs]


def _stimulus(trigger: Trigger, corners: Corners, extra: int, rng: np.random.Generator) -> Words:
    """The trigger in every run, among inputs that may carry its effect to an output."""
    cycles = len(trigger) + extra + _AFTERMATH_CYCLES
    window = slice(first := rng.integers(len(corners.noise) - cycles), first + cycles)
    stimulus = select(random_words(rng), corners.held[window], corners.noise[window])
    bits = np.array([list(row) for row in trigger], dtype="U1")[..., None]
    fixed = stimulus[: len(trigger), :HELD]
    fixed[:] = np.where(bits == "x", fixed, (bits == "1") * ALL_RUNS)
    return stimulus
