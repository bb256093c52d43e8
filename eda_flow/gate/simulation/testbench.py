"""Runs a source in Icarus Verilog. The right answers never enter the simulator."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.verilog import instance_of, quote_line
from evoharness.eda_flow.frontend.wiring import data_ports
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools import icarus
from evoharness.eda_flow.tools.process import ToolRun, scratch

Levels = NDArray[np.uint8]
"""The characters 0, 1, x and z, by cycle and bit."""
LOW, HIGH, UNKNOWN, RELEASED = b"01xz"

_CPU_LIMIT_S = 20

# Phases are long, so that a habitual `#1` in the design changes nothing.
_TESTBENCH = """
module {name};
  reg [{last_input}:0] rows [0:{last_cycle}];
  reg [{last_input}:0] row, step1, step2;
  reg clock = 0, reset;
  wire [{last_output}:0] shown;
  integer cycle, file;
  {pads}
  {instance} {name}_design ({connections});
  initial begin
    $readmemb("inputs.txt", rows);
    file = $fopen("outputs.txt", "w");
    for (cycle = 0; cycle <= {last_cycle}; cycle = cycle + 1) begin
      #1000 row = rows[cycle];
      reset = (row[{last_input}] | row[{last_input} - 1]) ^ 1'b{active_low};
      #1000 reset = row[{last_input} - 1] ^ 1'b{active_low};
      #1000 step1 = row;
      #1000 step2 = row;
      #1000 $fdisplay(file, "%b", shown);
      clock = 1;
      #1000 clock = 0;
    end
    $finish;
  end
endmodule
"""


def run_icarus(
    design: Design,
    ports: Sequence[Port],
    text: str,
    inputs: Levels,
    steps: Mapping[str, int] | None = None,
) -> Levels:
    """The outputs just before each edge; fewer rows than `inputs` if the design stopped the run.

    An `inout` port is driven weakly, and is an output too. `steps` has the inputs that change
    after the rest, in step 1 or 2.
    """
    name = "bench_" + hashlib.sha256(text.encode()).hexdigest()[:16]
    outputs = [port for port in ports if port.direction != "input"]
    width = sum(port.width for port in outputs)
    signals = {port.name: "clock" if port.name == design.clock else "reset" for port in ports}
    driven = [replace(port, direction="input") for port in ports if port.direction != "output"]
    vectors = {name: f"step{step}" for name, step in (steps or {}).items()}
    given = {
        name: f"{vectors.get(name, 'row')}[{bits.stop - 1}:{bits.start}]"
        for name, bits in columns(data_ports(design, driven)).items()
    }
    seen = {name: f"shown[{bits.stop - 1}:{bits.start}]" for name, bits in columns(outputs).items()}
    signals |= given | seen
    pads = (
        f"assign (weak0, weak1) {seen[name]} = {given[name]};" for name in seen if name in given
    )
    testbench = _TESTBENCH.format(
        name=name,
        instance=instance_of(design.top, design.parameters),
        connections=", ".join(signals[port.name] for port in ports),
        pads=" ".join(pads),
        last_input=inputs.shape[1] - 1,
        last_output=width - 1,
        last_cycle=len(inputs) - 1,
        active_low=int(design.reset is not None and design.reset.active_low),
    )
    with scratch() as folder:
        (folder / "inputs.txt").write_bytes(b"\n".join(bytes(row[::-1]) for row in inputs))
        run_testbench(folder, {"testbench.v": testbench, "design.v": text}, top=name)
        shown = folder / "outputs.txt"
        written = shown.read_bytes() if shown.exists() else b""
    return np.frombuffer(written, dtype=np.uint8).reshape(-1, width + 1)[:, -2::-1]


def run_testbench(folder: Path, files: Mapping[str, str], top: str | None = None) -> ToolRun:
    """Compile and run `files` in `folder`."""
    sources = {name: f"{text}\n" for name, text in files.items()}
    try:
        icarus.build_either(folder, sources, top)
    except icarus.NotCompiled as error:
        raise _not_compiled(str(error), files) from None
    run = icarus.simulate(folder, _CPU_LIMIT_S)
    if run.timed_out:
        raise Refusal(
            "simulation",
            f"Icarus Verilog did not finish in {_CPU_LIMIT_S} CPU-seconds. Look for a loop with "
            "no delay, such as a block that wakes itself.",
        )
    return run


def _not_compiled(log: str, files: Mapping[str, str]) -> Refusal:
    error = re.search(r"(?m)^(?:\./)?(\w+\.v):(\d+): (?!warning|\s)(.*)", log)
    if error and error[1] in files:
        place = quote_line(files[error[1]], int(error[2]))
        return Refusal("source", f"{place}: Icarus Verilog says: {error[3]}")
    return Refusal("source", f"Icarus Verilog cannot compile it: {log[:300]}")


def columns(ports: Sequence[Port]) -> dict[str, slice]:
    """Where each port's bits are in a row of `Levels`."""
    ends = np.cumsum([port.width for port in ports])
    return {port.name: slice(end - port.width, end) for port, end in zip(ports, ends, strict=True)}
