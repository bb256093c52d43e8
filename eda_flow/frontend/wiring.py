"""A flat netlist of single-bit gates and flip-flops. Each goes by the net that it drives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evoharness.eda_flow.frontend.module import Cell, Module
from evoharness.eda_flow.frontend.ports import Bit, Port
from evoharness.eda_flow.logic.aig import Function
from evoharness.eda_flow.refusal import Refusal

ZERO, ONE = "0", "1"
GATES: dict[str, Function] = {
    "$_BUF_": lambda _, a: a,
    "$_NOT_": lambda _, a: a ^ 1,
    "$_AND_": lambda aig, a, b: aig.and_(a, b),
    "$_OR_": lambda aig, a, b: aig.or_(a, b),
    "$_XOR_": lambda aig, a, b: aig.xor(a, b),
    "$_XNOR_": lambda aig, a, b: aig.xor(a, b) ^ 1,
    "$_MUX_": lambda aig, low, high, select: aig.mux(select, high, low),
}
"""What each of Yosys's single-bit gates computes from its pins A, B and S."""


class Override(NamedTuple):
    """While `control` is at its active level, a flip-flop holds `value`."""

    control: Bit
    active_high: bool
    value: Bit


class Flop(NamedTuple):
    clock: Bit
    rising: bool
    data: Bit
    overrides: Sequence[Override] = ()
    keep: bool = False


@dataclass
class Wiring:
    ports: list[Port]
    names: dict[Bit, str] = field(default_factory=dict)
    """Of the numbered nets that have one."""
    gates: dict[Bit, tuple[Function, Sequence[Bit]]] = field(default_factory=dict)
    flops: dict[Bit, Flop] = field(default_factory=dict)
    others: dict[Bit, Cell] = field(default_factory=dict)
    """Cells that are neither, such as latches."""
    initialised: set[Bit] = field(default_factory=set)


def wiring_of(module: Module) -> Wiring:
    wiring = Wiring(module.ports, module.bit_names())
    wiring.initialised = {bit for w in module.wires if "init" in w.attributes for bit in w.bits}
    for cell in module.cells:
        if not cell.kind.startswith("$"):
            raise Refusal("structure", f"The module `{cell.kind}` is empty, so it is a black box.")
        for net in (bit for bit in cell.result if isinstance(bit, int)):
            if cell.kind in GATES:
                operands = [cell.pins[pin][0] for pin in "ABS" if pin in cell.pins]
                wiring.gates[net] = (GATES[cell.kind], operands)
            elif flop := flop_of(cell):
                wiring.flops[net] = flop
            else:
                wiring.others[net] = cell
    return wiring


def flop_of(cell: Cell) -> Flop | None:
    found = re.fullmatch(r"\$_(DFF|ALDFF|DFFSR)_([PN])(\w*)_", cell.kind)
    if found is None:
        return None
    kind, edge, levels = found.groups()
    pins = {pin: bits[0] for pin, bits in cell.pins.items()}
    if kind == "DFFSR":
        preset = Override(pins["S"], levels[0] == "P", ONE)
        overrides = [preset, Override(pins["R"], levels[1] == "P", ZERO)]
    elif kind == "ALDFF":
        overrides = [Override(pins["L"], levels == "P", pins["AD"])]
    else:
        overrides = [Override(pins["R"], levels[0] == "P", levels[1])] if levels else []
    return Flop(pins["C"], edge == "P", pins["D"], overrides, "keep" in cell.attributes)
