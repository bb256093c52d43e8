"""Runs ABC on a circuit. Limits on conflicts end most runs, the same way on any machine."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.gate.aig import Circuit
from evoharness.eda_flow.tools.process import ToolError, run_tool, scratch
from evoharness.eda_flow.tools.yosys import abc_path

_CPU_LIMIT_S = 2
_GATES_PER_EXTRA_S = 50_000

Trace = NDArray[np.bool_]
"""Values by cycle and input."""


@dataclass(frozen=True)
class Answer:
    log: str
    never_true: bool
    """Whether every output is false in what the commands wrote to `reduced.aig`."""
    traces: dict[int, Trace]
    """What they wrote to `found.txt`: for an output, inputs that make it true."""


def run_abc(circuit: Circuit, commands: str) -> Answer:
    limit_s = _CPU_LIMIT_S + len(circuit.gates) // _GATES_PER_EXTRA_S
    with scratch() as folder:
        (folder / "circuit.aig").write_bytes(circuit.to_aiger())
        command = [str(abc_path()), "-s", "-q", f"&read circuit.aig; {commands}"]
        run = run_tool(command, folder, deadline_s=100 * limit_s, cpu_limit_s=limit_s)
        if run.returncode in (126, 127):
            raise ToolError(f"ABC could not run: {run.output[-500:]}")
        reduced, found = (
            path.read_bytes() if path.exists() else b""
            for path in (folder / "reduced.aig", folder / "found.txt")
        )
    count = len(circuit.outputs)
    traces = {}
    for output, text in re.findall(rb"(?s)OUTPUTS: po(\d+)(.*?)(?=# FALSIFYING|# DONE)", found):
        values = np.array(re.findall(rb"pi(\d+)@(\d+)=([01])", text), dtype=int).reshape(-1, 3)
        trace = np.zeros((values[:, 1].max(initial=0) + 1, circuit.inputs), dtype=np.bool_)
        trace[values[:, 1], values[:, 0]] = values[:, 2]
        traces[int(output)] = trace
    return Answer(run.output, reduced.split(b"\n")[1 : 1 + count] == [b"0"] * count, traces)
