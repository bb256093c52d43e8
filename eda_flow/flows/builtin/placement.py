"""Places a netlist with Coloquinte."""

import json
import math
import sys

from evoharness.eda_flow.flows.builtin import placer
from evoharness.eda_flow.flows.builtin.faults import CPU_LIMIT_S, tool_failure
from evoharness.eda_flow.flows.timing import FlowSettings
from evoharness.eda_flow.netlists.netlist import Netlist
from evoharness.eda_flow.netlists.wires import Point, gates_on_nets
from evoharness.eda_flow.technology.technology import Technology
from evoharness.eda_flow.tools.process import run_on_files

_ROW_HEIGHT = 140
"""In the placer's units, which are whole numbers."""


def place(netlist: Netlist, settings: FlowSettings, technology: Technology) -> list[Point]:
    """The centre of each gate, in micrometres."""
    library, row_um = technology.library, technology.row_height_um
    units_per_um = _ROW_HEIGHT / row_um
    # Widening each cell makes the placer pack them no closer than the density allows.
    scale = units_per_um / row_um / max(settings.density, settings.utilization)
    widths = [round(library.cells[gate.cell].area_um2 * scale) for gate in netlist.gates]
    rows = math.ceil(math.sqrt(netlist.area_um2(library) / settings.utilization) / row_um) + 2
    circuit = {
        "widths": widths,
        "row_height": _ROW_HEIGHT,
        "side": rows * _ROW_HEIGHT,
        "nets": list(gates_on_nets(netlist).values()),
    }
    argv = [sys.executable, "-P", placer.__file__]
    run = run_on_files(argv, {"circuit.json": json.dumps(circuit)}, CPU_LIMIT_S)
    if run.returncode != 0:
        raise tool_failure("Coloquinte", run)
    centres = json.loads(run.written["centres.json"])
    return [(round(x / units_per_um, 2), round(y / units_per_um, 2)) for x, y in centres]
