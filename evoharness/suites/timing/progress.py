"""The state of one `optimize`, as the replay of its journal."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evoharness.agents.designers.designer import Lesson
from evoharness.errors import UsageError
from evoharness.runs.journal import replay
from evoharness.suites.timing.attempt import UNSCORED
from evoharness.suites.timing.plateau import plateau

Row = dict[str, Any]

OPTIMIZE_JOURNAL = "optimize.jsonl"


@dataclass
class Progress:
    """An `order` row fixes what an attempt is given, so a resumed one makes the same request."""

    header: Row = field(default_factory=dict)
    """The settings of the latest start."""
    orders: list[Row] = field(default_factory=list)
    attempts: list[Row] = field(default_factory=list)
    """In the order in which they ended; `index` is that of the order."""
    best: Row | None = None
    trials: list[Row] = field(default_factory=list)
    """One for each time that a harness was picked."""
    plateaued: bool = True
    stale: int = 0
    """Designs tried since the last gain."""
    elapsed_s: float = 0.0
    _trial_mhz: list[float | None] = field(default_factory=list)

    def apply(self, row: Any, _offset: int) -> None:
        if row["kind"] == "optimize":
            self.header = row
        elif row["kind"] == "pick":
            self.trials.append(row)
            self.plateaued, self._trial_mhz = False, []
        elif row["kind"] == "order":
            self.orders.append(row)
        elif row["kind"] == "attempt":
            self._add(row)

    @property
    def base(self) -> int | None:
        """The attempt that made the best design; None while that is the original."""
        return self.best["index"] if self.best else None

    def attempt(self, index: int) -> Row:
        return next(row for row in self.attempts if row["index"] == index)

    def unfinished(self) -> list[Row]:
        done = {row["index"] for row in self.attempts}
        return [order for order in self.orders if order["index"] not in done]

    def closed_families(self) -> set[str]:
        """Those that have nothing left to try on the best design, or are being tried on it now."""
        exhausted = [self.orders[a["index"]] for a in self.attempts if a["outcome"] == "exhausted"]
        return {o["family"] for o in (*exhausted, *self.unfinished()) if o["base"] == self.base}

    def lessons(self, count: int) -> list[Lesson]:
        """From the first `count` attempts. An outage or an empty hand teaches nothing."""
        return [
            Lesson(**{**row["lesson"], "moves": tuple(row["lesson"]["moves"])})
            for row in self.attempts[:count]
            if row["outcome"] not in {*UNSCORED, "exhausted"}
        ]

    def total(self, name: str) -> float:
        return float(sum(row[name] for row in self.attempts))

    def _add(self, row: Row) -> None:
        self.attempts.append(row)
        self.elapsed_s = row["elapsed_s"]
        if row["outcome"] in UNSCORED:
            return
        self._trial_mhz.append(row.get("fmax_mhz"))
        self.plateaued |= plateau(self.trials[-1]["start_mhz"], self._trial_mhz) is not None
        if row["improved"] and (self.best is None or row["fmax_mhz"] > self.best["fmax_mhz"]):
            self.best, self.stale = row, 0
        elif row["outcome"] != "exhausted":
            self.stale += 1


def stored_config(folder: Path) -> Row:
    progress = Progress()
    replay(folder / OPTIMIZE_JOURNAL, progress.apply)
    if not progress.header:
        raise UsageError(f"{folder} holds no work yet: start it again")
    config: Row = progress.header["config"]
    return config
