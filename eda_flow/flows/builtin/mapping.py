"""Maps logic to Nangate45 cells for speed. Buffers and sizes are chosen later, with the wires."""

from __future__ import annotations

import graphlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin.adders import cut_adders
from evoharness.eda_flow.flows.builtin.aig import FALSE, TRUE, Aig
from evoharness.eda_flow.flows.builtin.faults import CPU_LIMIT_S, DEADLINE_S, tool_failure
from evoharness.eda_flow.flows.builtin.logic import Logic
from evoharness.eda_flow.flows.builtin.names import net_names
from evoharness.eda_flow.flows.builtin.netlist import Gate, Netlist
from evoharness.eda_flow.flows.library import DONT_USE, library
from evoharness.eda_flow.tools.process import ToolError, run_tool, scratch
from evoharness.eda_flow.tools.yosys import abc_path

_LOGIC_CELL = re.compile(r"(N?AND|N?OR|XN?OR|AOI|OAI|MUX|INV|BUF)\d*_X\d+")
# OpenROAD-flow-scripts runs the second half of the thorough script five times, to little effect.
_THOROUGH = "&dch; &nf; &st; &syn2; &if -g -K 6; &synch2; &nf"
_QUICK = "&syn2; &if -g -K 6; &st; &nf"
_MOST_THOROUGH_GATES = 3000
"""Past this the thorough script's search for equivalent signals takes most of the flow's time."""
_TIES = {FALSE: "LOGIC0_X1", TRUE: "LOGIC1_X1"}


def map_logic(design: Design, logic: Logic) -> Netlist:
    """The graph's inputs keep their literals as net numbers, as do the two constants."""
    outputs = [bit for port in logic.ports if not port.is_input for bit in port.bits]
    pins = [(r.data, *(c for c in (r.clear_n, r.preset_n) if c != TRUE)) for r in logic.registers]
    gates, nets, fresh = _map_roots(logic.aig, [*outputs, *itertools.chain(*pins)])

    ports = tuple(replace(p, bits=tuple(next(fresh) for _ in p.bits)) for p in logic.ports)
    pads = {}
    for inside, port in zip(logic.ports, ports, strict=True):
        for bit, pad in zip(inside.bits, port.bits, strict=True):
            if port.is_input:
                pads[bit] = pad
            else:
                gates.append(Gate("BUF_X1", (nets[bit],), (pad,)))
    named = {port.name: port.bits[0] for port in ports}
    clock = named.get(design.clock) if design.clock else None
    reset = named.get(design.reset.name) if design.reset else None
    for register, (data, *controls) in zip(logic.registers, pins, strict=True):
        assert clock is not None
        cell = "DFF" + "R" * (register.clear_n != TRUE) + "S" * (register.preset_n != TRUE) + "_X1"
        # The trees of the clock and of a reset that comes straight from its port are left out.
        resets = [pads.get(bit, nets[bit]) for bit in controls]
        gates.append(Gate(cell, (nets[data], *resets, clock), (register.state,)))
    read = {net for gate in gates for net in gate.inputs}
    gates += [Gate("BUF_X4", (pad,), (bit,)) for bit, pad in pads.items() if bit in read]
    netlist = Netlist(design.top, ports, clock, reset, _in_order(gates), {})
    return replace(netlist, names=net_names(logic, netlist))


def _map_roots(aig: Aig, roots: list[int]) -> tuple[list[Gate], dict[int, int], Iterator[int]]:
    """The gates, the net of each root, and the net numbers that are still free."""
    cut, adders, cut_roots = cut_adders(aig, roots)
    fresh = itertools.count(2 * (cut.inputs + 1))
    wanted = dict.fromkeys(itertools.chain(cut_roots, *(adder.inputs for adder in adders)))
    direct = {FALSE, TRUE, *range(2, 2 * cut.inputs + 1, 2)}
    gates, nets = _run_abc(cut, [bit for bit in wanted if bit not in direct], fresh)
    nets |= {bit: bit for bit in direct}
    gates += [Gate(cell, (), (bit,)) for bit, cell in _TIES.items() if bit in wanted]
    for adder in adders:
        cell = "FA_X1" if len(adder.inputs) == 3 else "HA_X1"
        gates.append(Gate(cell, tuple(nets[bit] for bit in adder.inputs), (adder.carry, adder.sum)))
    return gates, {root: nets[bit] for root, bit in zip(roots, cut_roots, strict=True)}, fresh


def _run_abc(
    aig: Aig, outputs: list[int], fresh: Iterator[int]
) -> tuple[list[Gate], dict[int, int]]:
    """The gates, and the net of each output."""
    if not outputs:
        return [], {}
    cells = library().cells
    usable = [name for name in cells if _LOGIC_CELL.fullmatch(name) and name not in DONT_USE]
    steps = _THOROUGH if len(aig.gates) <= _MOST_THOROUGH_GATES else _QUICK
    script = f"read_lib -w cells.lib; &r logic.aig; {steps}; &put; write_blif mapped.blif"
    with scratch() as folder:
        (folder / "cells.lib").write_text(library().subset(usable))
        (folder / "logic.aig").write_bytes(aig.to_aiger(outputs))
        argv = [str(abc_path()), "-s", "-q", script]
        run = run_tool(argv, folder, deadline_s=DEADLINE_S, cpu_limit_s=CPU_LIMIT_S)
        if run.returncode != 0 or not (folder / "mapped.blif").is_file():
            raise tool_failure("ABC", run)
        lines = (folder / "mapped.blif").read_text().replace("\\\n", "").splitlines()
    gates, nets, results = [], {}, []
    for keyword, *words in filter(None, map(str.split, lines)):
        if keyword == ".inputs":
            nets = {name: 2 * node for node, name in enumerate(words, 1)}
        elif keyword == ".outputs":
            results = words
        elif keyword == ".barbuf":
            nets[words[1]] = nets[words[0]]
        elif keyword == ".gate":
            cell = {"_const0_": _TIES[FALSE], "_const1_": _TIES[TRUE]}.get(words[0], words[0])
            *operands, result = [word.partition("=")[2] for word in words[1:]]
            if cell.startswith("BUF"):
                nets[result] = nets[operands[0]]
            else:
                nets[result] = next(fresh)
                gates.append(Gate(cell, tuple([nets[name] for name in operands]), (nets[result],)))
    return gates, {bit: nets[name] for bit, name in zip(outputs, results, strict=True)}


def _in_order(gates: list[Gate]) -> tuple[Gate, ...]:
    """Registers first, and every other gate after the gates that it reads."""
    logic = [gate for gate in gates if not gate.is_register]
    drivers = {net: gate for gate in logic for net in gate.outputs}
    sorter = graphlib.TopologicalSorter(
        {gate: [drivers[net] for net in gate.inputs if net in drivers] for gate in logic}
    )
    try:
        return (*(gate for gate in gates if gate.is_register), *sorter.static_order())
    except graphlib.CycleError as error:
        raise ToolError("ABC, which cannot see through adders, made a loop through one.") from error
