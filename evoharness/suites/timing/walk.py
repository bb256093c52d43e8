"""Start states that need no recipe: the designs on the rewriter's own way from a baseline."""

import random

from evoharness.agents.designers.rewriter import Rewriter
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.rewrites.recipes import FAMILIES
from evoharness.eda_flow.tools.meter import metered
from evoharness.suites.timing.attempt import moves_of
from evoharness.suites.timing.starts import Start
from evoharness.suites.timing.trial import attempter

MAX_STEPS = 20
_WALKER = {"reports": ["critical_path"], "tools": [], "lessons": 0, "max_tier1_regression_ns": None}
_TRIES = 10
"""From the second step on, so that there are states with cells and without."""


def walk_from(judge: Judge, start: Start, steps: int) -> dict[str, Start]:
    """Each step takes the first family, in a random order, that gains. It ends where none does."""
    rng, states = random.Random(judge.design.name), {}
    for step in range(steps):
        genome = _WALKER | {"tries": _TRIES if step else 0}
        attempt = attempter(Rewriter(), genome, judge, start, judge.design.target_mhz)
        with metered() as meter:
            tried = (attempt(family, [], 0) for family in rng.sample(FAMILIES, len(FAMILIES)))
            made = next((one for one in tried if one.deep_checked), None)
        if made and made.deep_checked:
            results = start.results.union(meter.results)
            start = Start(start.source, made.deep_checked, moves_of(made.attempt), results=results)
            states[f"step{step + 1}"] = start
        elif step:
            break
    return states
