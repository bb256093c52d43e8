"""Turns registers with asynchronous resets into a circuit that takes one step a cycle."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from evoharness.eda_flow.logic.aig import FALSE, Aig, FrozenAig


class Pins(NamedTuple):
    """What a register takes at an edge, and what forces it to 0 and to 1 at any time."""

    data: int
    clear: int = FALSE
    preset: int = FALSE


def step_circuit(
    source: Aig,
    data: Sequence[int],
    reset: int | None,
    registers: Mapping[int, Pins],
    outputs: Sequence[int],
) -> FrozenAig:
    """Its inputs are `data`, the reset held, the reset pulsed, and any other variable that is read.

    `reset` is the literal that is true during a reset.
    """
    forcing = [literal for pins in registers.values() for literal in pins[1:]]
    next_state = {register: pins.data for register, pins in registers.items()}
    reset = source.variables(1)[0] if reset is None else reset
    read = source.support([*outputs, *next_state.values(), *forcing])
    unknowns = sorted(set(read).difference(data, registers, [reset & ~1]))
    inputs = [*data, *unknowns, reset & ~1]
    clocked = source.freeze(inputs, next_state, outputs)
    controls = source.freeze(inputs, dict.fromkeys(registers, FALSE), forcing)

    aig = Aig()
    *given, held, pulsed = aig.variables(len(data) + 2)
    undefined, state = aig.variables(len(unknowns)), aig.variables(len(registers))

    def values(in_reset: int, now: list[int]) -> list[int]:
        return [*given, *undefined, in_reset ^ (reset & 1), *now]

    def forced(in_reset: int, seen: list[int], stored: list[int]) -> list[int]:
        to = aig.step(controls, values(in_reset, seen))[0]
        return [
            aig.and_(aig.or_(register, preset), clear ^ 1)
            for register, clear, preset in zip(stored, to[::2], to[1::2], strict=True)
        ]

    # A reset may pass through a synchroniser or two before it reaches a register.
    now = state
    for _ in range(3):
        now = forced(aig.or_(held, pulsed), now, state)
    shown, sampled = aig.step(clocked, values(held, now))
    after = dict(zip(state, forced(held, now, sampled), strict=True))
    circuit = aig.freeze([*given, held, pulsed, *undefined], after, shown)
    return replace(circuit, undefined=len(unknowns))
