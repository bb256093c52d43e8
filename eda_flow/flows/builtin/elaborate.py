"""Has Yosys reduce the source to single-bit gates and registers, and reads the result."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin.aig import Aig
from evoharness.eda_flow.flows.builtin.faults import CPU_LIMIT_S, tool_failure
from evoharness.eda_flow.flows.builtin.netlist import Port
from evoharness.eda_flow.flows.builtin.sums import Bit, sum_of_products
from evoharness.eda_flow.flows.timing import DesignFault
from evoharness.eda_flow.tools.process import scratch
from evoharness.eda_flow.tools.yosys import run_yosys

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


@dataclass(frozen=True, slots=True)
class Driver:
    operands: tuple[Bit, ...]
    gate: Callable[..., int] | None
    """None for a register, whose operands are its data, clear and preset."""
    keep: bool = False


@dataclass(frozen=True)
class Module:
    ports: tuple[Port[Bit], ...]
    drivers: dict[Bit, Driver]
    names: list[tuple[Bit, str]]
    """Every name that the source gives a bit: inputs first, then registers, then the shortest."""


def elaborate(design: Design, source: str) -> Module:
    module = _run_yosys(design, source)
    ports = module["ports"]
    if any(port["direction"] == "inout" for port in ports.values()):
        raise DesignFault("The flow cannot time an inout port.")
    if not any(port["direction"] == "output" for port in ports.values()):
        raise DesignFault("The design has no path to time: it has no output.")
    wires = {name: wire for name, wire in module["netnames"].items() if not wire["hide_name"]}

    def signal(name: str) -> Port[Bit]:
        bits, low = wires[name]["bits"], wires[name].get("offset", 0)
        high = low + len(bits) - 1
        is_input = name in ports and ports[name]["direction"] == "input"
        return Port(
            name, is_input, (low, high) if "upto" in wires[name] else (high, low), tuple(bits)
        )

    signals = sorted(
        map(signal, wires),
        key=lambda s: (not s.is_input, "register" not in wires[s.name]["attributes"], len(s.name)),
    )
    return Module(
        tuple(map(signal, ports)),
        _drivers(module["cells"], ports.get(design.clock, {}).get("bits")),
        [pair for s in signals for pair in zip(s.bits, s.bit_names(s.name), strict=True)],
    )


def _run_yosys(design: Design, source: str) -> dict[str, Any]:
    # An instance sets the parameters, since `hierarchy -chparam` would make them unsigned.
    overrides = ", ".join(f".{name}({value})" for name, value in design.parameters.items())
    wrapper = f"module \\parameters.wrapper ; {design.top} #({overrides}) top (); endmodule\n"
    script = Path(__file__).with_name("elaborate.ys").read_text()
    with scratch() as folder:
        (folder / "design.v").write_text(source + "\n", encoding="utf-8")
        (folder / "wrapper.v").write_text(wrapper)
        run = run_yosys(script, folder, cpu_limit_s=CPU_LIMIT_S)
        error = re.search(r"^.*ERROR:.*", run.output, re.MULTILINE)
        if run.returncode > 0 and error:
            raise DesignFault(f"Synthesis failed: {error[0]}")
        if run.returncode != 0:
            raise tool_failure("Yosys", run)
        written = json.loads((folder / "gates.json").read_bytes())
    modules: dict[str, dict[str, Any]] = written["modules"]
    return next(module for module in modules.values() if "top" in module["attributes"])


def _drivers(cells: dict[str, Any], clock_bits: list[Bit] | None) -> dict[Bit, Driver]:
    drivers: dict[Bit, Driver] = {}

    def drive(bit: Bit, driver: Driver) -> None:
        if drivers.setdefault(bit, driver) is not driver:
            raise DesignFault("A signal has two drivers.")

    def emit(kind: str, a: Bit, b: Bit) -> Bit:
        drive(bit := -1 - len(drivers), Driver((a, b), _GATES[kind][1]))
        return bit

    for cell in cells.values():
        kind, pins = cell["type"], cell["connections"]
        if kind in _GATES:
            names, gate = _GATES[kind]
            drive(pins["Y"][0], Driver(tuple([pins[name][0] for name in names]), gate))
        elif kind == "$macc_v2":
            for bit, result in zip(pins["Y"], sum_of_products(cell, emit), strict=True):
                drive(bit, Driver((result, "1"), Aig.both))
        elif kind not in _REGISTERS:
            raise DesignFault(f"The design holds a {kind} cell, which the flow cannot map.")
        elif pins["C"] != clock_bits:
            raise DesignFault("The design has a latch, or a register off its clock's rising edge.")
        else:
            operands = tuple(pins[name][0] if name else "1" for name in _REGISTERS[kind])
            drive(pins["Q"][0], Driver(operands, None, "keep" in cell["attributes"]))
    return drivers
