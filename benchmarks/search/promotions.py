"""How often the engine promotes what it should, and what it should not.

python -m benchmarks.search.promotions
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from benchmarks.search.landscapes import Landscape
from benchmarks.search.runner import FIRST_SEED, for_seeds, print_row, promoted, run
from benchmarks.search.scenarios import Idle, Reliable, Ruinous, Scenario, checks
from evoharness.search.settings import SearchSettings

SCENARIO_RUNS = 100
ON_FLAT = {
    "archive": (SearchSettings(), 200),
    "archive, confirmation off": (SearchSettings(confirmation=False), 12),
    "greedy": (SearchSettings(name="greedy"), 40),
    "pass_set": (SearchSettings(name="pass_set"), 40),
}


def takes_the_tool(suite: Scenario, trials: int, seed: int) -> bool:
    return checks(run(suite, trials, seed).champion)


def promotes_by_luck(settings: SearchSettings, seed: int) -> bool:
    return promoted(run(Landscape("flat", seed), 600, seed, settings))


def count(happens: Callable[[int], bool], runs: int) -> str:
    return f"{sum(for_seeds(happens, range(FIRST_SEED, FIRST_SEED + runs)))} of {runs}"


def main() -> None:
    print_row(["Suite", "Search", "Trials", "Counted", "Runs"], head=True)
    for suite, trials in (Reliable(), 240), (Ruinous(), 300), (Idle(), 240):
        runs = count(partial(takes_the_tool, suite, trials), SCENARIO_RUNS)
        print_row([type(suite).__name__, "archive", trials, "the champion has the tool", runs])
    for name, (settings, seeds) in ON_FLAT.items():
        runs = count(partial(promotes_by_luck, settings), seeds)
        print_row(["flat", name, 600, "anything is promoted", runs])


if __name__ == "__main__":
    main()
