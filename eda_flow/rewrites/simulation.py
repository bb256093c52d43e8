"""Simulates a circuit of gates after a reset: for the values that it takes, and for X."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import ALL_RUNS, Words, random_words, three_valued
from evoharness.eda_flow.rewrites.circuit import Circuit

_BATCHES = 4
_POWER_UP_CYCLES = 12

Resets = Mapping[str, bool]
"""The input ports that are the design's reset, each with whether it is active low."""


def resets_of(design: Design) -> Resets:
    return {design.reset.name: design.reset.active_low} if design.reset else {}


def after_reset(circuit: Circuit, cycles: int, cache: Cache) -> NDArray[np.bool_]:
    """Each literal in each cycle, with low inputs, from the first value of each register."""
    program = _program(circuit, range(2 * len(circuit)), cache)
    simulation = Simulation(program)
    for state, register in zip(simulation.state, circuit.registers.values(), strict=True):
        state[0 if register.first_value else 1] = ALL_RUNS
    inputs = np.zeros((max(cycles, 0), program.circuit.inputs, 2), np.uint64)
    return simulation.run(three_valued(inputs))[:, :, 0, 0].astype(np.bool_)


def values_in_reset(circuit: Circuit, resets: Resets, cache: Cache) -> dict[int, int]:
    """By node: each register's reset or initial value, or what one cycle of the reset loads."""
    program = _program(circuit, [r.d for r in circuit.registers.values()], cache)
    inputs = np.zeros((1, program.circuit.inputs, 2, 2), np.uint64)
    ports = (port for port, word in circuit.inputs.items() for _ in word)
    for pin, port in zip(inputs[0], ports, strict=True):
        if port in resets:
            pin[int(resets[port])] = ALL_RUNS
    simulation = Simulation(program)
    simulation.state[:] = 0
    values = {}
    for (node, r), (high, low) in zip(
        circuit.registers.items(), simulation.run(inputs)[0, :, :, 0], strict=True
    ):
        given = {r.reset, r.initial} - {None} or ({bool(high)} if high or low else set())
        if len(given) == 1:
            values[node] = int(True in given)
    return values


def known_after_power_up(
    circuit: Circuit, signals: Iterable[int], resets: Resets, cache: Cache
) -> Words:
    """By cycle and signal, the runs in which it is not X.

    The registers start at X, the reset is one cycle or a pulse, and the other inputs are random.
    """
    program, rng = _program(circuit, list(signals), cache), np.random.default_rng(0)
    is_reset = [port in resets for port, word in circuit.inputs.items() for _ in word]
    known = []
    for batch in range(_BATCHES):
        simulation = Simulation(program)
        for cycle, row in enumerate(random_words(rng, _POWER_UP_CYCLES, len(is_reset))):
            row[is_reset] = ALL_RUNS * (any(resets.values()) == (cycle > 0))
            for state, register in zip(simulation.state, circuit.registers.values(), strict=True):
                if cycle <= batch % 2 and register.reset is not None:
                    state[:] = [[ALL_RUNS * register.reset], [ALL_RUNS * (not register.reset)]]
            # A pipelined reset does its work before the first inputs have come down the stages.
            unknown = circuit.runs_late and cycle == 0
            (shown,) = simulation.run(three_valued(row[None]) * np.uint64(not unknown))
            known.append(shown[:, 0] | shown[:, 1])
    return np.stack(known)


def loses_known_outputs(old: Circuit, new: Circuit, resets: Resets, cache: Cache) -> bool:
    """Equal functions can differ in X: `s ? a : b` hides an unknown `b`, its XOR form does not."""
    before, after = (known_after_power_up(c, c.output_signals(), resets, cache) for c in (old, new))
    return bool((before & ~after).any())


def _program(circuit: Circuit, outputs: Sequence[int], cache: Cache) -> Program:
    next_state = {2 * node: register.d for node, register in circuit.registers.items()}
    frozen = circuit.freeze(list(circuit.input_signals()), next_state, outputs)
    values = enumerate(register.initial for register in circuit.registers.values())
    initial = {index: int(value) for index, value in values if value is not None}
    return Program(replace(frozen, initial=initial), cache)
