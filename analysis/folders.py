"""Finds the runs that a user means by some paths."""

import os
from collections.abc import Sequence
from pathlib import Path

from evoharness.errors import UsageError
from evoharness.runs.journal import JOURNAL, first_row
from evoharness.runs.rows import OPTIMIZE
from evoharness.suites.optimize.migration import OLD_JOURNAL, migrate


def find_runs(paths: Sequence[Path]) -> list[Path]:
    """Each path is a run's folder or has runs below it. A run named twice is listed once."""
    runs: list[Path] = []
    for path in map(Path, paths):
        if not path.is_dir():
            raise UsageError(f"{path} is not a folder: name a run, or a folder with runs below it")
        if not (found := sorted(_runs_below(path))):
            raise UsageError(f"there is no run in {path} or below it: no {JOURNAL} with a row")
        runs += found
    if not runs:
        raise UsageError("name a run, or a folder with runs below it")
    return list(dict.fromkeys(runs))


def _runs_below(path: Path) -> list[Path]:
    """The searches; or, only where there is none, the runs of `optimize`."""
    searches: list[Path] = []
    others: list[Path] = []
    for name, subfolders, files in os.walk(path):
        if JOURNAL in files or OLD_JOURNAL in files:
            # A run's texts may be many, and hold no run.
            subfolders.clear()
            folder = Path(name).resolve()
            first = first_row(folder / JOURNAL)
            is_search = first and first.get("config", {}).get("experiment") != OPTIMIZE
            (searches if is_search else others).append(folder)
    for folder in () if searches else others:
        migrate(folder)
    return searches or [folder for folder in others if first_row(folder / JOURNAL)]
