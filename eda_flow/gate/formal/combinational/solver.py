"""Runs ABC on a circuit. Limits on conflicts end most runs, the same way on any machine."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.logic.aig import FrozenAig
from evoharness.eda_flow.logic.formats import read_aiger, write_aiger
from evoharness.eda_flow.tools.abc import run_abc

_GATES_PER_EXTRA_S = 20_000

Trace = NDArray[np.bool_]
"""Values by cycle and input."""


@dataclass(frozen=True)
class Answer:
    log: str
    reduced: FrozenAig
    """What the commands wrote to `reduced.aig`; a circuit with no outputs if they did not."""
    traces: dict[int, Trace]
    """What they wrote to `found.txt`: for an output, inputs that make it true."""


def solve(circuit: FrozenAig, commands: str, cpu_limit_s: int = 2) -> Answer:
    """A large circuit gets more time than `cpu_limit_s`."""
    limit_s = cpu_limit_s + len(circuit.gates) // _GATES_PER_EXTRA_S
    run = run_abc(f"&read circuit.aig; {commands}", {"circuit.aig": write_aiger(circuit)}, limit_s)
    reduced, found = (run.written.get(name, b"") for name in ("reduced.aig", "found.txt"))
    traces = {}
    for output, text in re.findall(rb"(?s)OUTPUTS: po(\d+)(.*?)(?=# FALSIFYING|# DONE)", found):
        values = np.array(re.findall(rb"pi(\d+)@(\d+)=([01])", text), dtype=int).reshape(-1, 3)
        trace = np.zeros((values[:, 1].max(initial=0) + 1, circuit.inputs), dtype=np.bool_)
        trace[values[:, 1], values[:, 0]] = values[:, 2]
        traces[int(output)] = trace
    try:
        return Answer(run.output, read_aiger(reduced), traces)
    except ValueError:
        return Answer(run.output, FrozenAig(0, [], [], []), traces)


def sweep(circuit: FrozenAig, literals: Sequence[int]) -> list[int]:
    """A number for each literal, the same for those that are easily proved equal; or nothing."""
    if not literals:
        return []
    commands = "&st; &fraig -x -C 200; &write reduced.aig"
    return solve(replace(circuit, outputs=list(literals)), commands, 10).reduced.outputs
