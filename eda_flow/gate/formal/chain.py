"""Follows a certificate from the baseline to a candidate, proving each step of it."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from pydantic_core import to_json

from evoharness.eda_flow.design import MAX_LATENCY
from evoharness.eda_flow.gate.formal.comparison import Comparison, Hypothesis, Match, Signal
from evoharness.eda_flow.gate.formal.equations import check_form, true_equations
from evoharness.eda_flow.gate.formal.guessing.guesses import guesses
from evoharness.eda_flow.gate.formal.induction import Outcome, prove_by_induction
from evoharness.eda_flow.gate.formal.properties import prove_invariants
from evoharness.eda_flow.gate.formal.unrolling import PowerUp
from evoharness.eda_flow.gate.interface import check_interface
from evoharness.eda_flow.gate.lowering import read_for_both
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.simulation.stimulus import power_up_cycles
from evoharness.eda_flow.gate.structure import Machine
from evoharness.eda_flow.logic.certificate import Link, Relation, Step, read_certificate
from evoharness.eda_flow.logic.cycles import core_registers
from evoharness.eda_flow.logic.resets import HELD, Condition
from evoharness.eda_flow.refusal import Refusal

_MAX_STEPS = 1000


def prove_by_guessing(
    reference: Reference, machine: Machine, still_to_come: int = 0, *, thorough: bool = True
) -> Outcome:
    """One step, from the baseline to `machine` at the reference's latency."""
    design = reference.design
    invariants, broken = prove_invariants(design, machine)
    ignored = _ignored(reference, reference.delays[HELD] + still_to_come, still_to_come)
    comparison = Comparison(
        design,
        reference.baseline.machine,
        machine,
        reference.delays,
        reference.output_names,
        ignored,
        reference.cache,
        invariants,
        thorough,
    )
    failures: list[Outcome] = []
    for hypothesis in guesses(reference, comparison):
        outcome = prove_by_induction(comparison, hypothesis, _power_up(reference, True))
        if not outcome.obstacle:
            return replace(
                outcome, cycles=outcome.cycles + power_up_cycles(design) * bool(invariants)
            )
        matched = {register for match in hypothesis.matches for register in match.registers}
        names = comparison.old.registers
        if lost := sorted(names[i] for i in comparison.old_loops - matched if i < len(names)):
            note = f"Nothing was found that holds the baseline's `{lost[0]}`."
            outcome = replace(outcome, obstacle=f"{note} {outcome.obstacle}")
        failures.append(outcome)
        if not outcome.refuted:
            break
    outcome = failures[-1] if not failures[-1].refuted else failures[0]
    return replace(outcome, obstacle=f"{broken} {outcome.obstacle}".strip())


def follow_certificate(reference: Reference, machine: Machine, certificate: str) -> Outcome:
    try:
        links = read_certificate(certificate)
        _check_latencies(reference, links)
        stages = [_Stage(reference, machine=reference.baseline.machine)]
        stages += [_Stage(reference, link) for link in links[:-1]]
        stages.append(_Stage(reference, links[-1], machine))
        cycles = 0
        for number, (old, new) in enumerate(itertools.pairwise(stages)):
            outcome = _prove_step(reference, old, new, first=number == 0)
            if outcome.obstacle:
                where = f"The certificate fails at step {number + 1}, {links[number].move[:40]!r}."
                return replace(outcome, obstacle=f"{where} {outcome.obstacle}")
            cycles += outcome.cycles
    except (ValueError, Refusal) as error:
        return Outcome(f"The certificate cannot be used: {str(error).splitlines()[0][:200]}")
    return Outcome(cycles=cycles)


class _Stage:
    """One design of the chain. It is unpacked only if a step that it is in has not been cached."""

    def __init__(
        self, reference: Reference, link: Link | None = None, machine: Machine | None = None
    ) -> None:
        self._reference, self._link, self._given = reference, link, machine
        self.latency = link.latency if link else dict.fromkeys(reference.latency, 0)
        self.digest = hashlib.sha256(to_json([link, machine])).hexdigest()

    @cached_property
    def step(self) -> Step:
        return self._link.unpack() if self._link else Step()

    @cached_property
    def machine(self) -> Machine:
        reference, circuit = self._reference, self.step.circuit
        design, cache, baseline = reference.design, reference.cache, reference.baseline.machine
        if self._given:
            return self._given
        if circuit is None:
            read = read_for_both(design, self.step.source, cache)[0]
            check_interface(read, reference.baseline.interface)
            return reference.machine_of(read)
        check_form(circuit, len(reference.delays), len(baseline.circuit.outputs))
        true = cache.get("gate.equations", self.digest, list[int], lambda: true_equations(circuit))
        initial = circuit.initial if baseline.circuit.initial else {}
        equations = [circuit.equations[index] for index in true]
        return Machine(replace(circuit, initial=initial, equations=equations), [])


