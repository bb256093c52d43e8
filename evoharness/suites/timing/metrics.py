"""What a trial's attempts score, so that doing less never scores more."""

from collections import Counter
from collections.abc import Sequence

from evoharness.runs.rows import Attempt
from evoharness.suites.timing.plateau import VALID_WINDOW

CORRECT = frozenset({"valid", "skipped"})
"""The outcomes of a new design that the gate accepted."""
FULL_TRIAL = VALID_WINDOW
"""The fewest designs with which the plateau rule ends a trial whose agent keeps working."""


def correct_changes(attempts: Sequence[Attempt], most: int = FULL_TRIAL) -> float:
    """Counted only up to a full trial, so that needing more attempts earns nothing.

    Where a trial has at `most` fewer attempts, each counts for that many more.
    """
    correct = sum(attempt["outcome"] in CORRECT for attempt in attempts)
    return min(FULL_TRIAL, correct * max(1, FULL_TRIAL / most))


def pass_rate(attempts: Sequence[Attempt]) -> float:
    """The share of the agent's real changes that were correct; 0 if it made none.

    Idle attempts count only to fill a trial of too few changes, or one right change would score 1.
    Having no move left is not idle.
    """
    outcomes = Counter(attempt["outcome"] for attempt in attempts)
    correct = sum(outcomes[outcome] for outcome in CORRECT)
    with_idle = len(attempts) - outcomes["exhausted"]
    return correct / max(correct + outcomes["refused"], min(FULL_TRIAL, with_idle), 1)
