"""The user's own stimulus, from a table or from a testbench's run on the baseline.

It has one string for each cycle: the data bits and then whether reset is held, as 0, 1 or x.
"""

import re
from collections.abc import Mapping, Sequence

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.wiring import data_ports
from evoharness.eda_flow.gate.simulation.input_table import MAX_USER_CYCLES, Cycle, read_table
from evoharness.eda_flow.gate.simulation.testbench import run_testbench
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools.process import scratch, write_files
from evoharness.errors import UsageError


def read_user_stimulus(
    design: Design, ports: Sequence[Port], own_ports: Sequence[Port]
) -> list[str]:
    """`ports` has those for the cuts too, which stay random."""
    tables = [design.stimulus] if design.stimulus else []
    if design.testbench:
        tables.append(record_testbench(design, own_ports, design.testbench, {}))
    return [row for table in tables for row in _read_table(design, ports, table)]


def record_testbench(
    design: Design, ports: Sequence[Port], testbench: str, data_files: Mapping[str, bytes]
) -> str:
    """A table of the inputs that `testbench` gives the baseline. Its own verdict is not used."""
    names = [port.name for port in ports if port.direction == "input" and port.name != design.clock]
    signals = [f"\\{name} " for name in names]
    event = f"posedge \\{design.clock} " if design.clock else " or ".join(signals)
    probe = f"""integer probe$file, probe$rows = 0;
      always @({event}) begin
        if (probe$rows == 0) begin
          $fdisplay($fopen("probe.instances", "a"), "%m");
          probe$file = $fopen("probe.csv", "w");
        end
        $fdisplay(probe$file, "{",".join(["0b%b"] * len(names))}", {", ".join(signals)});
        probe$rows = probe$rows + 1;
        if (probe$rows > {MAX_USER_CYCLES}) $finish;
      end endmodule"""
    module = rf"(?s)(\bmodule\s+\\?{re.escape(design.top)}(?![\w$]).*?)\bendmodule\b"
    try:
        baseline = screen(design.baseline, synthesis=True)
        probed = re.sub(module, lambda found: found[1] + probe, baseline, count=1)
        with scratch() as folder:
            write_files(folder, data_files)
            run = run_testbench(folder, {"testbench.v": testbench, "design.v": probed})
            rows, instances = (
                file.read_text() if file.exists() else ""
                for file in (folder / "probe.csv", folder / "probe.instances")
            )
    except Refusal as refusal:
        raise UsageError(f"Cannot run the testbench. {refusal}") from refusal
    if missing := re.search(r".*(Unable to open|invalid file descriptor).*", run.output):
        raise UsageError(f"The testbench needs a file that is not beside it: {missing[0]}")
    printed = f"It printed: {run.output[-300:] or 'nothing'}"
    if run.returncode < 0:
        raise UsageError(f"Icarus Verilog crashed before the testbench ended. {printed}")
    if not rows:
        raise UsageError(f"The testbench never drives {design.top}. {printed}")
    if len(driven := sorted(instances.splitlines())) > 1:
        raise UsageError(
            f"The testbench drives several instances of {design.top}, and only one can give the "
            f"stimulus: {', '.join(driven)}."
        )
    if rows.count("\n") > MAX_USER_CYCLES:
        raise UsageError(
            f"The testbench runs for more than {MAX_USER_CYCLES:,} cycles, the most that a "
            "stimulus may have. Shorten it, or end it with $finish."
        )
    return ",".join(names) + "\n" + rows


def _read_table(design: Design, ports: Sequence[Port], table: str) -> list[str]:
    """An input with no column is random, but for the reset, which is then inactive."""
    widths = {port.name: port.width for port in ports if port.direction == "input"}
    data = [port.name for port in data_ports(design, ports)]
    return [
        "".join(cycle.get(name, "x" * widths[name]) for name in data) + _held(design, cycle)
        for cycle in read_table(table, widths, design.clock)
    ]


def _held(design: Design, cycle: Cycle) -> str:
    if design.reset is None or design.reset.name not in cycle:
        return "0"
    level = cycle[design.reset.name]
    return level if level == "x" else str(int(level) ^ design.reset.active_low)
