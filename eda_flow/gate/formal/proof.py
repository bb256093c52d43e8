"""Tries to prove a design right for every state at power-up and all inputs after a long reset."""

from dataclasses import dataclass

import numpy as np

from evoharness.eda_flow.gate.formal.induction import induction_miter
from evoharness.eda_flow.gate.formal.miter import sequential_miter
from evoharness.eda_flow.gate.formal.solver import solve
from evoharness.eda_flow.gate.simulation.compare import find_mismatch
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.simulation.stimulus import HELD, power_up_cycles, without_resets
from evoharness.eda_flow.gate.structure import Machine
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import ALL_RUNS, in_every_run, random_words

# SAT sweeping is good at retimed logic and at adders, decision diagrams at parity trees.
_SWEEP = "&fraig -z -C 300; &write reduced.aig"
_DIAGRAMS = "&dfs; &put; collapse -r -B 150000; strash; write_aiger reduced.aig"
_SEQUENTIAL = "&put; dprove -A 40 -E 500 -C 300 -j -V 0; write_cex -n found.txt"
_SMALL_GATES = 8_000
_MAX_UNROLLED_GATES = 1_000_000
_SANITY_PATTERNS = 4


@dataclass(frozen=True)
class ProofResult:
    proved: bool = False
    fault: str | None = None
    """ABC's word is not enough to refuse a design: this was seen again in simulation."""


def prove(
    reference: Reference, machine: Machine, program: Program, rng: np.random.Generator
) -> ProofResult:
    design = reference.design
    release = power_up_cycles(design) if design.reset else 0
    gates = len(machine.circuit.gates) + len(reference.program.circuit.gates)
    if gates * (release + max(reference.latency.values())) > _MAX_UNROLLED_GATES:
        return ProofResult()
    miter = induction_miter(reference, program, release)
    if miter is not None:
        # If random inputs break it, a match is wrong or the step starts from an unreachable state.
        simulation = Simulation(Program(miter, reference.cache), rng)
        patterns = random_words(rng, _SANITY_PATTERNS, miter.inputs)
        if not simulation.run(patterns).any():
            engines = (_SWEEP, _DIAGRAMS) if gates <= _SMALL_GATES else (_SWEEP,)
            return ProofResult(proved=any(solve(miter, engine).never_true for engine in engines))
    if gates > _SMALL_GATES:
        return ProofResult()
    answer = solve(sequential_miter(reference, machine, release), _SEQUENTIAL)
    if not answer.traces:
        return ProofResult(proved="Networks are equivalent" in answer.log)
    stimulus = without_resets(in_every_run(answer.traces[0][:, : sum(reference.baseline.widths)]))
    stimulus[:release, HELD] = ALL_RUNS
    return ProofResult(fault=find_mismatch(reference, program, stimulus, rng))
