"""Tells an author which goal of a proof failed, and from what state."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evoharness.eda_flow.gate.formal.combinational.decision import Failure
from evoharness.eda_flow.gate.formal.frames import Frames
from evoharness.eda_flow.gate.structure import Machine
from evoharness.eda_flow.logic.aig import Aig

_WORDS_SHOWN = 8


class Unrolled(NamedTuple):
    whose: str
    machine: Machine
    frames: Frames
    last_frame: int
    """Later frames hold results of the step that failed, and not its start."""


def explain_failure(aig: Aig, failure: Failure, designs: Sequence[Unrolled]) -> str:
    subject = failure.goal.subject
    if failure.values is None:
        return f"The solver gave up on {subject}."
    read, values = set(aig.cone(failure.goal[1:3])), [False]
    for node, operands in enumerate(aig.operands[1:], 1):
        bits = [values[literal >> 1] ^ (literal & 1) for literal in operands]
        values.append(all(bits) if bits else failure.values.get(2 * node, False))
    shown: dict[str, str] = {}
    for design in designs:
        for word, text in _state(design, read - {0}, values):
            shown.setdefault(word, f"{design.whose}`{word}` = {text}")
    state = [*shown.values()][:_WORDS_SHOWN] + ["..."] * (len(shown) > _WORDS_SHOWN)
    return f"Induction fails for {subject}" + (
        f", from the state {', '.join(state)}." if state else "."
    )


def _state(design: Unrolled, read: set[int], values: Sequence[bool]) -> Iterator[tuple[str, str]]:
    """Each word that the goal reads, in the last frame in which it does."""
    circuit = design.machine.circuit
    frames: list[Mapping[int, int]] = [
        made
        for frame, made in sorted(design.frames.made.items(), reverse=True)
        if frame <= design.last_frame
    ]
    for word, indices in design.machine.words().items():
        for made in frames:
            literals = [made.get(circuit.register(index) >> 1, 0) for index in indices]
            if any(literal >> 1 in read for literal in literals):
                value = sum((values[n >> 1] ^ (n & 1)) << i for i, n in enumerate(literals))
                yield word, f"{len(indices)}'h{value:x}"
                break
