"""Places a netlist with Coloquinte."""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path

from evoharness.eda_flow.flows.builtin.faults import CPU_LIMIT_S, DEADLINE_S, tool_failure
from evoharness.eda_flow.flows.builtin.netlist import Netlist
from evoharness.eda_flow.flows.builtin.wires import Point, gates_on_nets
from evoharness.eda_flow.flows.library import library
from evoharness.eda_flow.flows.timing import FlowSettings
from evoharness.eda_flow.tools.process import run_tool, scratch

_ROW_UM = 1.4
_UNITS_PER_UM = 100


def place(netlist: Netlist, settings: FlowSettings) -> list[Point]:
    """The centre of each gate, in micrometres."""
    cells = library().cells
    # Widening each cell makes the placer pack them no closer than the density allows.
    scale = _UNITS_PER_UM / _ROW_UM / max(settings.density, settings.utilization)
    widths = [round(cells[gate.cell].area_um2 * scale) for gate in netlist.gates]
    rows = math.ceil(math.sqrt(netlist.area_um2 / settings.utilization) / _ROW_UM) + 2
    row_height = round(_ROW_UM * _UNITS_PER_UM)
    circuit = {
        "widths": widths,
        "row_height": row_height,
        "side": rows * row_height,
        "nets": list(gates_on_nets(netlist).values()),
    }
    with scratch() as folder:
        (folder / "circuit.json").write_text(json.dumps(circuit))
        argv = [sys.executable, "-P", str(Path(__file__).with_name("placer.py"))]
        run = run_tool(argv, folder, deadline_s=DEADLINE_S, cpu_limit_s=CPU_LIMIT_S)
        if run.returncode != 0:
            raise tool_failure("Coloquinte", run)
        centres = json.loads((folder / "centres.json").read_bytes())
    return [(round(x / _UNITS_PER_UM, 2), round(y / _UNITS_PER_UM, 2)) for x, y in centres]
