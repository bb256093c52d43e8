"""The variables of a proof by unrolling: inputs and free registers, by frame."""

from typing import Literal, NamedTuple

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.gate.formal.comparison import holds
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig
from evoharness.eda_flow.logic.resets import HELD, PULSED, Condition, kinds_of

Owner = Literal["input", "undefined", "old", "new"]


class LastReset(NamedTuple):
    """No reset comes after this one. Any may have come before it."""

    frame: int
    kind: int = HELD


NO_RESET = LastReset(-(10**9))
ANY_RESETS = LastReset(10**9)


class Timeline:
    def __init__(self, design: Design, data_bits: int) -> None:
        self.aig = Aig()
        self.kinds, self._data_bits = kinds_of(design), data_bits
        self._variables: dict[tuple[Owner, int, int], int] = {}

    def variable(self, owner: Owner, index: int, frame: int) -> int:
        if (key := (owner, index, frame)) not in self._variables:
            (self._variables[key],) = self.aig.variables(1)
        return self._variables[key]

    def input(self, index: int, frame: int, last: LastReset) -> int:
        """By its index among a machine's inputs."""
        kind = index - self._data_bits + HELD
        if kind in (HELD, PULSED):
            return self.reset(kind, frame, last)
        return self.variable("input" if kind < HELD else "undefined", index, frame)

    def reset(self, kind: int, frame: int, last: LastReset) -> int:
        if kind not in self.kinds or frame > last.frame:
            return FALSE
        if frame == last.frame and (kind, last.kind) != (PULSED, HELD):
            return TRUE if kind == last.kind else FALSE
        return self.variable("input", kind, frame)

    def holds(self, condition: Condition, frame: int, last: LastReset) -> int:
        return holds(self.aig, condition, lambda kind, age: self.reset(kind, frame - age, last))
