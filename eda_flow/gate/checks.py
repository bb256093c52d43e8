"""The gate's three checks, cheapest first. Each returns a verdict and is cached by content."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.gate.compare import compare_in_icarus, find_latency, find_mismatch
from evoharness.eda_flow.gate.elaborate import elaborate
from evoharness.eda_flow.gate.interface import check_interface
from evoharness.eda_flow.gate.netlist import read_netlist
from evoharness.eda_flow.gate.reference import Reference
from evoharness.eda_flow.gate.screen import screen
from evoharness.eda_flow.gate.simulator import Program
from evoharness.eda_flow.gate.structure import Machine, build_machine
from evoharness.eda_flow.gate.verdict import Refusal, Verdict


def check_source(design: Design, source: str, cache: Cache) -> Verdict:
    """Limits, screening, interface, structure, and simulation with a search for the latency.

    Raises `UsageError` if the design's own baseline cannot be used.
    """

    def check(reference: Reference, rng: np.random.Generator) -> Verdict:
        baseline = reference.baseline
        screened, simulator_view = screen(source, synthesis=True), screen(source)
        read = elaborate(screened, design.top, baseline.overrides)
        check_interface(design.top, read, baseline.ports, baseline.parameters)
        program = Program(build_machine(design, read.logic).circuit, cache)
        stimulus = reference.stimulus(rng)
        latency = find_latency(reference, program, stimulus, rng)
        compare_in_icarus(reference, latency, read.text, stimulus)
        if simulator_view.split() != screened.split():
            compare_in_icarus(reference, latency, read.like(simulator_view), stimulus)
        reason = "The source matches the baseline in simulation."
        return Verdict(True, "simulation", reason, latency, screened=read.text)

    return _checked("gate.source", design, [source], Verdict(False, "", ""), check, cache)


def check_netlist(design: Design, verdict: Verdict, netlist: str, cache: Cache) -> Verdict:
    """Structure and simulation of the netlist that was timed, at the source's latency."""

    def check(reference: Reference, rng: np.random.Generator) -> Verdict:
        program = Program(_netlist_machine(reference, netlist).circuit, cache)
        if fault := find_mismatch(
            reference, verdict.latency, program, reference.stimulus(rng), rng
        ):
            raise Refusal("netlist", f"The synthesised netlist is wrong. {fault}")
        reason = "The source and its netlist match the baseline in simulation."
        return replace(verdict, stage="netlist", reason=reason)

    return _checked("gate.netlist", design, [verdict.screened, netlist], verdict, check, cache)


def check_deep(design: Design, verdict: Verdict, netlist: str, cache: Cache) -> Verdict:
    return verdict


def _netlist_machine(reference: Reference, netlist: str) -> Machine:
    return build_machine(reference.design, read_netlist(netlist, reference.baseline.ports))


def _checked(
    step: str,
    design: Design,
    texts: list[str],
    before: Verdict,
    check: Callable[[Reference, np.random.Generator], Verdict],
    cache: Cache,
) -> Verdict:
    """The seed comes from the texts: a run repeats, yet any edit draws new inputs."""
    digest = hashlib.sha256(ascii([step, *texts]).encode()).hexdigest()

    def compute() -> Verdict:
        reference = Reference(design, cache)
        try:
            return check(reference, np.random.default_rng(int(digest, 16)))
        except Refusal as refusal:
            return replace(before, accepted=False, stage=refusal.stage, reason=str(refusal))

    return cache.get(step, [design.contract, digest, before.latency], Verdict, compute)
