"""Unrolls the two designs of a step side by side, and states what must be equal."""

import itertools
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evoharness.eda_flow.gate.formal.combinational.decision import Failure, Goal
from evoharness.eda_flow.gate.formal.comparison import Match, holds
from evoharness.eda_flow.gate.formal.explanation import Unrolled, explain_failure
from evoharness.eda_flow.gate.formal.frames import Frames
from evoharness.eda_flow.gate.formal.matching import DEEPEST_FRAME, Matching
from evoharness.eda_flow.gate.formal.timeline import ANY_RESETS, NO_RESET, LastReset
from evoharness.eda_flow.gate.formal.undefined import undefined_and
from evoharness.eda_flow.logic.aig import FALSE, TRUE
from evoharness.eda_flow.logic.linear import add_up
from evoharness.eda_flow.logic.resets import HELD


class PowerUp(NamedTuple):
    """Given where the baseline has initial values."""

    needs_reset: bool
    from_baseline: bool
    """Whether the old design is the baseline itself."""


class _Pair(ABC):
    """The two designs side by side, under one pattern of resets."""

    def __init__(self, matching: Matching, last: LastReset) -> None:
        self.matching, self.last = matching, last
        self.comparison, self.timeline = matching.comparison, matching.timeline
        self.aig = self.timeline.aig
        self.earliest = self.earliest_reset = 0
        """The first frame that either design's logic has read, and that any excuse has."""
        self.tracked = self.comparison.tracked
        self.old = Frames(self.aig, self.tracked.circuit, self.old_input, self.old_register)
        self.new = Frames(self.aig, self.comparison.new.circuit, self.input, self.new_register)
        self._held: dict[tuple[int, int], Sequence[int]] = {}

    @abstractmethod
    def old_register(self, index: int, frame: int) -> int | None: ...

    @abstractmethod
    def new_register(self, index: int, frame: int) -> int | None: ...

    def explain(self, failure: Failure, last_frame: int) -> str:
        new = Unrolled("", self.comparison.new, self.new, last_frame)
        old = Unrolled("the baseline's ", self.comparison.old, self.old, 0)
        return explain_failure(self.aig, failure, [new, old])

    def reset(self, kind: int, frame: int) -> int:
        self.earliest_reset = min(self.earliest_reset, frame)
        return self.timeline.reset(kind, frame, self.last)

    def input(self, index: int, frame: int) -> int:
        self.earliest = min(self.earliest, frame)
        return self.timeline.input(index, frame, self.last)

    def old_input(self, index: int, frame: int) -> int:
        """Where it is free to choose, the old design takes the new one's value, or else zero."""
        comparison = self.comparison
        if index < len(comparison.delays):
            return self.input(index, frame - comparison.delays[index])
        same = comparison.old.circuit.undefined == comparison.new.circuit.undefined
        return self.input(index, frame) if same else FALSE

    def held(self, match: Match, frame: int) -> Sequence[int]:
        """The value that the new design holds for the match's registers."""
        if (key := (match.registers[0], frame)) not in self._held:
            self.earliest = min([self.earliest, *(frame + s.shift for s in match.signals)])
            terms = [
                (self.new.values([s.literal], frame + s.shift)[0], s.weight) for s in match.signals
            ]
            width = len(match.registers)
            plain = width == len(terms) == 1 and terms[0][1] == 1
            self._held[key] = [terms[0][0]] if plain else add_up(self.aig, terms, width)
        return self._held[key]

    def excused(self, match: Match, frame: int) -> int:
        frames = self.matching.excused_frames(match, frame) if self.matching.excusing else ()
        return self.aig.any_of(self.reset(kind, f) for f in frames for kind in self.timeline.kinds)

    def match_goals(self, matches: Sequence[Match], frame: int) -> list[Goal]:
        names, goals = self.comparison.old.registers, []
        for match in matches:
            if (excused := self.excused(match, frame)) == TRUE:
                continue
            flags = [self.tracked.flags.get(register) for register in match.registers]
            loaded = self.loaded([*match.registers, *filter(None, flags)], frame)
            undefined = iter(loaded[len(flags) :])
            for register, flag, wanted, shown in zip(
                match.registers, flags, loaded, self.held(match, frame), strict=False
            ):
                care = self.aig.or_(excused, next(undefined) if flag else FALSE) ^ 1
                subject = f"the baseline's `{names[register]}`" if names else f"register {register}"
                goals.append(Goal(subject, wanted, shown, care))
        return goals

    def loaded(self, registers: Sequence[int], frame: int) -> list[int]:
        """What the old design's own logic puts in these registers."""
        next_state = self.tracked.circuit.next_state
        return self.old.values([next_state[register] for register in registers], frame - 1)

    def output_goals(self, frame: int) -> list[Goal]:
        comparison, outputs = self.comparison, self.tracked.circuit.outputs
        ignored = {
            condition: holds(self.aig, condition, lambda kind, age: self.reset(kind, frame - age))
            for condition in dict.fromkeys(comparison.ignored)
        }
        bits = [i for i, condition in enumerate(comparison.ignored) if ignored[condition] != TRUE]
        wanted = self.old.values([outputs[i] for i in bits], frame)
        undefined = self.old.values([outputs[len(outputs) // 2 + i] for i in bits], frame)
        shown = self.new.values([comparison.new.circuit.outputs[i] for i in bits], frame)
        return [
            Goal(
                f"the output `{comparison.outputs[i]}`",
                left,
                right,
                self.aig.or_(ignored[comparison.ignored[i]], free) ^ 1,
            )
            for i, free, left, right in zip(bits, undefined, wanted, shown, strict=True)
        ]


class Unrolling(_Pair):
    """From any state in which the matches have held."""

    def __init__(self, matching: Matching, last: LastReset, depth: int) -> None:
        super().__init__(matching, last)
        self._depth = depth
        self._old_free_until: dict[int, int] = {}
        self._new_free_until: dict[int, int] = {}
        self._others_free_until: int | None = None
        """For the new registers that `_begin` did not reach, once it has run."""

    def matches_hold(self) -> list[Goal]:
        matching = self.matching
        # Resets later than a match can read were taken for absent, in the cases for earlier ones.
        matches = [
            match
            for match in matching.matches
            if self.last == ANY_RESETS or self.last.frame <= matching.last_frame_read(match)
            if self.excused(match, 1) != TRUE
        ]
        if matches:
            self._begin(matching.first_read_by_matches)
        return self.match_goals(matches, 1)

    def outputs_agree(self) -> list[Goal]:
        if self.last != ANY_RESETS and self.last.frame > 0:
            return []
        ignored = (self.timeline.holds(c, 0, self.last) for c in set(self.comparison.ignored))
        if any(literal != TRUE for literal in ignored):
            self._begin(self.matching.first_read_by_outputs)
        return self.output_goals(0)

    def assuming_invariants(self, goals: list[Goal]) -> list[Goal]:
        if not (invariants := self.comparison.invariants) or not goals:
            return goals
        frames = self._new_free_until.values() or [0]
        span = range(min(frames), max(0, *frames) + 1)
        assumed = self.aig.all_of(n for frame in span for n in self.new.values(invariants, frame))
        return [goal._replace(care=self.aig.and_(goal.care, assumed)) for goal in goals]

    def _begin(self, first_read: Mapping[Match, int]) -> None:
        """The new registers behind a match may hold anything, `depth` cycles before it is read."""
        if self._depth:
            first_read = dict.fromkeys(self.matching.matches, min(first_read.values(), default=0))
        signals = [
            (frame - self._depth + signal.shift, signal.literal)
            for match, frame in first_read.items()
            if self.excused(match, frame - self._depth) == FALSE
            for signal in match.signals
        ]
        for frame, group in itertools.groupby(sorted(signals), operator.itemgetter(0)):
            self.new.values([literal for _, literal in group], frame)
        self._others_free_until = min([-self._depth, *self._new_free_until.values()]) - 1
        if self.last not in (NO_RESET, ANY_RESETS):
            # Otherwise a register that the reset has cleared would forget that.
            self._others_free_until = min(self._others_free_until, self.last.frame)

    def _read(self, value: int | None, frame: int) -> int | None:
        """To be loaded, even with a constant, a register needs the frame before."""
        self.earliest = min(self.earliest, frame - (value is None))
        return value

    def new_register(self, index: int, frame: int) -> int | None:
        free = frame <= DEEPEST_FRAME
        if index in self.matching.cut:
            first = frame if self._others_free_until is None else self._others_free_until
            free |= frame <= self._new_free_until.setdefault(index, first)
        return self._read(self.timeline.variable("new", index, frame) if free else None, frame)

    def old_register(self, index: int, frame: int) -> int | None:
        return self._read(self._assumed(index, frame), frame)

    def _assumed(self, index: int, frame: int) -> int | None:
        matching = self.matching
        register = matching.owner_of_flag.get(index, index)
        if register not in matching.match_of:
            looping = index in self.comparison.old_loops
            if frame <= DEEPEST_FRAME or (
                looping and frame <= self._old_free_until.setdefault(index, frame)
            ):
                return self.timeline.variable("old", index, frame)
            return None
        match, bit = matching.match_of[register]
        excused = self.excused(match, frame)
        if excused == TRUE and frame > self.last.frame + self.comparison.delays[HELD]:
            return None
        # A register that was undefined takes the value that the new design has chosen.
        held = self.held(match, frame)[bit] if index == register and excused != TRUE else FALSE
        if excused == FALSE:
            return held
        return self.aig.mux(excused, self.timeline.variable("old", index, frame), held)


class FirstCycles(_Pair):
    """From the initial values. The old design powers up as late as its reset is delayed."""

    def __init__(self, matching: Matching, power_up: PowerUp) -> None:
        super().__init__(matching, ANY_RESETS)
        self._power_up = power_up
        self._start = self.comparison.delays[HELD]
        self._unknown: set[int] = set()

    def goals(self, cycles: int) -> list[Goal]:
        """Those of the cycles that the induction looks back on."""
        goals, outputs = [], []
        for frame in range(self._start, self._start + cycles + 1):
            matches = self.matching.matches
            readable = [m for m in matches if all(frame + s.shift >= 0 for s in m.signals)]
            goals += self.match_goals(readable, frame)
            outputs += self.output_goals(frame)
        if self._power_up.from_baseline:
            outputs = list(self._without_unknowns(outputs))
        return [g._replace(subject=f"{g.subject}, just after power-up") for g in goals + outputs]

    def _without_unknowns(self, goals: list[Goal]) -> Iterator[Goal]:
        """Where a register with no initial value makes the baseline's output X, any will do."""
        aig, unknown = self.aig, [FALSE]
        for node, operands in enumerate(aig.operands[1:], 1):
            if operands:
                unknown.append(undefined_and(aig, *((n, unknown[n >> 1]) for n in operands)))
            else:
                unknown.append(TRUE if 2 * node in self._unknown else FALSE)
        return (g._replace(care=aig.and_(g.care, unknown[g.wanted >> 1] ^ 1)) for g in goals)

    def loaded(self, registers: Sequence[int], frame: int) -> list[int]:
        return self.old.values([self.tracked.circuit.register(r) for r in registers], frame)

    def reset(self, kind: int, frame: int) -> int:
        if frame == 0 and kind == HELD and self._power_up.needs_reset:
            return TRUE
        return super().reset(kind, frame) if frame >= 0 else FALSE

    def input(self, index: int, frame: int) -> int:
        kind = index - len(self.comparison.delays)
        if HELD <= kind < 0:
            return self.reset(kind, frame)
        return super().input(index, frame) if frame >= 0 else FALSE

    def new_register(self, index: int, frame: int) -> int | None:
        if frame > 0:
            return None
        initial = self.comparison.new.circuit.initial
        return initial[index] if index in initial else self.timeline.variable("new", index, 0)

    def old_register(self, index: int, frame: int) -> int | None:
        if frame > self._start:
            return None
        if index in self.tracked.circuit.initial:
            return self.tracked.circuit.initial[index]
        if index in self.matching.match_of:
            match, bit = self.matching.match_of[index]
            return self.held(match, frame)[bit]
        self._unknown.add(unknown := self.timeline.variable("old", index, frame))
        return unknown
