"""Reduces "right on every cycle after a long reset" to one combinational question.

The baseline's looping registers are replaced by the candidate's signals that match them, which cuts
every loop. What must then hold is that the outputs agree and that the matches last: in the first
cycles after the reset, and in one cycle reached from any state of the candidate.
"""

from dataclasses import replace

from evoharness.eda_flow.gate.formal.matching import Match, Sample
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.simulation.stimulus import HELD
from evoharness.eda_flow.gate.structure import UNDEFINED_INPUTS
from evoharness.eda_flow.logic.aig import FALSE, TRUE, UNKNOWN, Aig, FrozenAig, Rails, rails
from evoharness.eda_flow.logic.simulator import Program


def induction_miter(reference: Reference, candidate: Program, release: int) -> FrozenAig | None:
    """A circuit whose outputs are never true if the candidate is right; None if a loop is uncut."""
    running = _out_of_reset(reference.program.circuit)
    looping = running.loops()[0] >> running.inputs
    registers = [index for index in range(len(running.next_state)) if looping >> index & 1]
    for far in (False, True):
        sample = Sample(reference, registers, far=far)
        matches = sample.match(candidate) if registers else {}
        cut = [FALSE if index in matches else n for index, n in enumerate(running.next_state)]
        uncut, depth = replace(running, next_state=cut).loops()
        if uncut:
            return None
        if sample.tells_all_apart or not registers:
            break
    proof = _Proof(reference, candidate.circuit, matches)
    settle, span = reference.design.settle_cycles, max(reference.latency.values()) + depth
    faults = proof.first_cycles(release, settle, span) + proof.any_cycle(span)
    # ABC needs an input, even where every fault has folded to a constant.
    return proof.aig.freeze(proof.aig.support(faults) + proof.aig.variables(1), {}, faults)


class _Proof:
    def __init__(
        self, reference: Reference, candidate: FrozenAig, matches: dict[int, Match]
    ) -> None:
        self.aig = Aig()
        self._baseline = reference.program.circuit
        self._delays = reference.delays
        self._matches = matches
        self._late = max([0, *(-match.early for match in matches.values())])
        probes = [match.literal for match in matches.values()]
        self._candidate = replace(candidate, outputs=[*candidate.outputs, *probes])
        self._inputs: list[list[int]] = []
        self._shown: list[list[int]] = []

    def first_cycles(self, release: int, settle: int, span: int) -> list[int]:
        """The faults that may occur from power-up until `span` cycles after the release."""
        self._unroll(release, release + span)
        state = [UNKNOWN] * len(self._baseline.next_state)
        faults: list[int] = []
        for cycle in range(release + span):
            wanted, state = self._step(cycle, state)
            if cycle >= release + settle:
                faults += map(self.aig.contradicts, self._shown[cycle], wanted)
            if cycle + 1 >= release + max(self._delays):
                faults += self._substitute(cycle + 1, state)
        return faults

    def any_cycle(self, span: int) -> list[int]:
        """The faults in a cycle that follows `span` others in which the matches held."""
        self._unroll(0, span)
        state = [rails(v) for v in self.aig.variables(len(self._baseline.next_state))]
        for cycle in range(max(self._delays), span + 1):
            self._substitute(cycle, state)
            wanted, state = self._step(cycle, state)
        faults = list(map(self.aig.contradicts, self._shown[span], wanted))
        return faults + self._substitute(span + 1, state)

    def _unroll(self, release: int, last: int) -> None:
        """Run the candidate from any state, under any inputs."""
        aig = self.aig
        state = aig.variables(len(self._candidate.next_state))
        self._inputs, self._shown = [], []
        for cycle in range(last + 2 + self._late):
            held = TRUE if cycle < release else FALSE
            self._inputs.append([*aig.variables(len(self._delays) + HELD), held, FALSE])
            values = [*self._inputs[-1], *aig.variables(UNDEFINED_INPUTS), *state]
            shown, state = aig.step(self._candidate, values)
            self._shown.append(shown)

    def _step(self, cycle: int, state: list[Rails]) -> tuple[list[Rails], list[Rails]]:
        late = [
            rails(self._inputs[cycle - delay][bit]) if delay <= cycle else UNKNOWN
            for bit, delay in enumerate(self._delays)
        ]
        values = [*late, *[UNKNOWN] * UNDEFINED_INPUTS, *state]
        return self.aig.step_three_valued(self._baseline, values)

    def _substitute(self, cycle: int, state: list[Rails]) -> list[int]:
        """Put the matched signals in `state`, and return when that changes a known value."""
        faults = []
        for probe, (index, match) in enumerate(self._matches.items(), len(self._baseline.outputs)):
            literal = self._shown[cycle - match.early][probe]
            faults.append(self.aig.contradicts(literal, state[index]))
            state[index] = rails(literal)
        return faults


def _out_of_reset(circuit: FrozenAig) -> FrozenAig:
    """A register that merely holds its value during reset is in no loop here."""
    aig = Aig()
    inputs, state = aig.variables(circuit.inputs), aig.variables(len(circuit.next_state))
    data, undefined = inputs[: HELD - UNDEFINED_INPUTS], inputs[-UNDEFINED_INPUTS:]
    outputs, after = aig.step(circuit, [*data, FALSE, FALSE, *undefined, *state])
    return aig.freeze(inputs, dict(zip(state, after, strict=True)), outputs)
