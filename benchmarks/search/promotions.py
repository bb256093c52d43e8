"""How often the engine promotes what it should, and what it should not.

python -m benchmarks.search.promotions [--seeds 100] [--cases flat ...]
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.search.landscapes import Landscape
from benchmarks.search.runner import DEFAULTS, SPACE, arguments, for_seeds, print_row, run
from benchmarks.search.scenarios import (
    Dear,
    Gaining,
    Guessing,
    Idle,
    Reliable,
    Ruinous,
    Scenario,
    checks,
)
from evoharness.runs.limits import Limits
from evoharness.search.engine import evolve
from evoharness.search.preview import confirmable_gain
from evoharness.search.settings import SearchSettings


def takes_the_tool(suite: Scenario, trials: int, seed: int) -> bool:
    summary = run(suite, trials, seed)
    return any(checks(summary.route(task)) for task in suite.tasks[:1])


def promotes_by_luck(trials: int, settings: SearchSettings, seed: int) -> bool:
    return run(Landscape("flat", seed), trials, seed, settings).promotions > 0


def confirms_for_ten_dollars(suite: Dear, seed: int) -> bool:
    with TemporaryDirectory() as folder:
        limits = Limits(usd=10)
        summary = evolve(
            suite,
            SPACE,
            DEFAULTS,
            limits,
            Path(folder),
            seed=seed,
            workers=2,
            calls=8,
            proposer=Guessing(),
        )
    return summary.promotions > 0


CASES: dict[str, Callable[[int], bool]] = {
    "flat_60": partial(promotes_by_luck, 60, DEFAULTS),
    "flat_600": partial(promotes_by_luck, 600, DEFAULTS),
    "flat_greedy": partial(promotes_by_luck, 600, SearchSettings(name="greedy")),
    "reliable": partial(takes_the_tool, Reliable(), 240),
    "ruinous": partial(takes_the_tool, Ruinous(), 300),
    "idle": partial(takes_the_tool, Idle(), 240),
    "dear": partial(confirms_for_ten_dollars, Dear()),
    "dear_2": partial(confirms_for_ten_dollars, Dear(2)),
    "dear_8": partial(confirms_for_ten_dollars, Dear(8)),
    **{
        f"forecast_{n}": partial(takes_the_tool, Gaining(gain=confirmable_gain(n)), n)
        for n in (30, 100, 400)
    },
}


def main() -> None:
    given = arguments(__doc__, cases=CASES)
    print_row(["Case", "Runs that promote it"], head=True)
    for name in given.cases:
        print_row([name, f"{sum(for_seeds(CASES[name], given.seeds))} of {len(given.seeds)}"])


if __name__ == "__main__":
    main()
