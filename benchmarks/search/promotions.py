"""How often the engine promotes what it should, and what it should not.

python -m benchmarks.search.promotions
"""

from __future__ import annotations

from benchmarks.search.landscapes import Landscape
from benchmarks.search.runner import print_row, promoted, run
from benchmarks.search.scenarios import Idle, Reliable, Ruinous, checks
from evoharness.search.settings import Settings

FLAT_RUNS, PEER_RUNS, SCENARIO_RUNS = 200, 40, 40


def main() -> None:
    print_row(["Suite", "Search", "Trials", "Counted", "Runs"], head=True)
    for suite, trials in (Reliable(), 240), (Ruinous(), 600), (Idle(), 240):
        count = sum(checks(run(suite, trials, seed).champion) for seed in range(SCENARIO_RUNS))
        counted = "the champion has the tool", f"{count} of {SCENARIO_RUNS}"
        print_row([type(suite).__name__, "archive", trials, *counted])
    for name, runs in ("greedy", PEER_RUNS), ("pass_set", PEER_RUNS), ("archive", FLAT_RUNS):
        settings = Settings.model_validate({"name": name})
        count = sum(promoted(run(Landscape("flat", s), 600, s, settings)) for s in range(runs))
        print_row(["flat", name, 600, "anything is promoted", f"{count} of {runs}"])


if __name__ == "__main__":
    main()
