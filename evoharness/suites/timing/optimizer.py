"""The design loop on one design: attempts in parallel, each from the best design so far."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import Field

from evoharness.agents.designers.designer import Brief, Submission
from evoharness.declared import Declared
from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.rewrites.recipes import FAMILIES
from evoharness.errors import UsageError
from evoharness.runs.journal import Journal
from evoharness.runs.limits import Limits, deadline_s
from evoharness.runs.suite import Genome, LimitReached, StopRun, Task
from evoharness.suites.timing.attempt import UNSCORED, Attempt
from evoharness.suites.timing.front import Point, front_of
from evoharness.suites.timing.progress import Progress, Row
from evoharness.suites.timing.suite import task_features
from evoharness.suites.timing.trial import draw_family, remembered

_MAX_ERRORS_IN_A_ROW = 5
_LONGEST_S = 1e9
_LAST_RESORT_WEIGHT = 1e-9


class Goal(Declared):
    max_area_um2: float | None = Field(None, gt=0)
    target_mhz: float | None = Field(None, gt=0)
    """Stop on reaching this."""
    patience: int = Field(ge=1)
    """Stop after this many designs in a row with no gain."""


@dataclass
class Optimizer:
    judge: Judge
    start: Judged
    goal: Goal
    limits: Limits
    journal: Journal[Row]
    progress: Progress
    submit: Callable[..., Future[Attempt]]
    """Runs `make_attempt` with the designer filled in."""
    route: Callable[[Task], Genome]
    workers: int
    seed: int
    remember_all: bool
    """Ignore the genome's cap on lessons, for an agent to which they cost nothing."""
    _designs: dict[int, Judged] = field(default_factory=dict)
    _running: dict[Future[Attempt], Row] = field(default_factory=dict)

    def run(self, started_s: float, on_attempt: Callable[[], None]) -> str:
        """Return why the loop ended. `started_s` is when the clock began, on `time.monotonic`."""
        started_s -= self.progress.elapsed_s
        ends_s = started_s + min(deadline_s(self.limits), _LONGEST_S)
        for order in self.progress.unfinished():
            self._begin(order)
        errors, out_of_money = 0, None
        while True:
            if time.monotonic() >= ends_s:
                return "limits.minutes was reached"
            stop = out_of_money or self._stop_reason()
            while not stop and len(self._running) < self.workers and (new := self._order()):
                self._begin(new)
            if not self._running:
                return stop or "no move is left to try"
            for future in wait(self._running, ends_s - time.monotonic(), FIRST_COMPLETED).done:
                try:
                    row = self._record(future, time.monotonic() - started_s)
                except LimitReached as limit:
                    out_of_money = str(limit)
                    continue
                on_attempt()
                errors = errors + 1 if row["outcome"] in UNSCORED else 0
                if errors >= _MAX_ERRORS_IN_A_ROW:
                    raise StopRun(f"{errors} attempts in a row failed to run: {row['reason']}")

    def design(self, index: int | None) -> Judged:
        """The design that an attempt made, judged again if that was before a resume."""
        if index is None:
            return self.start
        if index not in self._designs:
            source = self.journal.read_text(self.progress.attempt(index)["source"])
            self._designs[index] = self.judge.check(source)
        return self._designs[index]

    def front(self) -> dict[Point, int | None]:
        """The deep-checked designs that no other beats in every way, with their attempts."""
        points: dict[Point, int | None] = {
            Point.of_record(row): row["index"] for row in self.progress.attempts if row.get("proof")
        }
        points[Point.of(self.start)] = None
        return {point: points[point] for point in front_of(points)}

    def _stop_reason(self) -> str | None:
        progress, limits, goal = self.progress, self.limits, self.goal
        if goal.target_mhz and self.design(progress.base).timing.fmax_mhz >= goal.target_mhz:
            return "the target clock was reached"
        if progress.stale >= goal.patience:
            return f"{progress.stale} designs in a row brought no gain"
        if limits.trials and progress.plateaued and len(progress.trials) >= limits.trials:
            return "limits.trials was reached"
        if limits.cpu_hours and progress.total("spent_cpu_s") >= 3600 * limits.cpu_hours:
            return "limits.cpu_hours was reached"
        return None

    def _order(self) -> Row | None:
        progress = self.progress
        families = set(FAMILIES) - progress.closed_families()
        if not families:
            return None
        if progress.plateaued:
            best = self.design(progress.base)
            features = task_features(self.judge.design, best)
            genome = self.route(Task(self.judge.design.name, features))
            self._append("pick", genome=genome, features=features, start_mhz=best.timing.fmax_mhz)
        weights = progress.trials[-1]["genome"]["fix_families"]
        rng = random.Random(f"{self.seed}/{len(progress.orders)}")
        self._append(
            "order",
            index=len(progress.orders),
            trial=len(progress.trials) - 1,
            base=progress.base,
            family=draw_family({f: weights.get(f) or _LAST_RESORT_WEIGHT for f in families}, rng),
            known=len(progress.attempts),
            seed=rng.getrandbits(63),
        )
        return progress.orders[-1]

    def _begin(self, order: Row) -> None:
        genome, base = self.progress.trials[order["trial"]]["genome"], order["base"]
        lessons = self.progress.lessons(order["known"])
        brief = Brief(
            self.judge,
            self.goal.target_mhz or self.judge.design.target_mhz,
            self.start,
            self.design(base),
            () if base is None else tuple(self.progress.attempt(base)["lesson"]["moves"]),
            order["family"],
            lessons if self.remember_all else remembered(lessons, genome),
            order["seed"],
        )
        future = self.submit(genome, brief, self.goal.max_area_um2, list(self.front()))
        self._running[future] = order

    def _record(self, future: Future[Attempt], elapsed_s: float) -> Row:
        order = self._running.pop(future)
        try:
            attempt = future.result()
        except (StopRun, UsageError):
            raise
        except Exception as error:
            attempt = Attempt("tool_error", repr(error), order["family"], Submission("exhausted"))
        for text in attempt.texts.values():
            self.journal.store(text)
        if attempt.judged and attempt.improved:
            self._designs[order["index"]] = attempt.judged
        design = self.judge.design
        self._append(
            "attempt",
            **attempt.record(order["index"], design.name, design.target_mhz),
            lesson=asdict(attempt.lesson),
            spent_cpu_s=attempt.spent_cpu_s,
            elapsed_s=elapsed_s,
        )
        return self.progress.attempts[-1]

    def _append(self, kind: str, **fields: Any) -> None:
        self.journal.append([{"kind": kind, **fields}])
