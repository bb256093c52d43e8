"""Times a netlist with OpenSTA: an ideal clock, and the ports' delays of the routed flow."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.flows.builtin.faults import CPU_LIMIT_S, DEADLINE_S, tool_failure
from evoharness.eda_flow.flows.builtin.netlist import Netlist
from evoharness.eda_flow.flows.library import library
from evoharness.eda_flow.flows.timing import IO_DELAY_NS, DesignFault
from evoharness.eda_flow.tools.process import ToolError, run_tool, scratch

_PERIOD_NS = 1.0
"""Any would do: every path starts and ends at a rising edge, so slack follows the period."""
_PATHS = 32
_POINT = re.compile(r"(-?\d+\.\d+) [v^] (?:g(\d+)/(\w+)|n(\d+)) \(")


@dataclass(frozen=True)
class NetPath:
    period_ns: float
    arrivals_ns: dict[int, float]
    """The nets along the path, from an input port or a register's output."""
    end: int
    """An output port, or the output of the register at which the path ends."""


def slowest_paths(netlist: Netlist, wires_ff: Mapping[int, float]) -> list[NetPath]:
    """Worst first."""
    # One command for each load, to the nearest 0.05 fF, is far quicker than one for each net.
    by_load = defaultdict(list)
    for net, load_ff in wires_ff.items():
        by_load[round(20 * load_ff) / 20].append(f"n{net}")
    variables = {
        "clock_port": f"n{netlist.clock}" if netlist.clock else "",
        "reset_port": f"n{netlist.reset}" if netlist.reset else "",
        "period": _PERIOD_NS,
        "io_delay": IO_DELAY_NS,
        "paths": _PATHS,
        "wires": " ".join(f"{load} {{{' '.join(nets)}}}" for load, nets in by_load.items()),
    }
    settings = "".join(f"set {name} {{{value}}}\n" for name, value in variables.items())
    with scratch() as folder:
        (folder / "cells.lib").write_text(library().subset({gate.cell for gate in netlist.gates}))
        (folder / "netlist.v").write_text(netlist.numbered_verilog())
        (folder / "sta.tcl").write_text(settings + Path(__file__).with_name("sta.tcl").read_text())
        argv = ["sta", "-no_init", "-no_splash", "-exit", "sta.tcl"]
        run = run_tool(argv, folder, deadline_s=DEADLINE_S, cpu_limit_s=CPU_LIMIT_S)
    if run.returncode != 0:
        raise tool_failure("OpenSTA", run)
    return read_report(run.output, netlist)


def read_report(report: str, netlist: Netlist) -> list[NetPath]:
    # OpenSTA carries on after an error or a missing cell, to a slack that looks right.
    if complaint := re.search(r"^(Error|Warning)\b.*", report, re.MULTILINE):
        raise ToolError(f"OpenSTA: {complaint[0]}")
    if not report.rstrip().endswith("end of report"):
        raise ToolError(f"OpenSTA stopped early: {report[-500:].strip()}")
    paths = [_read_path(text, netlist) for text in report.split("Startpoint: ")[1:]]
    if not paths:
        raise DesignFault("The design has no path to time: its outputs are constant.")
    return sorted(paths, key=lambda path: -path.period_ns)[:_PATHS]


def _read_path(text: str, netlist: Netlist) -> NetPath:
    slack = re.search(r"(-?\d+\.\d+) +slack", text)
    if slack is None:
        raise ToolError(f"OpenSTA gave a path with no slack: {text[-500:].strip()}")
    arrivals_ns: dict[int, float] = {}
    end = 0
    for time, index, pin, port in _POINT.findall(text.partition("data arrival time")[0]):
        if port:
            end = int(port)
            arrivals_ns[end] = float(time)
            continue
        gate = netlist.gates[int(index)]
        pins = list(library().cells[gate.cell].outputs)
        end = gate.outputs[0]
        if pin in pins:
            arrivals_ns[gate.outputs[pins.index(pin)]] = float(time)
    return NetPath(round(_PERIOD_NS - float(slack[1]), 4), arrivals_ns, end)
