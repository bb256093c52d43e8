"""Reads source into registers and the logic between them, in an order that names do not affect."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.aig import FALSE, TRUE, Aig
from evoharness.eda_flow.flows.faults import CPU_LIMIT_S, tool_failure
from evoharness.eda_flow.flows.netlist import Port
from evoharness.eda_flow.flows.timing import DesignFault
from evoharness.eda_flow.process import scratch
from evoharness.eda_flow.yosys import run_yosys

Bit = int | str
"""As Yosys writes it: a signal's number, or "0", "1", "x" or "z"."""

_GATES: dict[str, tuple[str, Callable[..., int]]] = {
    "$_NOT_": ("A", lambda _, a: a ^ 1),
    "$_AND_": ("AB", Aig.both),
    "$_OR_": ("AB", Aig.either),
    "$_XOR_": ("AB", Aig.differ),
    "$_XNOR_": ("AB", lambda aig, a, b: aig.differ(a, b) ^ 1),
    "$_MUX_": ("ABS", Aig.choose),
}
# The Yosys pins for data, clear and preset. The last two are active low.
_REGISTERS: dict[str, tuple[str, str | None, str | None]] = {
    "$_DFF_P_": ("D", None, None),
    "$_DFF_PN0_": ("D", "R", None),
    "$_DFF_PN1_": ("D", None, "R"),
    "$_DFFSR_PNN_": ("D", "R", "S"),
}
_CONSTANTS: dict[Bit, int] = {"0": FALSE, "1": TRUE, "x": FALSE, "z": FALSE}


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
    ports: tuple[Port, ...]
    clock: int | None
    registers: tuple[Register, ...]
    names: dict[int, str]
    """The source's name for each literal that has one."""


def read_logic(design: Design, source: str) -> Logic:
    module = _elaborate(design, source)
    drivers = _drivers(module, design.clock)
    stand_ins: dict[Bit, Bit] = {}
    while True:
        logic, redundant = _build(module, drivers, stand_ins, design.clock)
        if not redundant:
            return logic
        stand_ins = {bit: redundant.get(other, other) for bit, other in stand_ins.items()}
        stand_ins |= redundant


def _elaborate(design: Design, source: str) -> dict[str, Any]:
    parameters = "".join(f" -chparam {name} {value}" for name, value in design.parameters.items())
    script = (
        f"read_verilog -sv -defer design.v\nhierarchy -check -top {design.top}{parameters}\n"
        + Path(__file__).with_name("elaborate.ys").read_text()
    )
    with scratch() as folder:
        (folder / "design.v").write_text(source, encoding="utf-8")
        run = run_yosys(script, folder, cpu_limit_s=CPU_LIMIT_S)
        if run.returncode > 0 and (error := re.search(r"^.*ERROR:.*", run.output, re.MULTILINE)):
            raise DesignFault(f"Synthesis failed: {error[0]}")
        if run.returncode != 0:
            raise tool_failure("Yosys", run)
        modules = json.loads((folder / "gates.json").read_bytes())["modules"]
    return next(module for module in modules.values() if "top" in module["attributes"])


@dataclass(frozen=True, slots=True)
class _Driver:
    operands: tuple[Bit, ...]
    gate: Callable[..., int] | None
    """None for a register."""
    keep: bool = False


def _drivers(module: dict[str, Any], clock: str | None) -> dict[Bit, _Driver]:
    clock_bits = module["ports"].get(clock, {}).get("bits")
    drivers: dict[Bit, _Driver] = {}
    for cell in module["cells"].values():
        kind, pins = cell["type"], cell["connections"]
        if kind in _GATES:
            names, gate = _GATES[kind]
            output, driver = pins["Y"][0], _Driver(tuple([pins[name][0] for name in names]), gate)
        elif kind not in _REGISTERS:
            raise DesignFault(f"The design holds a {kind} cell, which the flow cannot map.")
        elif pins["C"] != clock_bits:
            raise DesignFault("A register is not clocked by the rising edge of the design's clock.")
        else:
            operands = tuple(pins[name][0] if name else "1" for name in _REGISTERS[kind])
            output, driver = pins["Q"][0], _Driver(operands, None, "keep" in cell["attributes"])
        if drivers.setdefault(output, driver) is not driver:
            raise DesignFault("A signal has two drivers.")
    return drivers


def _build(
    module: dict[str, Any],
    drivers: dict[Bit, _Driver],
    stand_ins: dict[Bit, Bit],
    clock: str | None,
) -> tuple[Logic, dict[Bit, Bit]]:
    """The logic that the outputs depend on, and what could stand in for its redundant registers."""
    ports = module["ports"]
    if any(port["direction"] == "inout" for port in ports.values()):
        raise DesignFault("The flow cannot time an inout port.")
    inputs, outputs = (
        [bit for port in ports.values() if port["direction"] == side for bit in port["bits"]]
        for side in ("input", "output")
    )
    states, gates = _reach(outputs, drivers, stand_ins)
    aig = Aig(len(inputs) + len(states))
    literals = _CONSTANTS | {bit: 2 * node for node, bit in enumerate(inputs + states, 1)}
    literals |= {bit: literals[other] for bit, other in stand_ins.items() if other in literals}
    for bit, gate in gates:
        literals[bit] = gate(aig, *[literals.get(b, FALSE) for b in drivers[bit].operands])

    def lookup(bits: Any) -> tuple[int, ...]:
        return tuple(literals.get(bit, FALSE) for bit in bits)

    registers = {bit: Register(literals[bit], *lookup(drivers[bit].operands)) for bit in states}
    logic = Logic(
        aig,
        tuple(
            Port(name, port["direction"] == "input", _bounds(port), lookup(port["bits"]))
            for name, port in ports.items()
        ),
        literals[ports[clock]["bits"][0]] if clock in ports else None,
        tuple(registers.values()),
        _names(module, literals, stand_ins),
    )
    return logic, dict(_redundant({b: r for b, r in registers.items() if not drivers[b].keep}))


def _reach(
    outputs: list[Bit], drivers: dict[Bit, _Driver], stand_ins: dict[Bit, Bit]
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


def _bounds(wire: dict[str, Any]) -> tuple[int, int]:
    low = wire.get("offset", 0)
    high = low + len(wire["bits"]) - 1
    return (low, high) if wire.get("upto") else (high, low)


def _names(
    module: dict[str, Any], literals: dict[Bit, int], stand_ins: dict[Bit, Bit]
) -> dict[int, str]:
    def preference(name: str) -> tuple[bool, bool, int]:
        is_input = module["ports"].get(name, {}).get("direction") == "input"
        return not is_input, "register" not in wires[name]["attributes"], len(name)

    wires = {name: wire for name, wire in module["netnames"].items() if not wire["hide_name"]}
    names: dict[int, str] = {}
    for name in sorted(wires, key=preference):
        left, right = _bounds(wires[name])
        for position, bit in enumerate(wires[name]["bits"]):
            if literals.get(bit, FALSE) > TRUE and bit not in stand_ins:
                index = right + position if left >= right else right - position
                names.setdefault(literals[bit], name if left == right == 0 else f"{name}[{index}]")
    return names
