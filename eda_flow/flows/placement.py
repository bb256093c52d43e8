"""Places a netlist with Coloquinte and estimates each net's wire from where its pins are."""

from __future__ import annotations

import json
import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from evoharness.eda_flow.flows.faults import CPU_LIMIT_S, DEADLINE_S, tool_failure
from evoharness.eda_flow.flows.library import library
from evoharness.eda_flow.flows.netlist import Netlist
from evoharness.eda_flow.flows.timing import FlowSettings
from evoharness.eda_flow.process import run_tool, scratch

Point = tuple[float, float]

WIRE_FF_PER_UM = 0.104
_ROW_UM = 1.4
_UNITS_PER_UM = 100
X = {}


def place(netlist: Netlist, settings: FlowSettings) -> list[Point]:
    """The centre of each gate, in micrometres."""
    cells = library().cells
    # Widening each cell makes the placer pack them no closer than the density allows.
    scale = _UNITS_PER_UM / _ROW_UM / settings.density
    widths = [round(cells[gate.cell].area_um2 * scale) for gate in netlist.gates]
    rows = math.ceil(math.sqrt(netlist.area_um2 / settings.utilization) / _ROW_UM) + 2
    row_height = round(_ROW_UM * _UNITS_PER_UM)
    nets = [gates for gates in _signal_nets(netlist).values() if len(gates) > 1]
    circuit = {
        "widths": widths,
        "row_height": row_height,
        "side": rows * row_height,
        "nets": nets,
        **X,
    }
    with scratch() as folder:
        (folder / "circuit.json").write_text(json.dumps(circuit))
        argv = [sys.executable, "-P", Path(__file__).with_name("placer.py")]
        run = run_tool(argv, folder, deadline_s=DEADLINE_S, cpu_limit_s=CPU_LIMIT_S)
        if run.returncode != 0:
            raise tool_failure("Coloquinte", run)
        X["log"] = run.output
        centres = json.loads((folder / "centres.json").read_bytes())
    return [(round(x / _UNITS_PER_UM, 2), round(y / _UNITS_PER_UM, 2)) for x, y in centres]


def wire_loads_ff(netlist: Netlist, centres: Sequence[Point]) -> dict[int, float]:
    return {
        net: WIRE_FF_PER_UM * tree_length_um([centres[gate] for gate in gates])
        for net, gates in _signal_nets(netlist).items()
    }


def tree_length_um(pins: Sequence[Point]) -> float:
    """Half the box's perimeter, or for many pins Chung and Hwang's Steiner tree estimate."""
    xs, ys = zip(*pins, strict=True)
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    if len(pins) <= 3:
        return width + height
    return max(width + height, (0.76 * math.sqrt(len(pins)) + 0.71) * math.sqrt(width * height))


def _signal_nets(netlist: Netlist) -> dict[int, list[int]]:
    """The gates on each net, less the clock's and the resets' pins, which get trees later."""
    gates = defaultdict(list)
    for index, gate in enumerate(netlist.gates):
        is_register = gate.cell.startswith("DFF")
        for net in {*gate.outputs, *(gate.inputs[:1] if is_register else gate.inputs)}:
            gates[net].append(index)
    return gates
