"""How often the engine promotes what it should, and what it should not.

python -m benchmarks.search.promotions
"""

from __future__ import annotations

from benchmarks.search.landscapes import Landscape
from benchmarks.search.runner import print_row, promoted, run
from benchmarks.search.scenarios import Idle, Reliable, Ruinous, checks
from evoharness.search.settings import Settings

SCENARIO_RUNS = 40
ON_FLAT = {
    "archive": (Settings(), 200),
    "archive, confirmation off": (Settings(confirmation=False), 12),
    "greedy": (Settings(name="greedy"), 40),
    "pass_set": (Settings(name="pass_set"), 40),
}


def main() -> None:
    print_row(["Suite", "Search", "Trials", "Counted", "Runs"], head=True)
    for suite, trials in (Reliable(), 240), (Ruinous(), 300), (Idle(), 240):
        count = sum(checks(run(suite, trials, seed).champion) for seed in range(SCENARIO_RUNS))
        counted = "the champion has the tool", f"{count} of {SCENARIO_RUNS}"
        print_row([type(suite).__name__, "archive", trials, *counted])
    for name, (settings, runs) in ON_FLAT.items():
        count = sum(promoted(run(Landscape("flat", s), 600, s, settings)) for s in range(runs))
        print_row(["flat", name, 600, "anything is promoted", f"{count} of {runs}"])


if __name__ == "__main__":
    main()
