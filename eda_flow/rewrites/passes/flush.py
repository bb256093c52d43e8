"""Makes outputs take their reset values on time, when the reset travels down added stages."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.logic.aig import FALSE
from evoharness.eda_flow.logic.resets import Response
from evoharness.eda_flow.rewrites.circuit import Circuit, Name, Register


def flush_outputs(
    circuit: Circuit, design: Design, responses: Sequence[Response], total_latency: int
) -> Circuit:
    """`responses` are those of the outputs before the stages were added."""
    reset, added = design.reset, circuit.added_latency.get(design.main_group, 0)
    if not reset or not added or not any(r.due(design, total_latency) for r in responses):
        return circuit
    idle = False if circuit.has_initial_values else None
    active, asynchronous = circuit.inputs[reset.name][0] ^ reset.active_low, reset.asynchronous
    if synchronised := _synchronised_reset(circuit):
        active, asynchronous = synchronised, False

    @functools.cache
    def recent(cycles: int) -> int:
        """High if there has been a reset in so many cycles, this one included."""
        if cycles == 0:
            return FALSE
        name = Name("flushing", cycles)
        if asynchronous:
            return circuit.register(Register(recent(cycles - 1), True, initial=idle), name)
        if cycles == 1:
            return active
        return circuit.or_(
            active, circuit.register(Register(recent(cycles - 1), initial=idle), name)
        )

    @functools.cache
    def later(signal: int, cycles: int) -> int:
        return (
            circuit.register(Register(later(signal, cycles - 1), initial=idle))
            if cycles
            else signal
        )

    def flushed(signal: int, response: Response) -> int:
        if (
            not response.fixed
            or response.reached_after is None
            or not response.due(design, total_latency)
        ):
            return signal
        first, value = response.reached_after, response.fixed.value
        cycles = added + max(first, response.fixed.after) - first
        register = circuit.registers.get(signal >> 1)
        if register is None or register.protected or not (first or asynchronous):
            return circuit.mux(later(recent(cycles), first), value, signal)
        # The port stays registered.
        value ^= signal & 1
        window = later(recent(cycles), first - 1) if first else recent(cycles - 1)
        new = replace(register, d=circuit.mux(window, value, register.d))
        new = new if first else replace(new, reset=bool(value))
        return circuit.register(new, circuit.names.get(signal >> 1)) ^ (signal & 1)

    given = iter(responses)
    circuit.outputs = {
        port: tuple(flushed(signal, next(given)) for signal in word)
        for port, word in circuit.outputs.items()
    }
    return circuit.rebuilt()


def _synchronised_reset(circuit: Circuit) -> int | None:
    """The end of a reset synchroniser, which is all that may read the port then."""
    signal = None
    stages = {
        r.d & ~1: node
        for node, r in circuit.registers.items()
        if r.protected and r.reset is not None
    }
    taken = FALSE
    while taken in stages:
        node = stages.pop(taken)
        taken, signal = 2 * node, 2 * node ^ (not circuit.registers[node].reset)
    return signal
