"""What the benchmarks share: one run in a scratch folder, and a figure with its interval."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.search.landscapes import timing_space
from evoharness.search.engine import evolve
from evoharness.search.estimates import estimate
from evoharness.search.settings import Limits, Settings
from evoharness.search.suite import Suite
from evoharness.search.summary import Summary

SPACE = timing_space()
DEFAULTS = Settings()


def run(suite: Suite, trials: int, seed: int, settings: Settings = DEFAULTS) -> Summary:
    """Planned for two workers, as the command is by default."""
    with TemporaryDirectory() as folder:
        limits = Limits(trials=trials)
        return evolve(suite, SPACE, settings, limits, Path(folder), seed=seed, workers=2)


def figure(values: Iterable[float]) -> str:
    """The mean, and half the width of its 95% interval."""
    interval = estimate(("", value) for value in values).interval
    return f"{interval['mean']:.2f} ± {interval['high'] - interval['mean']:.2f}"


def print_row(cells: Sequence[object], *, head: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if head:
        print("|---" * len(cells) + "|")


def promoted(summary: Summary) -> bool:
    """Anything at all: a genome or a router."""
    return any(decision["verdict"] == "promoted" for decision in summary.history.decisions)
