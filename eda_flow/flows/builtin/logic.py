"""The registers and logic that the outputs depend on, in an order that names do not affect."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evoharness.eda_flow.flows.builtin.faults import CPU_LIMIT_S
from evoharness.eda_flow.flows.builtin.sums import expand_sums
from evoharness.eda_flow.flows.timing import DesignFault
from evoharness.eda_flow.frontend.elaborate import Elaborated, lower
from evoharness.eda_flow.frontend.ports import Bit, Direction, Port, bits_of
from evoharness.eda_flow.frontend.wiring import ONE, ZERO, Flop, Wiring, wiring_of
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig
from evoharness.eda_flow.logic.walks import CombinationalLoop, post_order
from evoharness.eda_flow.netlists.netlist import Gate
from evoharness.eda_flow.technology.library import Library

_COMPARISON_OR_VALUE = re.compile(
    r"(?m)^ *cell \$(?:eq|ne)x? (?s:.*?)^ *end$|^( *(?:assign|connect|update|memwr) .*'[01x]*z.*)"
)
"""In Yosys's own format: a whole comparison, or another line with a Z in a value."""


@dataclass(frozen=True)
class Register:
    state: int
    data: int
    clear_n: int
    preset_n: int


@dataclass(frozen=True)
class Logic:
    """The graph's inputs are the input ports' bits, the registers, then the kept gates."""

    aig: Aig
    ports: dict[Port, list[int]]
    """Each with a literal for each of its bits."""
    registers: tuple[Register, ...]
    kept: tuple[Gate, ...]
    """The cells that the source has chosen for itself, on literals."""
    names: dict[int, str]
    """The source's name for each literal that has one."""
    wiring: Wiring
    flops: dict[Bit, int]
    """The state of each of the wiring's flip-flops that is left."""
    stand_ins: dict[Bit, Bit]
    """What replaces each of the others."""

    def port_literals(self, direction: Direction) -> list[int]:
        return [n for port, word in self.ports.items() if port.direction == direction for n in word]


def build_logic(source: Elaborated, clock: str | None, library: Library, order: int = 0) -> Logic:
    source = replace(source, rtlil=_released_as_zero(source.rtlil))
    wiring = wiring_of(lower(source, Path(__file__).with_suffix(".ys"), CPU_LIMIT_S))
    expand_sums(wiring)
    clocks = [bit for port in wiring.ports if port.name == clock for bit in port.bits]
    if bits_of(wiring.ports, "inout"):
        raise DesignFault("The flow cannot time an inout port.")
    if not bits_of(wiring.ports, "output"):
        raise DesignFault("The design has no path to time: it has no output.")
    if any([flop.clock] != clocks for flop in wiring.flops.values()):
        raise DesignFault("The design has a latch, or a register off its clock's rising edge.")
    for cell in wiring.others.values():
        raise DesignFault(f"The design holds a {cell.kind} cell, which the flow cannot map.")

    # Removing a redundant register can make others so.
    stand_ins: dict[Bit, Bit] = {}
    while True:
        logic, redundant = _build(wiring, stand_ins, library, order)
        if not redundant:
            return logic
        stand_ins = {bit: redundant.get(other, other) for bit, other in stand_ins.items()}
        stand_ins |= redundant


def _released_as_zero(rtlil: str) -> str:
    """Yosys takes Z for undefined, and would drop a three-state driver's enable with its path."""

    def driven(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        return re.sub(r"(?<= )\d+'[01xz]+", lambda value: value[0].replace("z", "0"), found[1])

    return _COMPARISON_OR_VALUE.sub(driven, rtlil)


def _build(
    wiring: Wiring, stand_ins: dict[Bit, Bit], library: Library, order: int
) -> tuple[Logic, dict[Bit, Bit]]:
    """The logic, and what could stand in for each of its redundant registers."""
    inputs, flops = bits_of(wiring.ports, "input"), wiring.flops
    states, gates = _reach(wiring, stand_ins, ends := bits_of(wiring.ports, "output"))
    if order:
        random.Random(order).shuffle(ends := ends + states)
        states, gates = _reach(wiring, stand_ins, ends)
    aig = Aig()
    cells = {
        bit: c for bit in gates if bit in wiring.kept and (c := library.gate(wiring.kept[bit]))
    }
    leaves = [*inputs, *states, *cells]
    literals = dict(zip(leaves, aig.variables(len(leaves)), strict=True))
    literals[ONE] = TRUE

    def lookup(bits: Iterable[Bit]) -> list[int]:
        """What is undefined or has no driver is zero, as in OpenROAD-flow-scripts."""
        return [literals.get(stand_ins.get(bit, bit), FALSE) for bit in bits]

    kept = []
    for bit in gates:
        function, operands = wiring.gates[bit]
        if bit in cells:
            cell, pins = cells[bit]
            kept.append(
                Gate(cell.name, tuple(lookup([operands[i] for i in pins])), (literals[bit],))
            )
        else:
            literals[bit] = function(aig, *lookup(operands))
    registers = {bit: Register(literals[bit], *lookup(_pins(flops[bit]))) for bit in states}
    logic = Logic(
        aig,
        {port: lookup(port.bits) for port in wiring.ports},
        tuple(registers.values()),
        tuple(kept),
        {literals[bit]: name for bit, name in reversed(wiring.names.items()) if bit in literals},
        wiring,
        {bit: register.state for bit, register in registers.items()},
        stand_ins,
    )
    removable = {bit: register for bit, register in registers.items() if not flops[bit].keep}
    return logic, dict(_redundant(removable, wiring.initial))


def _pins(flop: Flop) -> list[Bit]:
    """Its data, clear and preset. The script has made the last two active low."""
    controls = {override.value: override.control for override in flop.overrides}
    return [flop.data, controls.get(ZERO, ONE), controls.get(ONE, ONE)]


def _reach(
    wiring: Wiring, stand_ins: dict[Bit, Bit], ends: list[Bit]
) -> tuple[list[Bit], list[Bit]]:
    """The registers and gates behind `ends`, depth first, each gate after its operands."""

    def replaced(bits: Iterable[Bit]) -> list[Bit]:
        return [stand_ins.get(bit, bit) for bit in bits]

    gates, roots, order = wiring.gates, replaced(ends), []
    try:
        for bit in post_order(roots, lambda b: replaced(gates[b][1])[::-1] if b in gates else ()):
            order.append(bit)
            roots += replaced(_pins(wiring.flops[bit])) if bit in wiring.flops else ()
    except CombinationalLoop:
        raise DesignFault("The design has a combinational loop.") from None
    return [bit for bit in order if bit in wiring.flops], [bit for bit in order if bit in gates]


def _redundant(
    registers: dict[Bit, Register], initial: dict[Bit, int]
) -> Iterator[tuple[Bit, Bit]]:
    """Constant registers and copies, which OpenROAD-flow-scripts removes too."""
    first: dict[tuple[int | None, ...], Bit] = {}
    for bit, register in registers.items():
        data, value = register.data, initial.get(bit)
        if data in (FALSE, register.state) and register.preset_n == TRUE and value != 1:
            yield bit, ZERO
        elif data in (TRUE, register.state) and register.clear_n == TRUE and value != 0:
            yield bit, ONE
        else:
            original = first.setdefault((data, register.clear_n, register.preset_n, value), bit)
            if original != bit:
                yield bit, original
