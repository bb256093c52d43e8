"""Tracks where a written `'bx`, or a read out of range, leaves a design free to choose."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig


@dataclass(frozen=True)
class Tracked:
    circuit: FrozenAig
    """The same inputs, state and outputs, then further state, and then a flag for each output."""
    flags: dict[int, int]
    """For each register that can be undefined, the further register that says when it is."""


def undefined_and(aig: Aig, a: tuple[int, int], b: tuple[int, int]) -> int:
    """An AND is undefined when one operand is, unless the other is 0. Each comes with its flag."""
    (value_a, free_a), (value_b, free_b) = a, b
    if not (free_a or free_b):
        return FALSE
    return aig.or_(aig.and_(free_a, value_b), aig.and_(free_b, aig.or_(free_a, value_a)))


def track_undefined(circuit: FrozenAig, unknown: Collection[int] = ()) -> Tracked:
    """The registers in `unknown` count as undefined at power-up."""
    if not (circuit.undefined or unknown):
        outputs = circuit.outputs + [FALSE] * len(circuit.outputs)
        return Tracked(replace(circuit, outputs=outputs), {})
    defined = circuit.inputs - circuit.undefined
    sources = [*range(defined, circuit.inputs), *(circuit.inputs + index for index in unknown)]
    *_, reached = circuit.reached_from(sum(1 << source for source in sources))
    registers = range(len(circuit.next_state))
    tainted = [index for index in registers if reached >> circuit.inputs + index & 1]

    aig = Aig()
    inputs, state = aig.variables(circuit.inputs), aig.variables(len(registers))
    flags = dict(zip(tainted, aig.variables(len(tainted)), strict=True))
    gates = range(2 * circuit.first_gate, 2 * (circuit.first_gate + len(circuit.gates)), 2)
    values, after = aig.step(replace(circuit, outputs=list(gates)), inputs + state)
    values = [FALSE, *inputs, *state, *values]
    free = [FALSE] * (1 + defined) + [TRUE] * circuit.undefined
    free += [flags.get(index, FALSE) for index in range(len(state))]
    for gate in circuit.gates:
        free.append(undefined_and(aig, *((values[n >> 1] ^ (n & 1), free[n >> 1]) for n in gate)))
    next_state = dict(zip(state, after, strict=True))
    next_state |= {flag: free[circuit.next_state[index] >> 1] for index, flag in flags.items()}
    outputs = [values[n >> 1] ^ (n & 1) for n in circuit.outputs]
    frozen = aig.freeze(inputs, next_state, outputs + [free[n >> 1] for n in circuit.outputs])
    indices = {index: len(state) + position for position, index in enumerate(tainted)}
    initial = circuit.initial | {flag: int(index in unknown) for index, flag in indices.items()}
    return Tracked(replace(frozen, undefined=circuit.undefined, initial=initial), indices)
