"""Runs ABC on a circuit. Limits on conflicts end most runs, the same way on any machine."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.logic.aig import FrozenAig
from evoharness.eda_flow.logic.formats import write_aiger
from evoharness.eda_flow.tools.abc import run_abc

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


def solve(circuit: FrozenAig, commands: str) -> Answer:
    limit_s = _CPU_LIMIT_S + len(circuit.gates) // _GATES_PER_EXTRA_S
    run = run_abc(f"&read circuit.aig; {commands}", {"circuit.aig": write_aiger(circuit)}, limit_s)
    reduced, found = (run.written.get(name, b"") for name in ("reduced.aig", "found.txt"))
    count = len(circuit.outputs)
    traces = {}
    for output, text in re.findall(rb"(?s)OUTPUTS: po(\d+)(.*?)(?=# FALSIFYING|# DONE)", found):
        values = np.array(re.findall(rb"pi(\d+)@(\d+)=([01])", text), dtype=int).reshape(-1, 3)
        trace = np.zeros((values[:, 1].max(initial=0) + 1, circuit.inputs), dtype=np.bool_)
        trace[values[:, 1], values[:, 0]] = values[:, 2]
        traces[int(output)] = trace
    return Answer(run.output, reduced.split(b"\n")[1 : 1 + count] == [b"0"] * count, traces)
