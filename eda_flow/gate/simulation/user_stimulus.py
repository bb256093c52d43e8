"""The user's own stimulus, from a table or from a testbench's run on the baseline.

It has one string for each cycle: the data bits and then whether reset is held, as 0, 1 or x.
"""

import csv
import io
import re
from collections.abc import Mapping, Sequence

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.wiring import data_ports
from evoharness.eda_flow.gate.simulation.testbench import run_testbench
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools.process import scratch, write_files
from evoharness.errors import UsageError

MAX_USER_CYCLES = 50_000


def read_user_stimulus(design: Design, ports: Sequence[Port]) -> list[str]:
    tables = [design.stimulus] if design.stimulus else []
    if design.testbench:
        tables.append(record_testbench(design, ports, design.testbench, {}))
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
        if (probe$rows == 0) probe$file = $fopen("probe.csv", "w");
        $fdisplay(probe$file, "{",".join(["0b%b"] * len(names))}", {", ".join(signals)});
        probe$rows = probe$rows + 1;
        if (probe$rows == {MAX_USER_CYCLES}) $finish;
      end endmodule"""
    module = rf"(?s)(\bmodule\s+\\?{re.escape(design.top)}(?![\w$]).*?)\bendmodule\b"
    try:
        baseline = screen(design.baseline, synthesis=True)
        probed = re.sub(module, lambda found: found[1] + probe, baseline, count=1)
        with scratch() as folder:
            write_files(folder, data_files)
            log = run_testbench(folder, {"testbench.v": testbench, "design.v": probed})
            table = folder / "probe.csv"
            rows = table.read_text() if table.exists() else ""
    except Refusal as refusal:
        raise UsageError(f"Cannot run the testbench. {refusal}") from refusal
    if missing := re.search(r".*Unable to open.*", log):
        raise UsageError(f"The testbench needs a file that is not beside it: {missing[0]}")
    if not rows:
        raise UsageError(f"The testbench never drives {design.top}. It printed: {log[-300:]}")
    return ",".join(names) + "\n" + rows


def _read_table(design: Design, ports: Sequence[Port], table: str) -> list[str]:
    """An input with no column is random, but for the reset, which is then inactive."""
    widths = {port.name: port.width for port in ports if port.direction == "input"}
    reader = csv.reader(io.StringIO(table))
    header = [name.strip() for name in next(reader, [])]
    for name in header:
        if name not in widths or header.count(name) > 1:
            raise UsageError(
                f"The stimulus has a column {name!r}. Each column must name one input, once: "
                f"{', '.join(widths)}."
            )
    data = [port.name for port in data_ports(design, ports)]
    user_rows: list[str] = []
    for row in filter(None, reader):
        place = f"Line {reader.line_num} of the stimulus"
        if len(row) != len(header):
            raise UsageError(f"{place} has {len(row)} values for {len(header)} columns.")
        if len(user_rows) == MAX_USER_CYCLES:
            raise UsageError(f"The stimulus is over the limit of {MAX_USER_CYCLES:,} cycles.")
        bits = {n: _bits(v, widths[n], f"{place}, {n}") for n, v in zip(header, row, strict=True)}
        reset = design.reset
        held = reset is not None and bits.get(reset.name) == ("0" if reset.active_low else "1")
        user_rows.append("".join(bits.get(n, "x" * widths[n]) for n in data) + str(int(held)))
    if not user_rows:
        raise UsageError("The stimulus has no rows.")
    return user_rows


def _bits(cell: str, width: int, place: str) -> str:
    """From the least significant."""
    value = cell.strip().lower()
    if value in ("", "x"):
        return "x" * width
    if re.fullmatch(rf"0b[01xz]{{{width}}}", value):
        return value[:1:-1].replace("z", "x")
    try:
        number = int(value, 10 if value.isdecimal() else 0)
    except ValueError:
        raise UsageError(f"{place}: {cell!r} is not a number such as 12, 0xc or 0b1100.") from None
    if not -(2 ** (width - 1)) <= number < 2**width:
        raise UsageError(f"{place}: {cell.strip()} does not fit {width} bits.")
    return f"{number % (1 << width):0{width}b}"[::-1]
