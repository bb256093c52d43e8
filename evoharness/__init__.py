"""Evolves the harness around an agent that does hardware work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evoharness.runs.suite import Result, Task

if TYPE_CHECKING:
    from os import PathLike

    from evoharness.analysis.run import Run

__all__ = ["Result", "Task", "open_run"]


def open_run(folder: str | PathLike[str]) -> Run:
    """Open a finished or running run, read-only."""
    # Imported here so that workers and `--help` do not pay for DuckDB and polars.
    from evoharness.analysis.run import Run

    return Run(folder)
