"""Runs a circuit of gates in three values, many runs at a time, one to each bit of an integer."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Mapping

from evoharness.eda_flow.design import Reset
from evoharness.eda_flow.rewrites.circuit import TRUE, Circuit, Op

Values = list[int]
"""For each literal, the runs in which it is known to be high. Neither it nor its inverse: X."""

_RUNS = 512
_POWER_UP_CYCLES = 12


def after_reset(circuit: Circuit, cycles: int) -> list[Values]:
    """One run, with low inputs and with zeros in the registers that have no reset."""
    leaves = {signal ^ 1: 1 for signal in circuit.input_signals()}
    state = {2 * node + (not register.reset): 1 for node, register in circuit.registers.items()}
    history = []
    for _ in range(cycles):
        history.append(evaluate(circuit, {TRUE: 1, **leaves, **state}))
        state = _next_state(circuit, history[-1])
    return history


def power_up(circuit: Circuit, reset: Reset | None) -> Iterator[Values]:
    """From X in every register, through one cycle of reset, under the same random inputs."""
    rng, every = random.Random(0), (1 << _RUNS) - 1
    state: dict[int, int] = {}
    for cycle in range(_POWER_UP_CYCLES):
        for node, register in circuit.registers.items():
            if cycle < 2 and register.reset is not None:
                state |= {2 * node + (not register.reset): every, 2 * node + register.reset: 0}
        leaves = {TRUE: every}
        for port, word in circuit.inputs.items():
            for signal in word:
                high = rng.getrandbits(_RUNS)
                if reset and port == reset.name:
                    high = every * (reset.active_low == (cycle > 0))
                leaves |= {signal: high, signal ^ 1: every ^ high}
        values = evaluate(circuit, leaves | state)
        yield values
        state = _next_state(circuit, values)


def loses_known_outputs(old: Circuit, new: Circuit, reset: Reset | None) -> bool:
    """Equal functions can differ in X: `s ? a : b` hides an unknown `b`, its XOR form does not."""
    pairs = list(zip(old.output_signals(), new.output_signals(), strict=True))
    runs = zip(power_up(old, reset), power_up(new, reset), strict=True)
    return any(less_known(before, after, pairs) for before, after in runs)


def less_known(before: Values, after: Values, pairs: Iterable[tuple[int, int]]) -> set[int]:
    """The first signals of the pairs that are known in a run where the second is not."""
    return {a for a, b in pairs if (before[a] | before[a ^ 1]) & ~(after[b] | after[b ^ 1])}


def _next_state(circuit: Circuit, values: Values) -> dict[int, int]:
    registers = circuit.registers.items()
    return {2 * node + flip: values[r.d ^ flip] for node, r in registers for flip in (0, 1)}


def evaluate(circuit: Circuit, leaves: Mapping[int, int]) -> Values:
    v: Values = []
    for node, (op, args, _) in enumerate(circuit.nodes):
        if not args:
            v += leaves.get(2 * node, 0), leaves.get(2 * node + 1, 0)
            continue
        a, not_a, b, not_b = v[args[0]], v[args[0] ^ 1], v[args[1]], v[args[1] ^ 1]
        if op is Op.AND:
            v += a & b, not_a | not_b
        elif op is Op.XOR:
            v += a & not_b | not_a & b, a & b | not_a & not_b
        elif op is Op.MUX:
            c, not_c = v[args[2]], v[args[2] ^ 1]
            v += a & b | not_a & c | b & c, a & not_b | not_a & not_c | not_b & not_c
        else:
            c, not_c = v[args[2]], v[args[2] ^ 1]
            v += a & b | c & (a | b), not_a & not_b | not_c & (not_a | not_b)
    return v
