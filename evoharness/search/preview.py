"""Says, before anything is spent, roughly what a limit buys."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from evoharness.runs.header import task_entries
from evoharness.runs.limits import Limits
from evoharness.runs.suite import Task
from evoharness.search.confirmation.allocation import FINAL_STAKE, LARGEST_SHARE, least_pairs
from evoharness.search.planner import held_out_trials
from evoharness.search.settings import SearchSettings

EXAMPLE_TRIALS = 100


def forecast(tasks: Sequence[Task], settings: SearchSettings, limits: Limits) -> str:
    splits = [task["split"] for task in task_entries(tasks)]
    total = limits.trials or EXAMPLE_TRIALS
    lead = f"{total:,} trials buy"
    if limits.trials is None:
        lead = f"How many trials the limits allow shows only once some have run. {lead}"
    total -= held_out_trials(splits.count("held_out"), total, settings)
    if settings.name == "sampling":
        return f"{lead} about {total // splits.count('search'):,} tries of the seed harness a task."
    if settings.name != "archive":
        genomes = total // splits.count("search")
        return f"{lead} about {genomes:,} genomes, each judged on one trial a task, unconfirmed."
    least = least_pairs(len(splits) - splits.count("held_out"), total, settings)
    most = int(LARGEST_SHARE * total / 2)
    if most < least:
        return f"{lead} up to {total:,} genomes, but are too few to confirm any gain."
    normal = NormalDist()
    deviations = normal.inv_cdf(1 - FINAL_STAKE * settings.alpha) + normal.inv_cdf(0.8)
    gain = deviations * math.sqrt(2 / most)
    return (
        f"{lead} up to {total - 2 * least:,} genomes, most tried on one task only. Four times in "
        f"five they could confirm a gain of {gain:.2g} times one trial's noise: with pass or fail "
        f"near even odds, {min(50 * gain, 100):.0f} points of pass rate."
    )
