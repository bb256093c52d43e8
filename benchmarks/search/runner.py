"""What the benchmarks share: one run in a scratch folder, and a figure with its interval."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from benchmarks.search.landscapes import timing_space
from evoharness.runs.limits import Limits
from evoharness.runs.suite import Suite
from evoharness.search.engine import evolve
from evoharness.search.estimates import estimate
from evoharness.search.genome.space import Space
from evoharness.search.settings import SearchSettings
from evoharness.search.summary import Summary

T = TypeVar("T")

SPACE = timing_space()
DEFAULTS = SearchSettings()
FIRST_SEED = 700
"""The engine was tuned on seeds below 700 and from 1,000. Keep those between for reporting."""


def run(suite: Suite, trials: int, seed: int, settings: SearchSettings = DEFAULTS) -> Summary:
    return run_within(Limits(trials=trials), suite, SPACE, settings, seed)


def run_within(
    limits: Limits, suite: Suite, space: Space, settings: SearchSettings, seed: int
) -> Summary:
    """Planned for two workers, as the command is by default."""
    with TemporaryDirectory() as folder:
        return evolve(suite, space, settings, limits, Path(folder), seed=seed, workers=2)


def for_seeds(measure: Callable[[int], T], seeds: Iterable[int]) -> list[T]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(measure, seeds))


def arguments(description: str | None, **choices: Collection[str]) -> argparse.Namespace:
    """With `seeds` as a range. Each of `choices` is an option that takes some of those words."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=48)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    for name, words in choices.items():
        parser.add_argument(f"--{name}", nargs="+", choices=words, default=list(words))
    given = parser.parse_args()
    given.seeds = range(given.first_seed, given.first_seed + given.seeds)
    return given


def figure(values: Iterable[float], sign: str = "", digits: int = 2) -> str:
    """The mean, and half the width of its 95% interval."""
    interval = estimate(("", value) for value in values).interval
    mean, reach = interval["mean"], interval["high"] - interval["mean"]
    return f"{mean:{sign}.{digits}f} ± {reach:.{digits}f}"


def print_row(cells: Sequence[object], *, head: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if head:
        print("|---" * len(cells) + "|")
