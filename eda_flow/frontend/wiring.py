"""A flat netlist of single-bit gates and flip-flops. Each goes by the net that it drives."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.kept_gates import table_of_cell
from evoharness.eda_flow.frontend.module import Cell, Module
from evoharness.eda_flow.frontend.ports import Bit, Port
from evoharness.eda_flow.frontend.tristates import with_release_flags
from evoharness.eda_flow.logic.aig import FALSE, Aig, Function
from evoharness.eda_flow.logic.linear import add_up, operation_terms
from evoharness.eda_flow.logic.tables import function_of
from evoharness.eda_flow.logic.walks import post_order
from evoharness.eda_flow.refusal import Refusal

MAX_GATES = 250_000
MAX_NODES = 4 * MAX_GATES
ZERO, ONE = "0", "1"
HINT, INVARIANT = "hint_", "invariant_"
"""How the names of wires that are meant for the proof begin."""
SUMS = ("$add", "$sub", "$neg", "$mul")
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
    kept: dict[Bit, str] = field(default_factory=dict)
    """The truth table of each of the gates that synthesis must keep whole."""
    others: dict[Bit, Cell] = field(default_factory=dict)
    """Cells that are neither, such as latches."""
    initial: dict[Bit, int] = field(default_factory=dict)
    aliases: dict[str, Bit] = field(default_factory=dict)
    """The net, or the constant, behind every name that the source has for a register."""
    adders: list[tuple[Sequence[Bit], Sequence[tuple[Bit, int]]]] = field(default_factory=list)
    """The result and the weighted inputs of each adder that has been expanded to gates."""
    hints: dict[str, Sequence[Bit]] = field(default_factory=dict)
    """The wires that an author has added for the proof, by name."""
    released: list[int] = field(default_factory=list)
    """The output bits that can be Z."""
    release_flags: Sequence[Bit] = ()
    """For each of those, the net that is high while it is."""

    def build_gates(self, aig: Aig, literals: dict[Bit, int], read: Callable[[Bit], int]) -> None:
        """Gives `literals` the nets that it lacks. Raises `CombinationalLoop`, or `Refusal`."""
        gates = {net: gate for net, gate in self.gates.items() if net not in literals}
        for net in post_order(gates, lambda net: filter(gates.__contains__, gates[net][1])):
            function, operands = gates[net]
            literals[net] = function(aig, *map(read, operands))
            if len(aig) > MAX_NODES:
                raise Refusal(
                    "limits", f"The design is too large: the limit is {MAX_GATES:,} gates."
                )


def data_ports(design: Design, ports: Sequence[Port]) -> list[Port]:
    controls = (design.clock, design.reset and design.reset.name)
    return [port for port in ports if port.direction == "input" and port.name not in controls]


def wiring_of(module: Module, *, overlaps_undefined: bool = False) -> Wiring:
    """Two branches of a `parallel_case` that are both taken give their OR, or are undefined."""
    wiring = Wiring(module.ports, module.bit_names(), initial=module.initial_values())
    wiring.aliases = module.register_names()
    for wire in module.wires:
        if wire.name.rpartition(".")[2].startswith((HINT, INVARIANT)):
            wiring.hints[wire.name] = wire.bits
    flagged, wiring.released = with_release_flags(module)
    if wiring.released:
        wiring.release_flags = flagged.ports[-1].bits
    for cell in flagged.cells:
        if not cell.kind.startswith("$"):
            raise Refusal(
                "structure",
                f"The module `{cell.kind}` is a black box, and in the baseline it is not.",
            )
        if cell.kind in SUMS:
            _add_sum(wiring, cell)
            continue
        for index, net in enumerate(cell.result):
            if not isinstance(net, int):
                continue
            if cell.kind == "$pmux":
                values = cell.pins["B"][index :: len(cell.result)]
                operands = [cell.pins["A"][index], *cell.pins["S"], *values]
                free = overlaps_undefined and "parallel_case" in cell.attributes
                wiring.gates[net] = (
                    (_one_or_undefined, ["x", *operands]) if free else (_one_hot, operands)
                )
            elif cell.kind == "$lut":
                wiring.kept[net] = table_of_cell(cell.parameters)
                wiring.gates[net] = (function_of(wiring.kept[net]), cell.pins["A"][::-1])
            elif cell.kind in GATES:
                operands = [cell.pins[pin][0] for pin in "ABS" if pin in cell.pins]
                wiring.gates[net] = (GATES[cell.kind], operands)
            elif flop := flop_of(cell):
                wiring.flops[net] = flop
            else:
                wiring.others[net] = cell
    return wiring


def _one_hot(aig: Aig, default: int, *choices: int) -> int:
    selects, values = choices[: len(choices) // 2], choices[len(choices) // 2 :]
    return aig.or_(
        aig.any_of(map(aig.and_, selects, values)), aig.and_(aig.any_of(selects) ^ 1, default)
    )


def _one_or_undefined(aig: Aig, undefined: int, default: int, *choices: int) -> int:
    some = several = FALSE
    for select in choices[: len(choices) // 2]:
        some, several = aig.or_(some, select), aig.or_(several, aig.and_(some, select))
    return aig.mux(several, undefined, _one_hot(aig, default, *choices))


def _add_sum(wiring: Wiring, cell: Cell) -> None:
    """One gate makes the whole word, and a gate for each bit picks from that."""
    a, b, word = cell.pins["A"], cell.pins.get("B", []), list[int]()

    def add(aig: Aig, *operands: int) -> int:
        terms = operation_terms(aig, cell.kind, operands[: len(a)], operands[len(a) :], cell.signed)
        word[:] = add_up(aig, terms, len(cell.result))
        return word[0]

    def pick(index: int, _: Aig, __: int) -> int:
        return word[index]

    whole = f"$sum{len(wiring.gates)}"
    wiring.gates[whole] = (add, a + b)
    for index, net in enumerate(cell.result):
        if isinstance(net, int):
            wiring.gates[net] = (partial(pick, index), [whole])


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
