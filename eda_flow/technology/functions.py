"""Works out what a cell's pins do, from its Liberty functions. Raises `ValueError` if it cannot."""

import functools
import itertools
from collections.abc import Mapping

from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.technology.cells import Control, FlipFlop
from evoharness.eda_flow.technology.liberty import Group, arguments, attribute, parse_function

_MAX_INPUTS = 10


@functools.cache
def truth_table(expression: str, operands: tuple[str, ...]) -> str:
    """The output for each row of inputs, counting up with the last input fastest."""
    if len(operands) > _MAX_INPUTS:
        raise ValueError("too many inputs")
    aig, function = Aig(), parse_function(expression, operands)
    rows = itertools.product((0, 1), repeat=len(operands))
    return "".join(str(function(aig, *row)) for row in rows)


def read_flip_flop(
    group: Group, inputs: Mapping[str, Group], expressions: Mapping[str, str]
) -> tuple[FlipFlop, tuple[str, ...], tuple[str, ...]]:
    """The flip-flop of an `ff` group, with its inputs and its outputs in the order of a `Cell`."""
    names, (state, inverse) = tuple(inputs), arguments(group)
    clock, rising = _pin_of(attribute(group, "clocked_on"), names)
    forcing = {
        value: _pin_of(text, names)
        for value, job in enumerate(("clear", "preset"))
        if (text := attribute(group, job))
    }
    others = [name for name in names if name not in (clock, *(n for n, _ in forcing.values()))]
    if not rising or not expressions or len(others) + len(forcing) + 1 != len(names):
        raise ValueError("not a rising-edge flip-flop with one job for each pin")
    others.sort(key=lambda name: attribute(inputs[name], "nextstate_type") not in ("", "data"))
    next_state = attribute(group, "next_state")
    data, ties, inverts = _as_plain(next_state, others, (state, inverse))

    shows_inverse = {o: truth_table(e, (state, inverse))[1] == "1" for o, e in expressions.items()}
    outputs = tuple(sorted(expressions, key=lambda output: shows_inverse[output] != inverts))
    if shows_inverse[outputs[0]]:
        state, inverse, next_state, inverts = inverse, state, f"!({next_state})", not inverts
        forcing = {1 - value: pin for value, pin in reversed(forcing.items())}
    if truth_table(expressions[outputs[0]], (state, inverse))[1:3] != "01":
        raise ValueError("its output does not show its state")
    controls = tuple(Control(value, high) for value, (_, high) in forcing.items())
    flip_flop = FlipFlop((state, inverse), next_state, controls, tuple(ties.values()), inverts)
    return flip_flop, (data, *(pin for pin, _ in forcing.values()), *ties, clock), outputs


def _pin_of(expression: str, pins: tuple[str, ...]) -> tuple[str, bool]:
    """The one pin that an expression is, and whether it is that pin and not its inverse."""
    aig = Aig()
    literals = aig.variables(len(pins))
    literal = parse_function(expression, pins)(aig, *literals)
    return pins[literals.index(literal & ~1)], not literal & 1


def _as_plain(
    next_state: str, pins: list[str], variables: tuple[str, str]
) -> tuple[str, dict[str, int], bool]:
    """A pin that the next state follows while the others are tied; their values; if it inverts."""
    if len(pins) > _MAX_INPUTS:
        raise ValueError("too many inputs")
    aig = Aig()
    for data in pins:
        tied = [pin for pin in pins if pin != data]
        function = parse_function(next_state, (data, *tied, *variables))
        for values in itertools.product((0, 1), repeat=len(tied)):
            table = [function(aig, d, *values, q, 1 - q) for d in (0, 1) for q in (0, 1)]
            if table in ([0, 0, 1, 1], [1, 1, 0, 0]):
                return data, dict(zip(tied, values, strict=True)), bool(table[0])
    raise ValueError("it has no data pin")
