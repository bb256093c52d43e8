"""Maps logic to Nangate45 cells for speed, with ABC, and adds the registers and port buffers."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from evoharness.eda_flow.flows.aig import FALSE, TRUE
from evoharness.eda_flow.flows.faults import CPU_LIMIT_S, DEADLINE_S, tool_failure
from evoharness.eda_flow.flows.library import library
from evoharness.eda_flow.flows.logic import Logic
from evoharness.eda_flow.flows.names import net_names
from evoharness.eda_flow.flows.netlist import Gate, Netlist
from evoharness.eda_flow.process import run_tool, scratch
from evoharness.eda_flow.yosys import abc_path

_LOGIC_CELL = re.compile(r"(N?AND|N?OR|XN?OR|AOI|OAI|MUX|INV|BUF)\d*_X\d+")
_DONT_USE = ("AOI211_X1", "OAI211_X1")
_CONSTRAINTS = "set_driving_cell BUF_X1\nset_load 3.898\n"
_SCRIPT = "&dch; &nf; &put; buffer -p -c; topo; upsize -c; dnsize -c"
_TIES = {FALSE: "LOGIC0_X1", TRUE: "LOGIC1_X1"}


def map_logic(top: str, logic: Logic) -> Netlist:
    """The graph's inputs keep their literals as net numbers, as do the two constants."""
    fresh = itertools.count(2 * (logic.aig.inputs + 1))
    inputs = [bit for port in logic.ports if port.is_input for bit in port.bits]
    outputs = [bit for port in logic.ports if not port.is_input for bit in port.bits]
    pins = [(r.data, *(c for c in (r.clear_n, r.preset_n) if c != TRUE)) for r in logic.registers]
    wanted = dict.fromkeys([*outputs, *itertools.chain.from_iterable(pins)])
    direct = {FALSE, TRUE, *range(2, 2 * logic.aig.inputs + 1, 2)}
    gates, nets = _run_abc(logic, [bit for bit in wanted if bit not in direct], fresh)
    nets |= {bit: bit for bit in direct}
    gates += [Gate(cell, (), (bit,)) for bit, cell in _TIES.items() if bit in wanted]

    pads = {bit: next(fresh) for bit in inputs}
    resets = {control for _, *controls in pins for control in controls}
    trees = {bit: pads.get(bit) or next(fresh) for bit in resets}
    gates += [Gate("BUF_X8", (nets[bit],), (trees[bit],)) for bit in resets if bit not in pads]
    for register, (data, *controls) in zip(logic.registers, pins, strict=True):
        cell = "DFF" + "R" * (register.clear_n != TRUE) + "S" * (register.preset_n != TRUE) + "_X1"
        connected = (nets[data], *(trees[bit] for bit in controls), pads[logic.clock or 0])
        gates.append(Gate(cell, connected, (register.state,)))

    ports = []
    for port in logic.ports:
        bits = tuple(pads[bit] if port.is_input else next(fresh) for bit in port.bits)
        ports.append(replace(port, bits=bits))
        if not port.is_input:
            gates += [
                Gate("BUF_X1", (nets[b],), (n,)) for b, n in zip(port.bits, bits, strict=True)
            ]
    read = {net for gate in gates for net in gate.inputs}
    gates = [Gate("BUF_X4", (pads[bit],), (bit,)) for bit in inputs if bit in read] + gates
    netlist = Netlist(top, tuple(ports), pads.get(logic.clock or 0), tuple(gates), {})
    return replace(netlist, names=net_names(logic, netlist))


def _run_abc(
    logic: Logic, outputs: list[int], fresh: Iterator[int]
) -> tuple[list[Gate], dict[int, int]]:
    """The gates, each after those that it reads, and the net of each output."""
    if not outputs:
        return [], {}
    cells = library().cells
    usable = [name for name in cells if _LOGIC_CELL.fullmatch(name) and name not in _DONT_USE]
    script = (
        f"read_lib -w cells.lib; read_constr constraints; &r logic.aig; {_SCRIPT}; "
        "write_blif mapped.blif"
    )
    with scratch() as folder:
        (folder / "cells.lib").write_text(library().subset(usable))
        (folder / "constraints").write_text(_CONSTRAINTS)
        (folder / "logic.aig").write_bytes(logic.aig.to_aiger(outputs))
        argv = [abc_path(), "-s", "-q", script]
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
        elif keyword == ".gate":
            *operands, result = [word.partition("=")[2] for word in words[1:]]
            nets[result] = next(fresh)
            cell = {"_const0_": _TIES[FALSE], "_const1_": _TIES[TRUE]}.get(words[0], words[0])
            gates.append(Gate(cell, tuple([nets[name] for name in operands]), (nets[result],)))
    return gates, {bit: nets[name] for bit, name in zip(outputs, results, strict=True)}
