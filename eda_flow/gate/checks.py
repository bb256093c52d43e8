"""The gate's checks, cheapest first. Each returns a verdict and is cached by content."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.elaborate import default_parameters, elaborate, elaborate_baseline
from evoharness.eda_flow.frontend.reading.choice import choose_reader
from evoharness.eda_flow.gate.exceptions import check_exceptions
from evoharness.eda_flow.gate.formal.proof import prove
from evoharness.eda_flow.gate.hazards import check_hazards
from evoharness.eda_flow.gate.hunting.long_run import LongRun
from evoharness.eda_flow.gate.hunting.rare import RareSearch
from evoharness.eda_flow.gate.hunting.unknowns import find_unexplained
from evoharness.eda_flow.gate.interface import check_defaults, check_interface
from evoharness.eda_flow.gate.lowering import lowered, read_for_both, stand_in
from evoharness.eda_flow.gate.netlist import read_netlist
from evoharness.eda_flow.gate.simulation.compare import find_latency, find_mismatch
from evoharness.eda_flow.gate.simulation.four_state import compare_in_icarus
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.simulation.whole import compare_whole
from evoharness.eda_flow.gate.structure import Machine, build_machine
from evoharness.eda_flow.gate.surroundings import check_surroundings
from evoharness.eda_flow.gate.verdict import Verdict
from evoharness.eda_flow.logic.certificate import read_certificate
from evoharness.eda_flow.logic.simulator import Program
from evoharness.eda_flow.logic.words import RUNS
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.technology.technology import Technology

_UNMOVED_SHARE = 0.1
_NOT_WRONG = (
    "Not proved does not mean wrong: such a state may never occur. If it keeps a register of "
    "the baseline in another form, add a wire named `hint_...` that computes that register; if "
    "its registers are tied to each other, a wire named `invariant_...` that is always 1."
)


def check_source(design: Design, source: str, cache: Cache) -> Verdict:
    """Limits, screening, interface, structure, and simulation with a search for the latency.

    Raises `UsageError` if the design's own baseline cannot be used.
    """

    def check(reference: Reference, rng: np.random.Generator) -> Verdict:
        read, simulator_text = read_for_both(design, source, cache)
        check_interface(read, reference.baseline.interface)
        if design.parameters:
            wanted = default_parameters(design, elaborate_baseline(design, cache).text)
            check_defaults(default_parameters(design, read.text), wanted)
        machine = reference.machine_of(read)
        check_hazards(design, read.text, cache)
        program = Program(machine.circuit, cache)
        stimulus = reference.stimulus(rng)
        try:
            latency = find_latency(reference, program, stimulus, rng)
        except Refusal as refusal:
            if lowered(design, read, cache).machine.circuit.initial == program.circuit.initial:
                raise
            note = "Its initial values count for nothing, since the baseline needs none."
            raise Refusal(refusal.stage, f"{note} {refusal}") from refusal
        text = stand_in(design, read, cache) or read.text
        compare_in_icarus(reference.at(latency), text, program, stimulus)
        warnings = check_surroundings(design, read, cache)
        check_exceptions(design, read, cache)
        if read.cuts and choose_reader(design, cache).icarus_reads:
            compare_whole(reference, read, simulator_text, stimulus)
        if simulator_text.split() != read.text.split():
            if not read.cuts:
                compare_in_icarus(reference.at(latency), simulator_text, program, stimulus)
            warnings += _prove_simulator_view(reference.at(latency), simulator_text, machine)
        reason = "The source matches the baseline in simulation."
        return Verdict(True, "simulation", reason, latency, warnings=warnings, screened=read.text)

    return _checked("gate.source", design, [source], Verdict(False, "", ""), check, cache)


def check_proof(design: Design, verdict: Verdict, certificate: str, cache: Cache) -> Verdict:
    """An attempt to prove the source. Only a fault that it finds is a refusal."""

    def check(reference: Reference, _: np.random.Generator) -> Verdict:
        reference = reference.at(_certified_latency(design, certificate) or verdict.latency)
        result = prove(reference, _machine(reference, verdict), certificate)
        if result.obstacle and reference.latency != verdict.latency:
            reference = reference.at(verdict.latency)
            result = prove(reference, _machine(reference, verdict))
        _refuse_on(result.fault)
        if result.obstacle:
            reason = "The source matches the baseline in simulation, but is not proved."
            return replace(
                verdict, stage="proof", reason=f"{reason} {result.obstacle} {_NOT_WRONG}"
            )
        reason = "The source is proved to match the baseline"
        if result.cycles:
            reason += f" (its first {result.cycles + 1} cycles after power-up are simulated)"
        latency = dict(reference.latency)
        return replace(verdict, stage="proof", reason=f"{reason}.", proof="proved", latency=latency)

    return _checked("gate.proof", design, [verdict.screened, certificate], verdict, check, cache)


def check_deep(design: Design, verdict: Verdict, cache: Cache) -> Verdict:
    """For a source that is not proved: the solver's searches for a fault, and a long run."""

    def check(reference: Reference, rng: np.random.Generator) -> Verdict:
        program = Program(_machine(reference, verdict).circuit, cache)
        long_run = LongRun(reference, program)
        _refuse_on(_hunt(reference, program, long_run, rng))
        runs = f"No fault showed in {RUNS} runs of {long_run.cycles:,} cycles."
        warnings = _coverage_warnings(reference, long_run.unmoved())
        return replace(verdict.warned(*warnings), reason=f"{verdict.reason} {runs}")

    return _checked("gate.deep", design, [verdict.screened], verdict, check, cache)


