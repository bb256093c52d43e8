"""The matches of one attempt at a step, and what follows from them for each frame."""

import functools
import operator
from collections.abc import Iterable
from functools import cached_property

from evoharness.eda_flow.gate.formal.comparison import Comparison, Hypothesis, Match
from evoharness.eda_flow.gate.formal.timeline import Timeline
from evoharness.eda_flow.logic.resets import HELD

DEEPEST_FRAME = -150
"""Here and before, every register may hold anything."""


class Matching:
    def __init__(self, comparison: Comparison, hypothesis: Hypothesis) -> None:
        self.comparison, self.matches = comparison, hypothesis.matches
        self.timeline = Timeline(comparison.design, len(comparison.delays) + HELD)
        self.match_of = {
            r: (match, i) for match in self.matches for i, r in enumerate(match.registers)
        }
        self.owner_of_flag = {flag: register for register, flag in comparison.tracked.flags.items()}
        new = comparison.new.circuit
        nodes = {signal.literal >> 1 for match in self.matches for signal in match.signals}
        held = {node - 1 - new.inputs for node in nodes if new.inputs < node < new.first_gate}
        self.cut = held | hypothesis.cut | comparison.new_loops
        self.excusing = False
        """Whether a match need not hold while a reset is on its way to the old design."""

    @cached_property
    def first_read_by_matches(self) -> dict[Match, int]:
        reads = self.comparison.old_reads[1]
        return dict.fromkeys(self.matches, 0) | self._first_read(reads[r] for r in self.match_of)

    @cached_property
    def first_read_by_outputs(self) -> dict[Match, int]:
        return self._first_read(self.comparison.old_reads[0])

    def _first_read(self, masks: Iterable[int]) -> dict[Match, int]:
        """The earliest frame in which the old logic reads each match, behind these in frame 0."""
        comparison, first = self.comparison, dict[Match, int]()
        for frame in range(0, DEEPEST_FRAME, -1):
            read = functools.reduce(operator.or_, masks, 0) >> comparison.old.circuit.inputs
            registers = [index for index, bit in enumerate(reversed(f"{read:b}")) if bit == "1"]
            first |= {self.match_of[r][0]: frame for r in registers if r in self.match_of}
            unrolled = set(registers) - self.match_of.keys() - comparison.old_loops
            if not (masks := [comparison.old_reads[1][register] for register in unrolled]):
                break
        return first

    def last_frame_read(self, match: Match, frame: int = 1) -> int:
        """The last whose inputs can affect either side of a match in `frame`."""
        first_gate = self.comparison.new.circuit.first_gate
        inputs = self.comparison.new.circuit.inputs
        ahead = (s.shift + (not inputs < s.literal >> 1 < first_gate) for s in match.signals)
        return frame - 1 + max([0, *ahead])

    def excused_frames(self, match: Match, frame: int) -> range:
        """A reset in one of these excuses a match: the old design has yet to be cleared by it."""
        cleared = self.comparison.cleared
        if not all(register in cleared for register in match.registers):
            return range(0)
        arrives = self.comparison.delays[HELD] + max(cleared[r] for r in match.registers) - 1
        early = max([arrives, *(-signal.shift for signal in match.signals)])
        return range(frame - early, self.last_frame_read(match, frame) + 1)
