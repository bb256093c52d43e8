"""Finds the runs that a user means by some paths."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from evoharness.errors import UsageError
from evoharness.runs.journal import JOURNAL
from evoharness.suites.optimize.migration import migrate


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


def _runs_below(path: Path) -> Iterator[Path]:
    for folder, subfolders, _ in os.walk(path):
        migrate(Path(folder))
        if os.path.lexists(Path(folder, JOURNAL)):
            # A run's texts may be many, and hold no run.
            subfolders.clear()
            if _has_started(Path(folder, JOURNAL)):
                yield Path(folder).resolve()


def _has_started(journal: Path) -> bool:
    try:
        with journal.open("rb") as lines:
            return lines.readline().endswith(b"\n")
    except OSError as error:
        raise UsageError(f"cannot read {journal}: {error.strerror}") from None