def _prove_step(reference: Reference, old: _Stage, new: _Stage, *, first: bool) -> Outcome:
    design, main = reference.design, reference.design.main_group
    added = {group: new.latency[group] - old.latency[group] for group in reference.latency}
    still_to_come = reference.latency[main] - new.latency[main]
    ignored = _ignored(reference, reference.latency[main], still_to_come)
    # Such a step ignores nothing, and so its proof serves whatever latency follows it.
    if exact := still_to_come and not any(added.values()) and new.step.relations is not None:
        ignored = [()] * len(ignored)

    def prove() -> Outcome:
        if new.step.relations is None:
            if not first:
                raise ValueError("only the first step may leave its relations out")
            return prove_by_guessing(reference.at(new.latency), new.machine, still_to_come)
        delays = reference.at(added).delays
        comparison = Comparison(
            design,
            old.machine,
            new.machine,
            delays,
            reference.output_names,
            ignored,
            reference.cache,
        )
        hypothesis = Hypothesis(
            _matches(new.step.relations, old.machine, new.machine),
            frozenset(core_registers(new.machine.circuit)),
        )
        return prove_by_induction(comparison, hypothesis, _power_up(reference, first))

    key = [design.contract, old.digest, new.digest, first, None if exact else still_to_come]
    return reference.cache.get("gate.step", key, Outcome, prove)


def _power_up(reference: Reference, from_baseline: bool) -> PowerUp | None:
    initial = reference.baseline.machine.circuit.initial
    return PowerUp(reference.needs_reset, from_baseline) if initial else None


def _ignored(reference: Reference, latency: int, still_to_come: int) -> list[Condition]:
    responses = reference.baseline.responses
    made = {r: r.ignored(reference.design, latency, still_to_come) for r in set(responses)}
    return [made[response] for response in responses]


def _check_latencies(reference: Reference, links: Sequence[Link]) -> None:
    """A reset is never early, which the induction's cases take for granted."""
    if not 0 < len(links) <= _MAX_STEPS or links[-1].latency != reference.latency:
        raise ValueError("it is for a design with another latency")
    for link in links:
        cycles = link.latency.values()
        if (
            link.latency.keys() != reference.latency.keys()
            or not 0 <= min(cycles) <= max(cycles) <= MAX_LATENCY
        ):
            raise ValueError("its latencies are not the design's")
    resets = [link.latency[reference.design.main_group] for link in links]
    if resets != sorted(resets):
        raise ValueError("a step of it takes latency away")


def _matches(relations: Sequence[Relation], old: Machine, new: Machine) -> list[Match]:
    """A name that a source does not have is of a register that nothing reads there."""
    indices = {name: index for index, name in enumerate(old.registers)}
    literals = {name: new.circuit.register(index) for index, name in enumerate(new.registers)}
    end = 2 * (new.circuit.first_gate + len(new.circuit.gates))
    matches, matched = [], set[int]()
    for relation in relations:
        registers = [indices.get(r) if isinstance(r, str) else r for r in relation.registers]
        found = [
            literals.get(p.signal) if isinstance(p.signal, str) else p.signal
            for p in relation.parts
        ]
        if None in registers or None in found or not matched.isdisjoint(registers):
            continue
        match = Match(
            tuple(r for r in registers if r is not None),
            tuple(
                Signal(n or 0, p.weight, p.shift)
                for n, p in zip(found, relation.parts, strict=True)
            ),
        )
        if not (
            0 < len(match.registers) == len(set(match.registers))
            and all(0 <= register < len(old.circuit.next_state) for register in match.registers)
            and all(0 <= s.literal < end and abs(s.shift) <= 2 * MAX_LATENCY for s in match.signals)
        ):
            raise ValueError("a relation names a signal that is not there")
        matches.append(match)
        matched.update(match.registers)
    return matches
