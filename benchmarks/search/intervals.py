"""How often the 95% intervals of elites, of decisions and of best guesses hold the true value.

python -m benchmarks.search.intervals [--seeds 24]
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from statistics import fmean

from benchmarks.search.landscapes import Landscape, Shape
from benchmarks.search.runner import arguments, for_seeds, print_row, run
from evoharness.search.guess import stored_guess
from evoharness.search.router import choose, in_force

CASES: tuple[tuple[Shape, int], ...] = (
    ("specialists", 60), ("specialists", 150), ("blends", 150), ("scarce", 300), ("flat", 150),
    ("trap", 300),
)  # fmt: skip
MARGIN_OF_A_PASS = 0.2
KINDS = ("Elites", "Decisions", "Best guesses")


def hits(shape: Shape, trials: int, seed: int) -> list[list[bool]]:
    landscape = Landscape(shape, seed)
    summary = run(landscape, trials, seed)
    history, tasks = summary.history, landscape.tasks

    def rate(names: Mapping[str, str]) -> float:
        return fmean(landscape.chance(summary.genome(names[t.id]), t) for t in tasks)

    def holds(interval: Mapping[str, float], truth: float) -> bool:
        return interval["low"] - 1e-9 <= truth <= interval["high"] + 1e-9

    def everywhere(name: str) -> dict[str, str]:
        return {task.id: name for task in tasks}

    elites = [
        holds(e["estimates"]["solved"], rate(everywhere(e["genome_id"]))) for e in history.elites
    ]
    decisions = []
    for number, decision in enumerate(history.decisions):
        end = decision["trial"]
        start = history.decisions[number - 1]["trial"] if number else 0
        orders = [order for order in history.orders[start:end] if order.purpose == "confirm"]
        # Pairs are ordered challenger first. The first test's policies differ on every task.
        new, old = ({o.task_id: o.genome_id for o in orders[side::2]} for side in (0, 1))
        paired = all(a[1:] == b[1:] for a, b in zip(orders[::2], orders[1::2], strict=False))
        if paired and not number and len(new) == len(old) == len(tasks):
            gains, truth = decision["evidence"]["gains"], rate(new) - rate(old)
            decisions += (
                holds(gains["solved"], truth),
                holds(gains["margin"], MARGIN_OF_A_PASS * truth),
            )
    guesses = []
    if guess := stored_guess(history):
        new, old = (
            {t.id: choose(p, t.features) for t in tasks} for p in (guess.policy, in_force(history))
        )
        scale = MARGIN_OF_A_PASS if guess.objective == "margin" else 1
        guesses.append(holds(guess.gain, scale * (rate(new) - rate(old))))
    return [elites, decisions, guesses]


def main() -> None:
    seeds = arguments(__doc__).seeds
    print_row(["Landscape", "Trials", *KINDS], head=True)
    for shape, trials in CASES:
        by_kind = zip(*for_seeds(partial(hits, shape, trials), seeds), strict=True)
        pooled = ([hit for own in kind for hit in own] for kind in by_kind)
        print_row([shape, trials, *(f"{fmean(p):.0%} of {len(p):,}" if p else "" for p in pooled)])


if __name__ == "__main__":
    main()
