"""The gate's three checks, cheapest first. Each returns a verdict and is cached by content."""

import hashlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.gate.formal.proof import ProofResult, prove
from evoharness.eda_flow.gate.formal.rare import RareSearch
from evoharness.eda_flow.gate.interface import check_interface
from evoharness.eda_flow.gate.lowering import machine_of, read_for_both
from evoharness.eda_flow.gate.netlist import read_netlist
from evoharness.eda_flow.gate.simulation import compare
from evoharness.eda_flow.gate.simulation.baseline import check_power_up
from evoharness.eda_flow.gate.simulation.long_run import LongRun
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.structure import build_machine
from evoharness.eda_flow.gate.surroundings import check_surroundings
from evoharness.eda_flow.gate.verdict import Proof, Verdict
from evoharness.eda_flow.logic.simulator import Program
from evoharness.eda_flow.logic.words import RUNS
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.technology.technology import Technology

_RANDOM_ROUNDS = 2
_UNMOVED_SHARE = 0.1


def check_source(design: Design, source: str, cache: Cache) -> Verdict:
    """Limits, screening, interface, structure, and simulation with a search for the latency.

    Raises `UsageError` if the design's own baseline cannot be used.
    """

    def check(reference: Reference, rng: np.random.Generator) -> Verdict:
        read, simulator_text = read_for_both(design, source, cache)
        check_interface(read, reference.baseline.ports, reference.baseline.parameters)
        machine = machine_of(design, read, cache)
        if machine.initialised:
            check_power_up(design, reference.baseline, machine, cache)
        program = Program(machine.circuit, cache)
        stimulus = reference.stimulus(rng)
        latency = compare.find_latency(reference, program, stimulus, rng)
        compare.compare_in_icarus(reference.at(latency), read.text, stimulus)
        if simulator_text.split() != read.text.split():
            compare.compare_in_icarus(reference.at(latency), simulator_text, stimulus)
        warnings = check_surroundings(design, read, cache)
        reason = "The source matches the baseline in simulation."
        return Verdict(True, "simulation", reason, latency, warnings=warnings, screened=read.text)

    return _checked("gate.source", design, [source], Verdict(False, "", ""), check, cache)


def check_netlist(
    design: Design, verdict: Verdict, netlist: str, technology: Technology, cache: Cache
) -> Verdict:
    """Structure and simulation of the netlist that was timed, at the source's latency."""

    def check(reference: Reference, rng: np.random.Generator) -> Verdict:
        program = _netlist_program(reference, netlist, technology)
        if fault := compare.find_mismatch(reference, program, reference.stimulus(rng), rng):
            raise Refusal("netlist", f"The synthesised netlist is wrong. {fault}")
        reason = "The source and its netlist match the baseline in simulation."
        return replace(verdict, stage="netlist", reason=reason)

    texts = [verdict.screened, netlist, technology.fingerprint]
    return _checked("gate.netlist", design, texts, verdict, check, cache)


def check_deep(
    design: Design, verdict: Verdict, netlist: str, technology: Technology, cache: Cache
) -> Verdict:
    """An attempt to prove the source, searches for rare inputs, and a long run of the netlist."""

    def check(reference: Reference, rng: np.random.Generator) -> Verdict:
        key = [design.contract, verdict.screened, verdict.latency]
        formal = cache.get("gate.proof", key, ProofResult, lambda: _examine(reference, verdict))
        _refuse_on(formal.fault)
        program = _netlist_program(reference, netlist, technology)
        for _ in range(_RANDOM_ROUNDS):
            _refuse_on(compare.find_mismatch(reference, program, reference.stimulus(rng), rng))
        _refuse_on(RareSearch(reference, rng).move_still_gates(program))
        long_run = LongRun(reference, program, proved=formal.proved)
        _refuse_on(long_run.find_mismatch(rng))

        proof: Proof = "proved" if formal.proved else "simulated"
        claim = "proved to match the baseline" if formal.proved else "simulated but not proved"
        runs = f"{RUNS} runs of {long_run.cycles:,} cycles"
        reason = f"The source is {claim}; its netlist matches in {runs}."
        warnings = _coverage_warnings(reference, long_run.unmoved)
        return replace(verdict.warned(*warnings), stage="deep", reason=reason, proof=proof)

    texts = [verdict.screened, netlist, technology.fingerprint]
    return _checked("gate.deep", design, texts, verdict, check, cache)


def _examine(reference: Reference, verdict: Verdict) -> ProofResult:
    """Prove the source, or else search it for a rare fault."""
    rng = np.random.default_rng(int(_digest([verdict.screened]), 16))
    design, cache = reference.design, reference.cache
    machine = machine_of(design, elaborate(design, verdict.screened, cache), cache)
    program = Program(machine.circuit, cache)
    formal = prove(reference, machine, program, rng)
    if formal.proved or formal.fault:
        return formal
    rare = RareSearch(reference, rng)
    return ProofResult(fault=rare.move_still_gates(program) or rare.tell_apart(program))


def _refuse_on(fault: str | None) -> None:
    if fault:
        raise Refusal("deep", f"The design is wrong in a rare case. {fault}")


def _coverage_warnings(reference: Reference, unmoved: list[str]) -> tuple[str, ...]:
    total = len(reference.baseline.machine.registers)
    if len(unmoved) <= _UNMOVED_SHARE * total:
        return ()
    names = sorted({name.rpartition("[")[0] or name for name in unmoved})
    return (
        f"Simulation left {len(unmoved)} of the baseline's {total} register bits unmoved, in "
        f"{', '.join(names[:5])}. A stimulus or a testbench in design.yaml can reach them.",
    )


def _netlist_program(reference: Reference, netlist: str, technology: Technology) -> Program:
    logic = read_netlist(netlist, reference.baseline.ports, technology.library)
    return Program(build_machine(reference.design, logic).circuit, reference.cache)


def _checked(
    step: str,
    design: Design,
    texts: list[str],
    before: Verdict,
    check: Callable[[Reference, np.random.Generator], Verdict],
    cache: Cache,
) -> Verdict:
    """The seed comes from the texts: a run repeats, yet any edit draws new inputs."""
    digest = _digest([step, *texts])

    def compute() -> Verdict:
        reference = Reference(design, before.latency, cache)
        try:
            return check(reference, np.random.default_rng(int(digest, 16)))
        except Refusal as refusal:
            return replace(before, accepted=False, stage=refusal.stage, reason=str(refusal))

    key = [design.contract, digest, before.latency, before.warnings]
    return cache.get(step, key, Verdict, compute)


def _digest(texts: list[str]) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()
