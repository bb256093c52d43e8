"""The registers and logic that the outputs depend on, in an order that names do not affect."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from evoharness.eda_flow.flows.builtin.aig import FALSE, TRUE, Aig
from evoharness.eda_flow.flows.builtin.elaborate import Driver, Module
from evoharness.eda_flow.flows.builtin.netlist import Port
from evoharness.eda_flow.flows.builtin.sums import Bit
from evoharness.eda_flow.flows.timing import DesignFault


@dataclass(frozen=True)
class Register:
    state: int
    data: int
    clear_n: int
    preset_n: int


@dataclass(frozen=True)
class Logic:
    """The graph's inputs are the input ports' bits, then the registers. Ports hold literals."""

    aig: Aig
    ports: tuple[Port[int], ...]
    registers: tuple[Register, ...]
    names: dict[int, str]
    """The source's name for each literal that has one."""


def build_logic(module: Module) -> Logic:
    """Removing a redundant register can make others so, hence the loop."""
    stand_ins: dict[Bit, Bit] = {}
    while True:
        logic, redundant = _build(module, stand_ins)
        if not redundant:
            return logic
        stand_ins = {bit: redundant.get(other, other) for bit, other in stand_ins.items()}
        stand_ins |= redundant


def _build(module: Module, stand_ins: dict[Bit, Bit]) -> tuple[Logic, dict[Bit, Bit]]:
    """The logic, and what could stand in for each of its redundant registers."""
    inputs = [bit for port in module.ports if port.is_input for bit in port.bits]
    outputs = [bit for port in module.ports if not port.is_input for bit in port.bits]
    drivers = module.drivers
    states, gates = _reach(outputs, drivers, stand_ins)
    aig = Aig(len(inputs) + len(states))
    literals: dict[Bit, int] = {bit: 2 * node for node, bit in enumerate(inputs + states, 1)}
    literals["1"] = TRUE

    def lookup(bits: Iterable[Bit]) -> list[int]:
        """What is undefined or has no driver is zero, as in OpenROAD-flow-scripts."""
        return [literals.get(stand_ins.get(bit, bit), FALSE) for bit in bits]

    for bit, gate in gates:
        literals[bit] = gate(aig, *lookup(drivers[bit].operands))
    registers = {bit: Register(literals[bit], *lookup(drivers[bit].operands)) for bit in states}
    logic = Logic(
        aig,
        tuple(Port(p.name, p.is_input, p.bounds, tuple(lookup(p.bits))) for p in module.ports),
        tuple(registers.values()),
        {literals[bit]: name for bit, name in reversed(module.names) if bit in literals},
    )
    return logic, dict(_redundant({b: r for b, r in registers.items() if not drivers[b].keep}))


def _reach(
    outputs: list[Bit], drivers: dict[Bit, Driver], stand_ins: dict[Bit, Bit]
) -> tuple[list[Bit], list[tuple[Bit, Callable[..., int]]]]:
    """The registers and gates behind the outputs, depth first, each gate after its operands."""
    states: list[Bit] = []
    gates = []
    finished: dict[Bit, bool] = {}
    roots = list(outputs)
    for root in roots:
        stack = [(root, False)]
        while stack:
            bit, leaving = stack.pop()
            bit = stand_ins.get(bit, bit)
            driver = drivers.get(bit)
            if driver is None or finished.get(bit):
                continue
            if driver.gate is None:
                finished[bit] = True
                states.append(bit)
                roots += driver.operands
            elif leaving:
                finished[bit] = True
                gates.append((bit, driver.gate))
            elif bit in finished:
                raise DesignFault("The design has a combinational loop.")
            else:
                finished[bit] = False
                stack.append((bit, True))
                stack += [(operand, False) for operand in driver.operands]
    return states, gates


def _redundant(registers: dict[Bit, Register]) -> Iterator[tuple[Bit, Bit]]:
    """Constant registers and copies, which OpenROAD-flow-scripts removes too."""
    first: dict[tuple[int, int, int], Bit] = {}
    for bit, register in registers.items():
        if register.data in (FALSE, register.state) and register.preset_n == TRUE:
            yield bit, "0"
        elif register.data in (TRUE, register.state) and register.clear_n == TRUE:
            yield bit, "1"
        else:
            original = first.setdefault((register.data, register.clear_n, register.preset_n), bit)
            if original != bit:
                yield bit, original
