"""Proves a design: by its certificate if it has one, else by guessed matches or a model checker."""

from dataclasses import dataclass, replace

import numpy as np

from evoharness.eda_flow.gate.formal import miter
from evoharness.eda_flow.gate.formal.chain import follow_certificate, prove_by_guessing
from evoharness.eda_flow.gate.formal.combinational.solver import solve
from evoharness.eda_flow.gate.formal.comparison import Comparison
from evoharness.eda_flow.gate.formal.properties import prove_first_outputs, prove_fixed_outputs
from evoharness.eda_flow.gate.simulation.compare import find_mismatch
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.simulation.stimulus import power_up_cycles
from evoharness.eda_flow.gate.structure import Machine
from evoharness.eda_flow.logic.resets import HELD
from evoharness.eda_flow.logic.simulator import Program
from evoharness.eda_flow.logic.words import ALL_RUNS, in_every_run

_MODEL_CHECK = "&put; dprove -A 40 -E 500 -C 300 -j -V 0; write_cex -n found.txt"
_SMALL_GATES = 12_000
_MODEL_CHECK_CPU_S = 3


@dataclass(frozen=True)
class ProofResult:
    obstacle: str = ""
    """Why the design is not proved; empty if it is."""
    refuted: bool = False
    """Whether the induction has a counterexample. Otherwise the solver gave up."""
    cycles: int = 0
    """The proof covers all but this many cycles after power-up."""
    fault: str | None = None
    """ABC's word is not enough to refuse a design: this was seen again in simulation."""


def prove(reference: Reference, machine: Machine, certificate: str = "") -> ProofResult:
    """At the reference's latency."""
    design, latency = reference.design, reference.delays[HELD]
    alone = (design, machine, reference.baseline.responses, reference.output_names, latency)
    if obstacle := prove_first_outputs(*alone):
        return ProofResult(obstacle)
    outcome = follow_certificate(reference, machine, certificate) if certificate else None
    if outcome is None or outcome.obstacle:
        guessed = prove_by_guessing(reference, machine, thorough=outcome is None)
        outcome = outcome if outcome and guessed.obstacle else guessed
    if obstacle := outcome.obstacle or prove_fixed_outputs(*alone):
        return _model_check(reference, machine) or ProofResult(obstacle, outcome.refuted)
    return ProofResult(cycles=outcome.cycles)


def _model_check(reference: Reference, machine: Machine) -> ProofResult | None:
    """ABC finds invariants of its own, in a small design whose state is encoded otherwise."""
    design, baseline = reference.design, reference.baseline
    old, responses = baseline.machine, baseline.responses
    if len(machine.circuit.gates) + len(old.circuit.gates) > _SMALL_GATES:
        return None
    ignored = [response.ignored(design, reference.delays[HELD]) for response in responses]
    comparison = Comparison(
        design, old, machine, reference.delays, reference.output_names, ignored, reference.cache
    )
    checks = []
    # A baseline that would work without its initial values leaves a candidate no right to them.
    if comparison.old_loops.intersection(old.circuit.initial) <= comparison.cleared.keys():
        blank = replace(comparison, old=old.without_initial_values())
        checks.append((miter.after_long_reset(blank, responses), power_up_cycles(design)))
    if old.circuit.initial:
        needs_reset = reference.needs_reset
        checks.append((miter.from_initial_values(comparison, responses, needs_reset), needs_reset))
    for circuit, reset_cycles in checks:
        answer = solve(circuit, _MODEL_CHECK, _MODEL_CHECK_CPU_S)
        if answer.traces:
            stimulus = in_every_run(answer.traces[0][:, : len(reference.delays)])
            stimulus[:reset_cycles, HELD] = ALL_RUNS
            program, rng = Program(machine.circuit, reference.cache), np.random.default_rng(0)
            fault = find_mismatch(reference, program, reference.possible(stimulus), rng)
            return ProofResult(fault, fault=fault) if fault else None
        if "Networks are equivalent" not in answer.log:
            return None
    return ProofResult(cycles=power_up_cycles(design))
