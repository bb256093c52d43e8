"""Checks outputs that depend on a register with no reset, which simulation in three values cannot.

Such a register holds an unknown value, but it holds one. So a SAT solver looks for a state of the
baseline that explains what the candidate showed in a run. If there is none, the candidate is wrong.
"""

import numpy as np
from numpy.typing import NDArray

from evoharness.eda_flow.gate.formal.combinational.solver import solve
from evoharness.eda_flow.gate.simulation.reference import Expectation, Reference
from evoharness.eda_flow.gate.simulation.stimulus import power_up_cycles
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import RUNS, one_run, three_valued

Bits = NDArray[np.bool_]

_GATE_CYCLES = 1_500_000
_CYCLES = 96
_MOST_RUNS = 16


def find_unexplained(
    reference: Reference, candidate: Program, rng: np.random.Generator
) -> str | None:
    start = power_up_cycles(reference.design) + max(reference.delays)
    cycles = min(_CYCLES, _GATE_CYCLES // (1 + len(reference.program.circuit.gates)))
    stimulus = reference.stimulus(rng)[: start + reference.design.settle_cycles + cycles]
    shown, expectation = Simulation(candidate, rng).run(stimulus), Expectation(reference)
    expectation.run(stimulus[:start])
    state, compared = expectation.baseline.state.copy(), reference.compared(stimulus)[start:]
    unknown = compared & ~np.bitwise_or.reduce(expectation.run(stimulus[start:]), axis=2)
    late = reference.delayed(three_valued(stimulus))[start:, :, 0]
    # The odd runs are those with a long reset at power-up.
    runs = [run for run in range(1, RUNS, 2) if one_run(unknown, run).any()]
    runs = runs[
        : min(_MOST_RUNS, _GATE_CYCLES // (1 + cycles * len(reference.program.circuit.gates)) + 1)
    ]
    aig = Aig()
    explained = [
        _explained(
            aig, reference, *(one_run(w, run) for w in (state, late, shown[start:], unknown))
        )
        for run in runs
    ]
    if not runs:
        return None
    circuit = aig.freeze(aig.support(explained) + aig.variables(1), {}, explained)
    outputs = solve(circuit, "&fraig -x -C 2000; &write reduced.aig").reduced.outputs
    for run, literal in zip(runs, outputs, strict=False):
        if literal == FALSE:
            bits = np.flatnonzero(one_run(unknown, run).any(axis=0))
            names = dict.fromkeys(reference.output_names[bit].partition("[")[0] for bit in bits)
            return (
                f"In the {len(late)} cycles after a reset, `{'`, `'.join(list(names)[:4])}` "
                "showed what the baseline cannot, whatever its unreset registers hold at power-up."
            )
    return None


def _explained(
    aig: Aig, reference: Reference, state: Bits, inputs: Bits, shown: Bits, unknown: Bits
) -> int:
    """True for those values of the baseline's unknown registers with which it shows the same."""
    circuit, agrees = reference.program.circuit, TRUE
    registers = [int(one) if one or zero else aig.variables(1)[0] for one, zero in state.tolist()]
    for row, wanted, checked in zip(
        inputs.astype(int).tolist(), shown.tolist(), unknown, strict=True
    ):
        outputs, registers = aig.step(
            circuit, [*row, *aig.variables(circuit.undefined), *registers]
        )
        aig.equations.clear()
        same = (outputs[bit] ^ (not wanted[bit]) for bit in np.flatnonzero(checked))
        agrees = aig.and_(agrees, aig.all_of(same))
    return agrees