def check_netlist(
    design: Design,
    verdict: Verdict,
    netlist: str,
    technology: Technology,
    cache: Cache,
    certificate: str = "",
) -> Verdict:
    """Proves the netlist that was timed against its source, or else simulates it at length."""

    def check(reference: Reference, rng: np.random.Generator) -> Verdict:
        logic = read_netlist(netlist, reference.baseline.ports, technology.library)
        machine = build_machine(design, logic)
        source = elaborate(design, verdict.screened, cache)
        reference = reference.of_source(lowered(design, source, cache, any_synthesis=True).machine)
        result = prove(reference, machine, certificate)
        if not result.obstacle:
            reason = f"{verdict.reason} Its netlist is proved to match it."
            return replace(verdict, stage="deep", reason=reason)
        program = Program(machine.circuit, cache)
        long_run = LongRun(reference, program)
        fault = result.fault or find_mismatch(reference, program, reference.stimulus(rng), rng)
        if fault := fault or _hunt(reference, program, long_run, rng):
            raise Refusal("netlist", f"The synthesised netlist is wrong. {fault}")
        if certificate and result.refuted:
            raise Refusal(
                "netlist", f"The synthesised netlist differs from the source. {result.obstacle}"
            )
        warning = (
            f"The netlist that was timed is not proved against the source, but matches it in "
            f"{RUNS} runs of {long_run.cycles:,} cycles."
        )
        return replace(verdict.warned(warning), stage="deep")

    texts = [verdict.screened, netlist, certificate, technology.fingerprint]
    return _checked("gate.netlist", design, texts, verdict, check, cache)


def _prove_simulator_view(reference: Reference, text: str, machine: Machine) -> tuple[str, ...]:
    """Returns its warnings. `machine` is what synthesis reads."""
    if text.split() == reference.baseline.simulator_text.split():
        return ()
    try:
        read = elaborate(reference.design, text, reference.cache)
        check_interface(read, reference.baseline.interface)
        other = reference.machine_of(read)
    except Refusal:
        return ("What only a simulator reads of the source is simulated, not proved.",)
    if other.circuit != machine.circuit and (obstacle := prove(reference, other).obstacle):
        cause = "An `ifdef or a translate_off shows a simulator other logic, which is not proved."
        raise Refusal("source", f"{cause} {obstacle}")
    return ()


def _machine(reference: Reference, verdict: Verdict) -> Machine:
    return reference.machine_of(elaborate(reference.design, verdict.screened, reference.cache))


def _certified_latency(design: Design, certificate: str) -> Latency | None:
    """It can exceed the least that fits, where some inputs make no difference."""
    with suppress(ValueError, IndexError):
        latency = read_certificate(certificate)[-1].latency
        if latency.keys() == design.latency.keys() and design.allows(latency):
            return latency
    return None


def _hunt(
    reference: Reference, program: Program, long_run: LongRun, rng: np.random.Generator
) -> str | None:
    rare = RareSearch(reference, rng)
    return (
        find_unexplained(reference, program, rng)
        or rare.move_still_gates(program)
        or rare.tell_apart(program)
        or long_run.find_mismatch(rng)
    )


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

    key = [design.contract, digest, replace(before, screened="")]
    return cache.get(step, key, Verdict, compute)


def _digest(texts: list[str]) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()
