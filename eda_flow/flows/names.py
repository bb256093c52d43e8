"""Finds the source's names again after mapping: nets that compute the same thing share a name."""

from __future__ import annotations

import functools
import random
from collections.abc import Callable

from evoharness.eda_flow.flows.library import library
from evoharness.eda_flow.flows.logic import Logic
from evoharness.eda_flow.flows.netlist import Netlist

_PATTERNS = 1024
_ONES = (1 << _PATTERNS) - 1
_RAREST = 8
"""Signals that leave one value in fewer patterns than this cannot be told apart."""


def net_names(logic: Logic, netlist: Netlist) -> dict[int, str]:
    """Ports and registers by position; other nets by their response to random patterns."""
    generator = random.Random(0)
    by_literal = [0, _ONES]
    for _ in range(logic.aig.inputs):
        by_literal += [value := generator.getrandbits(_PATTERNS), value ^ _ONES]
    values = {net: by_literal[net] for net in range(2, len(by_literal), 2)}
    for a, b in logic.aig.gates:
        by_literal += [value := by_literal[a] & by_literal[b], value ^ _ONES]

    known = {by_literal[literal ^ 1]: f"~{name}" for literal, name in logic.names.items()}
    known |= {by_literal[literal]: name for literal, name in logic.names.items()}
    for gate in netlist.gates:
        if all(net in values for net in gate.inputs) and not gate.cell.startswith("DFF"):
            operands = [values[net] for net in gate.inputs]
            for net, function in zip(gate.outputs, _functions(gate.cell), strict=True):
                values[net] = function(*operands) & _ONES
    names = {
        net: known[value]
        for net, value in values.items()
        if value in known and _RAREST <= value.bit_count() <= _PATTERNS - _RAREST
    }
    for port in netlist.ports:
        names.update(zip(port.bits, port.bit_names(port.name), strict=True))
    return names


@functools.cache
def _functions(name: str) -> list[Callable[..., int]]:
    """The library's expressions are Python's once `!` is `~`. Its file was checked by hash."""
    cell = library().cells[name]
    return [
        eval(f"lambda {', '.join(cell.inputs)}: {text.replace('!', '~')}", {})
        for text in cell.outputs.values()
    ]
