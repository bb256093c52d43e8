"""Times a netlist with OpenSTA: an ideal clock, and the ports' delays of the routed flow."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.flows.builtin.faults import CPU_LIMIT_S, tool_failure
from evoharness.eda_flow.flows.builtin.netlist import Netlist
from evoharness.eda_flow.flows.timing import DesignFault
from evoharness.eda_flow.technology.library import Library
from evoharness.eda_flow.technology.technology import Technology
from evoharness.eda_flow.tools.opensta import run_opensta
from evoharness.eda_flow.tools.process import ToolError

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


def slowest_paths(
    netlist: Netlist, wires_ff: Mapping[int, float], technology: Technology
) -> list[NetPath]:
    """Worst first."""
    library, steps_per_ff = technology.library, 8 / technology.wire_ff_per_reader
    # One command for each load, a little rounded, is far quicker than one for each net.
    by_load = defaultdict(list)
    for net, load_ff in wires_ff.items():
        by_load[round(steps_per_ff * load_ff) / steps_per_ff].append(f"n{net}")
    variables = {
        "clock_port": f"n{netlist.clock}" if netlist.clock else "",
        "reset_port": f"n{netlist.reset}" if netlist.reset else "",
        "period": _PERIOD_NS,
        "io_delay": technology.times.io_delay_ns,
        "clock_transition": technology.times.clock_transition_ns,
        "paths": _PATHS,
        "through_controls": int(_has_driven_controls(netlist)),
        "wires": " ".join(f"{load} {{{' '.join(nets)}}}" for load, nets in by_load.items()),
    }
    settings = "".join(f"set {name} {{{value}}}\n" for name, value in variables.items())
    files = {
        "cells.lib": library.subset({gate.cell for gate in netlist.gates}),
        "netlist.v": netlist.numbered_verilog(library),
    }
    run = run_opensta(settings + Path(__file__).with_suffix(".tcl").read_text(), files, CPU_LIMIT_S)
    if run.returncode != 0:
        raise tool_failure("OpenSTA", run)
    paths = [_read_path(text, netlist, library) for text in run.output.split("Startpoint: ")[1:]]
    if not paths:
        raise DesignFault("The design has no path to time: its outputs are constant.")
    return sorted(paths, key=lambda path: -path.period_ns)[:_PATHS]


def _has_driven_controls(netlist: Netlist) -> bool:
    """Whether a register drives any set or clear pin. If not, those arcs only add to slews."""
    registers = [gate for gate in netlist.gates if gate.is_register]
    behind = netlist.behind(net for gate in registers for net in gate.data_inputs[1:])
    return any(gate.outputs[0] in behind for gate in registers)


def _read_path(text: str, netlist: Netlist, library: Library) -> NetPath:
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
        pins = library.cells[gate.cell].outputs
        end = gate.outputs[0]
        if pin in pins:
            arrivals_ns[gate.outputs[pins.index(pin)]] = float(time)
    return NetPath(round(_PERIOD_NS - float(slack[1]), 4), arrivals_ns, end)
