"""Times a netlist with OpenSTA: an ideal clock, under the design's constraints."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.constraints.constraints import Constraints
from evoharness.eda_flow.constraints.paths import End, Span
from evoharness.eda_flow.flows.builtin.faults import CPU_LIMIT_S, tool_failure
from evoharness.eda_flow.flows.timing import DesignFault
from evoharness.eda_flow.netlists.netlist import Netlist
from evoharness.eda_flow.technology.library import Library
from evoharness.eda_flow.technology.technology import Technology
from evoharness.eda_flow.tools.opensta import run_opensta
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError

_PERIOD_NS = 1.0
"""Any would do. OpenSTA times each path as one cycle, and its span then gives its period."""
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
    netlist: Netlist,
    wires_ff: Mapping[int, float],
    technology: Technology,
    constraints: Constraints,
) -> list[NetPath]:
    """Worst first, by the period that each needs."""
    library, steps_per_ff = technology.library, 8 / technology.wire_ff_per_reader
    outputs = set(netlist.port_nets("output"))
    # One command for each load, a little rounded, is far quicker than one for each net.
    loads_ff = {net: round(steps_per_ff * ff) / steps_per_ff for net, ff in wires_ff.items()}
    transition_ns, reports = (
        constraints.clock_transition_ns,
        list(_reports(netlist, constraints, library)),
    )
    variables = {
        "clock_port": f"n{netlist.clock}" if netlist.clock else "",
        "reset_port": f"n{netlist.reset}" if netlist.reset else "",
        "period": _PERIOD_NS,
        "clock_transition": technology.times.clock_transition_ns
        if transition_ns is None
        else transition_ns,
        "derate": constraints.derate,
        "paths": _PATHS,
        "through_controls": int(_has_driven_controls(netlist)),
        "wires": _by_value({net: ff for net, ff in loads_ff.items() if net not in outputs}),
        "port_loads": _by_value({net: ff for net, ff in wires_ff.items() if net in outputs}),
        "drivers": _drivers(netlist, constraints, library),
        "reports": " ".join(text for _, text in reports),
    }
    settings = "".join(f"set {name} {{{value}}}\n" for name, value in variables.items())
    driving = {driver.cell for driver in constraints.drivers.values() if driver.cell}
    files = {
        "cells.lib": library.subset({gate.cell for gate in netlist.gates} | driving),
        "netlist.v": netlist.numbered_verilog(library),
    }
    run = run_opensta(settings + Path(__file__).with_suffix(".tcl").read_text(), files, CPU_LIMIT_S)
    if run.returncode != 0:
        raise tool_failure("OpenSTA", run)
    texts = run.output.split("End of report")
    if len(texts) != len(reports) + 1:
        raise ToolError(f"OpenSTA left out a report: {run.output[-500:].strip()}")
    found = [
        (_read_path(path, span, netlist, library), report)
        for report, (span, _) in enumerate(reports)
        for path in texts[report].split("Startpoint: ")[1:]
    ]
    found.sort(key=lambda pair: -pair[0].period_ns)
    if not found or found[0][0].period_ns <= 0:
        cause = "the SDC leaves none" if constraints.from_sdc else "its outputs are constant"
        raise DesignFault(f"The design has no path to time: {cause}.")
    worst = {path.end: report for path, report in reversed(found)}
    return [path for path, report in found if worst[path.end] == report][:_PATHS]


def _reports(
    netlist: Netlist, constraints: Constraints, library: Library
) -> Iterator[tuple[Span, str]]:
    """One for each group of starts and each span that it has, as `sta.tcl` takes them."""
    groups = netlist.path_groups(constraints)
    is_whole = len(groups.starts) == len(groups.ends) == 1

    def pin(index: int, place: int) -> str:
        return f"g{index}/{library.cells[netlist.gates[index].cell].inputs[place]}"

    for starts, spans in zip(groups.starts, groups.spans, strict=True):
        by_span = defaultdict[Span, dict[End, float]](dict)
        for ends, span in zip(groups.ends, spans, strict=True):
            for end, outside_ns in ends.items():
                if span:
                    by_span[span][end] = max(outside_ns, by_span[span].get(end, outside_ns))
        inputs = {net: ns for net, ns in starts.items() if net not in netlist.states}
        first = [pin(netlist.states[net], -1) for net in starts if net in netlist.states]
        for span, ends in by_span.items():
            outputs = {end.key: ns for end, ns in ends.items() if end.kind == "port"}
            last = [pin(*at) for end in ends if end.kind != "port" for at in netlist.pins_at(end)]
            if outputs or last:
                lists = (_by_value(inputs), _by_value(outputs), " ".join(first), " ".join(last))
                yield span, f"{int(is_whole)} {_braced(lists)}"


def _drivers(netlist: Netlist, constraints: Constraints, library: Library) -> str:
    """The SDC's words go to OpenSTA only if they are the library's own."""
    by_driver = defaultdict(list)
    for bit, net in netlist.named_nets("input").items():
        if bit in constraints.drivers:
            by_driver[constraints.drivers[bit]].append(f"n{net}")
    entries = []
    for (transition_ns, name, pin, from_pin), ports in by_driver.items():
        if name:
            cell = library.cells.get(name)
            if cell is None or not cell.arcs:
                raise UsageError(f"The SDC's driving cell {name} is not a gate of the library.")
            pin, from_pin = pin or cell.outputs[0], from_pin or cell.inputs[cell.arcs[0].input]
            if pin not in cell.outputs or from_pin not in cell.inputs:
                raise UsageError(f"The SDC's driving cell {name} has no arc {from_pin} to {pin}.")
        entries.append(_braced([str(transition_ns), name, pin, from_pin, " ".join(ports)]))
    return " ".join(entries)


def _by_value(values: Mapping[int, float]) -> str:
    """A Tcl list of each value, and then the nets that have it."""
    nets = defaultdict(list)
    for net, value in values.items():
        nets[value].append(f"n{net}")
    return " ".join(f"{value} {{{' '.join(names)}}}" for value, names in nets.items())


def _braced(texts: Iterable[str]) -> str:
    return " ".join(f"{{{text}}}" for text in texts)


def _has_driven_controls(netlist: Netlist) -> bool:
    """Whether a register drives any set or clear pin. If not, those arcs only add to slews."""
    registers = [gate for gate in netlist.gates if gate.is_register]
    behind = netlist.behind(net for gate in registers for net in gate.data_inputs[1:])
    return any(gate.outputs[0] in behind for gate in registers)


def _read_path(text: str, span: Span, netlist: Netlist, library: Library) -> NetPath:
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
    needed_ns = _PERIOD_NS - float(slack[1]) + span.margin_ns
    return NetPath(round(needed_ns / span.cycles, 4), arrivals_ns, end)
