"""Proofs about the candidate alone: its author's invariants, and its outputs around a reset."""

from collections.abc import Sequence

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.wiring import INVARIANT
from evoharness.eda_flow.gate.formal.combinational.decision import Goal, decide
from evoharness.eda_flow.gate.formal.explanation import Unrolled, explain_failure
from evoharness.eda_flow.gate.formal.frames import Frames
from evoharness.eda_flow.gate.formal.timeline import ANY_RESETS, Timeline
from evoharness.eda_flow.gate.simulation.stimulus import power_up_cycles
from evoharness.eda_flow.gate.structure import Machine
from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.logic.resets import HELD, Condition, Response, settling

_INDUCTION_CYCLES = 2


def prove_invariants(design: Design, machine: Machine) -> tuple[list[int], str]:
    """The literals of the invariants, if a long reset sets them up and they last; or why not."""
    words = {n: w for n, w in machine.hints.items() if n.rpartition(".")[2].startswith(INVARIANT)}
    names = [name for name, word in words.items() for _ in word]
    literals = [literal for word in words.values() for literal in word]
    if not literals:
        return [], ""
    run, cycles = _Run(design, machine), range(_INDUCTION_CYCLES)
    aig, frames = run.timeline.aig, run.frames()
    assumed = aig.all_of(literal for frame in cycles for literal in frames.values(literals, frame))
    after = frames.values(literals, len(cycles))
    goals = [Goal(f"`{name}`", TRUE, n, assumed) for name, n in zip(names, after, strict=True)]
    in_reset = run.frames(held=True)
    for frame in cycles:
        values = in_reset.values(literals, power_up_cycles(design) - 1 - frame)
        goals += [Goal(f"`{n}` after a reset", TRUE, v) for n, v in zip(names, values, strict=True)]
    if machine.circuit.initial:
        rows = [run.frames(initial=True).values(literals, frame) for frame in cycles]
        pairs = (pair for row in rows for pair in zip(names, row, strict=True))
        goals += [Goal(f"`{name}` at power-up", TRUE, value) for name, value in pairs]
    obstacle = run.obstacle(goals)
    return [] if obstacle else literals, obstacle


def prove_fixed_outputs(
    design: Design,
    machine: Machine,
    responses: Sequence[Response],
    outputs: Sequence[str],
    latency: int,
) -> str:
    """Why the outputs may not take their reset values on time, from any state; empty if they do."""
    run = _Run(design, machine)
    aig, frames, goals = run.timeline.aig, run.frames(), []
    settles: Condition = tuple((event,) for event in settling(design))
    for response, name, literal in zip(responses, outputs, machine.circuit.outputs, strict=True):
        if response.fixed and (due := response.due(design, latency)):
            frame = response.fixed.after + latency - 1
            care, ignored = (run.timeline.holds(c, frame, ANY_RESETS) for c in (due, settles))
            subject = f"the output `{name}`, which a reset must fix at once"
            shown = frames.values([literal], frame)[0]
            goals.append(Goal(subject, response.fixed.value, shown, aig.and_(care, ignored ^ 1)))
    return run.obstacle(goals)


def prove_first_outputs(
    design: Design,
    machine: Machine,
    responses: Sequence[Response],
    outputs: Sequence[str],
    latency: int,
) -> str:
    """The same for the baseline's initial outputs, which last until its first result arrives."""
    run = _Run(design, machine)
    aig, frames, goals = run.timeline.aig, run.frames(initial=True), []
    for frame in range(latency):
        resets = (
            run.timeline.reset(k, f, ANY_RESETS)
            for k in run.timeline.kinds
            for f in range(frame + 1)
        )
        care = aig.any_of(resets) ^ 1
        for response, name, literal in zip(
            responses, outputs, machine.circuit.outputs, strict=True
        ):
            if response.initial is not None:
                subject = f"the output `{name}`, just after power-up"
                goals.append(
                    Goal(subject, response.initial, frames.values([literal], frame)[0], care)
                )
    return run.obstacle(goals)


class _Run:
    """The machine from frame 0."""

    def __init__(self, design: Design, machine: Machine) -> None:
        self._machine, circuit = machine, machine.circuit
        self._data_bits = circuit.inputs - circuit.undefined + HELD
        self.timeline = Timeline(design, self._data_bits)
        self._unrolled: list[Unrolled] = []

    def frames(self, *, held: bool = False, initial: bool = False) -> Frames:
        """With the reset `held` or at will, and from the `initial` values or from any state."""
        timeline, circuit = self.timeline, self._machine.circuit

        def read_input(index: int, frame: int) -> int:
            if held and timeline.kinds and index == self._data_bits:
                return TRUE
            return timeline.input(index, frame, ANY_RESETS)

        def read_register(index: int, frame: int) -> int | None:
            if frame > 0:
                return None
            if initial and index in circuit.initial:
                return circuit.initial[index]
            return timeline.variable("new", index, 0)

        frames = Frames(timeline.aig, circuit, read_input, read_register)
        self._unrolled.append(Unrolled("", self._machine, frames, _INDUCTION_CYCLES - 1))
        return frames

    def obstacle(self, goals: Sequence[Goal]) -> str:
        failure = decide(self.timeline.aig, goals)
        return explain_failure(self.timeline.aig, failure, self._unrolled) if failure else ""
