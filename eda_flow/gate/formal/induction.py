"""Proves one step by induction: if the matches have held so far, they hold on, and outputs agree.

The old design's matched registers are replaced by the new signals that hold them, which cuts its
loops. Both designs are then unrolled as far back as their pipelines reach. Outputs are compared in
frame 0, and the matches in frame 1.

The induction needs no base case where registers power up unknown: the old design's could have
powered up with the very values that the matches give them. Initial values do need one.
"""

from collections.abc import Callable
from dataclasses import dataclass

from evoharness.eda_flow.gate.formal.combinational.decision import Goal, decide, refute
from evoharness.eda_flow.gate.formal.comparison import Comparison, Hypothesis
from evoharness.eda_flow.gate.formal.matching import Matching
from evoharness.eda_flow.gate.formal.timeline import ANY_RESETS, NO_RESET, LastReset
from evoharness.eda_flow.gate.formal.unrolling import FirstCycles, PowerUp, Unrolling

_DEPTHS = (0, 1, 2, 4)
"""For how many cycles the new design has run, from any state, when the induction begins."""


@dataclass(frozen=True)
class Outcome:
    obstacle: str = ""
    """Why the step is not proved; empty if it is."""
    refuted: bool = False
    """Whether the hints are false, so that others might do. Otherwise the solver gave up."""
    cycles: int = 0
    """The proof covers all but this many cycles after power-up."""


def prove_by_induction(
    comparison: Comparison, hypothesis: Hypothesis, power_up: PowerUp | None
) -> Outcome:
    matching, cycles = Matching(comparison, hypothesis), 0
    for attempt in (_matches_hold, _outputs_agree):
        for depth in _DEPTHS if comparison.thorough else _DEPTHS[:2]:
            outcome = attempt(matching, depth)
            if not outcome.refuted:
                break
        if outcome.obstacle:
            return outcome
        cycles = max(cycles, outcome.cycles)
    if power_up:
        first = FirstCycles(matching, power_up)
        if failure := decide(matching.timeline.aig, first.goals(cycles)):
            return Outcome(first.explain(failure, 0), failure.values is not None)
    return Outcome(cycles=cycles)


def _matches_hold(matching: Matching, depth: int) -> Outcome:
    """A reset that travels with the data is one more input. One that does not needs excuses."""
    matching.excusing = False
    outcome = _decide(matching, Unrolling.matches_hold, depth)
    if not outcome.refuted or not matching.timeline.kinds:
        return outcome
    matching.excusing = True
    return _decide(matching, Unrolling.matches_hold, depth)


def _outputs_agree(matching: Matching, depth: int) -> Outcome:
    return _decide(matching, Unrolling.outputs_agree, depth)


def _decide(matching: Matching, goals_of: Callable[[Unrolling], list[Goal]], depth: int) -> Outcome:
    """With excuses, in cases by the last reset: none within reach, or one in each frame."""
    aig, built = matching.timeline.aig, dict[Goal, Unrolling]()
    cases: list[Unrolling] = []

    def build(last: LastReset) -> None:
        cases.append(unrolling := Unrolling(matching, last, depth))
        for goal in unrolling.assuming_invariants(goals_of(unrolling)):
            built.setdefault(goal, unrolling)

    build(NO_RESET if matching.excusing else ANY_RESETS)
    failure = refute(aig, list(built)) if matching.excusing else None
    if matching.excusing and not failure:
        latest = max([0, *map(matching.last_frame_read, matching.matches)])
        for frame in range(latest, min(cases[0].earliest, cases[0].earliest_reset) - 1, -1):
            for kind in matching.timeline.kinds:
                build(LastReset(frame, kind))
    if failure := failure or decide(aig, list(built), thorough=matching.comparison.thorough):
        shifts = (signal.shift for match in matching.matches for signal in match.signals)
        obstacle = built[failure.goal].explain(failure, min(0, max(shifts, default=0)))
        return Outcome(obstacle, failure.values is not None)
    return Outcome(cycles=-min(unrolling.earliest for unrolling in cases))
