"""A run, for Python: what `evoharness.open_run` returns."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from evoharness.analysis.query import query
from evoharness.runs.suite import Genome, Task
from evoharness.search.summary import load
from evoharness.suites.optimize.migration import migrate


class Run:
    """A finished or running run, read-only.

    `champion`, `promotions` and `route` are as they stood when it was opened, so that they agree
    with each other. Frames are read afresh each time; docs/queries.md has their columns.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        migrate(Path(folder))
        self._summary = load(Path(folder))
        self.folder = Path(folder).resolve()

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def champion(self) -> Genome:
        return self._summary.champion

    @property
    def promotions(self) -> int:
        """How many times the answer changed: to another champion, or to another router."""
        return self._summary.promotions

    @property
    def summary(self) -> dict[str, Any]:
        """`summary.json`, which a run writes each time that it ends."""
        return dict(json.loads((self.folder / "summary.json").read_bytes()))

    def route(self, task: Task, *, confirmed: bool = True) -> Genome:
        """The genome for any task, from its features; the champion if no router was confirmed.

        With `confirmed=False`, by the best guess with which the run ended.
        """
        return self._summary.route(task, confirmed=confirmed)

    def sql(self, sql: str) -> pl.DataFrame:
        """`sql` is a statement, or just the name of a view or a shipped query."""
        return query([self.folder], sql)

    @property
    def trials(self) -> pl.DataFrame:
        return self.sql("FROM trials ORDER BY id")

    @property
    def attempts(self) -> pl.DataFrame:
        return self.sql("attempts")

    @property
    def genomes(self) -> pl.DataFrame:
        return self.sql("genomes")

    @property
    def elites(self) -> pl.DataFrame:
        return self.sql("elites")

    @property
    def decisions(self) -> pl.DataFrame:
        return self.sql("decisions")

    @property
    def coverage(self) -> pl.DataFrame:
        return self.sql("coverage")


def open_run(folder: str | PathLike[str]) -> Run:
    """Open a finished or running run, read-only."""
    return Run(folder)
