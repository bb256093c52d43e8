"""Says roughly what a number of trials buys."""

import math
from collections.abc import Sequence

from evoharness.runs.rows import TaskEntry
from evoharness.search.confirmation.sequential_test import FEWEST_PAIRS
from evoharness.search.planner import held_out_trials
from evoharness.search.settings import SearchSettings

PACE_TRIALS = 6
"""Under a limit on time, CPU or money, the forecast waits for the cost of so many."""
_FIND_AND_CONFIRM = 12.0
"""Measured: `python -m benchmarks.search.promotions` checks that the forecast comes true."""


def confirmable_gain(trials: int) -> float:
    """From one gene, in standard deviations of a trial: it is found and confirmed 4 times in 5."""
    return _FIND_AND_CONFIRM / math.sqrt(trials - 3 * FEWEST_PAIRS)


def forecast(tasks: Sequence[TaskEntry], settings: SearchSettings, trials: int) -> str:
    splits, lead = [task["split"] for task in tasks], f"{trials:,} trials buy"
    trials -= held_out_trials(splits.count("held_out"), trials, settings)
    each = trials // splits.count("search")
    if settings.name == "sampling":
        return f"{lead} about {each:,} tries of the seed harness a task."
    if settings.name != "archive":
        return f"{lead} about {each:,} genomes, each judged on one trial a task, unconfirmed."
    if trials < 5 * FEWEST_PAIRS:
        return f"{lead} a best guess, and are too few to count on confirming it."
    gain = confirmable_gain(trials)
    points = f": with pass or fail near even odds, {50 * gain:.0f} points" if gain < 1 else ""
    return (
        f"{lead} a best guess. Four times in five they also find and confirm a gain of "
        f"{gain:.2g} times one trial's noise{points}."
    )
