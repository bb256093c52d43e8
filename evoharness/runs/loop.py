"""The loop of every run: keeps the workers busy with a planner's orders, and journals them."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from evoharness.display import silent
from evoharness.errors import UsageError
from evoharness.runs.history import History
from evoharness.runs.journal import Journal
from evoharness.runs.limits import Budget, Limits, deadline_s, describe_end, reached
from evoharness.runs.rows import SCORED, EndRow, Row, TrialRow
from evoharness.runs.suite import SOLVED, LimitReached, Result, StopRun, Stuck
from evoharness.runs.trial import trial_row, with_metrics

Plan = list[Row] | str
"""The rows of the next step, none if it must wait for more results; or why the run is over."""
OnProgress = Callable[[History, TrialRow | None, float], None]
"""Takes the history, the trial that just ended (None before the first) and the run's age."""


class Planner(Protocol):
    """Decides which trials to run. It reads the run's history, and adds to it only by its rows."""

    @property
    def max_unscored(self) -> int:
        """This many unscored trials in a row stop the run before they use up its limit."""

    def plan(self, elapsed_s: float) -> Future[Plan] | None:
        """Begin the next step, or return None to be asked again when a trial has ended."""

    def submit(self, trial_id: int) -> Future[Result]:
        """Start an ordered trial. A future that raises anything but `StopRun` is a tool error."""

    def close(self, elapsed_s: float) -> list[Row]:
        """Conclude from the trials that ended. Called until it returns no rows."""


@dataclass
class Loop:
    """Trials still running when `run` returns or raises are for their pool's owner to end."""

    planner: Planner
    journal: Journal
    history: History
    limits: Limits
    workers: int
    started_s: float
    """When this process began its work on the run, on `time.monotonic`."""
    on_progress: OnProgress
    say: Callable[[str], object] = silent
    budget: Budget | None = None

    def __post_init__(self) -> None:
        self.started_s -= self.history.elapsed_s
        self._running: dict[Future[Result], int] = {}
        self._began_s: dict[int, float] = {}
        """When each trial began that has no row yet, oldest first."""
        self._queue: deque[int] = deque()
        self._planning: Future[Plan] | None = None
        self._unscored = 0
        self._enqueue(self.history.unbroken)

    @property
    def _elapsed_s(self) -> float:
        return time.monotonic() - self.started_s

    @property
    def _left_s(self) -> float:
        return deadline_s(self.limits) - self._elapsed_s

    def run(self) -> EndRow:
        history = self.history
        self.on_progress(history, None, self._elapsed_s)
        end = history.end or self._run_to_the_end()
        if not history.trials and end["reason"] in Limits.model_fields:
            raise StopRun(f"no trial had ended when {describe_end(end['reason'])}. Raise it.")
        if history.trials and not any(trial.values for trial in history.trials.values()):
            last = self.journal.read_row(history.trials[max(history.trials)].offset)
            raise StopRun(f"every one of the {len(history.trials)} trials failed; {_cause(last)}")
        return end

    def _run_to_the_end(self) -> EndRow:
        try:
            reason = "usd"
            with suppress(LimitReached):
                reason = self._until_a_limit()
            # When the money ends, the trials in flight are already paid for.
            while reason == "usd" and self._running and self._left_s > 0:
                with suppress(LimitReached):
                    self._collect([])
        finally:
            for future in self._running:
                future.cancel()
        if self._began_s:
            trial_id, began_s = next(iter(self._began_s.items()))
            self.say(
                f"Cut off by limits.{reason}: {len(self._began_s)} of the trials. The oldest, "
                f"{self._name(trial_id)}, had run for {self._elapsed_s - began_s:,.0f} s."
            )
        if self._planning:
            # It shares its state with the closing steps; only a proposer takes longer.
            wait([self._planning], timeout=2)
        while rows := self.planner.close(self._elapsed_s):
            self.journal.append(rows)
        trials, elapsed_s = len(self.history.trials), round(self._elapsed_s, 3)
        end = EndRow(kind="end", trial=trials, reason=reason, elapsed_s=elapsed_s)
        self.journal.append([end])
        return end

    def _until_a_limit(self) -> str:
        while not (limit := reached(self.history, self.limits, self._elapsed_s)):
            if self._planning and self._planning.done():
                plan, ordered = self._planning.result(), len(self.history.orders)
                self._planning = None
                if isinstance(plan, str):
                    return plan
                if plan:
                    self.journal.append(plan)
                    self._enqueue(ordered)
            short_of_money = not self._start_trials()
            # Orders that had to wait for money would be made on old results.
            if not (short_of_money and self._running):
                self._planning = self._planning or self.planner.plan(self._elapsed_s)
            if self.budget and short_of_money and not (self._running or self._planning):
                self.say(
                    "What is left of limits.usd would not pay for another trial, which could "
                    f"cost ${self.budget.trial_usd(self.history):.2f}."
                )
                return "usd"
            self._collect([self._planning] if self._planning else [])
        return limit

    def _start_trials(self) -> bool:
        """Give each free worker the next order. False if the money could not finish it."""
        while self._queue and len(self._running) < self.workers:
            if self.budget and not self.budget.allows_another(self.history, len(self._running)):
                return False
            trial_id = self._queue.popleft()
            self._began_s[trial_id] = self._elapsed_s
            self._running[self.planner.submit(trial_id)] = trial_id
        return True

    def _name(self, trial_id: int) -> str:
        order = self.history.orders[trial_id]
        return f"trial {trial_id} of {order.genome_id} on {order.task_id}"

    def _enqueue(self, start: int) -> None:
        history = self.history
        self._queue += (n for n in range(start, len(history.orders)) if n not in history.trials)

    def _collect(self, also: list[Future[Any]]) -> None:
        """Wait for news. Journal every finished trial, and only then raise what one raised."""
        wait([*self._running, *also], min(self._left_s, 60), FIRST_COMPLETED)
        history = self.history
        metrics = [o["name"] for o in history.run["objectives"] if o["name"] != SOLVED]
        rows, stop = [], None
        for future in [future for future in self._running if future.done()]:
            trial_id = self._running.pop(future)
            try:
                result = future.result()
            except (StopRun, UsageError) as error:
                stop = error
                continue
            except Exception as error:
                result = Result("tool_error", detail=f"{type(error).__name__}: {error}")
            del self._began_s[trial_id]
            for text in result.texts:
                self.journal.store(text)
            result = with_metrics(result, metrics)
            rows.append(trial_row(trial_id, history.orders[trial_id], result, self._elapsed_s))
            if isinstance(stuck := future.exception(), Stuck):
                rows[-1]["stuck"] = True
                self.say(f"Stuck: {self._name(trial_id)} was killed, and is not scored: {stuck}.")
        if rows:
            self.journal.append(rows)
        for row in rows:
            self.on_progress(history, row, self._elapsed_s)
            self._unscored = 0 if row["outcome"] in SCORED else self._unscored + 1
        if stop:
            raise stop
        if self._unscored >= self.planner.max_unscored:
            which = "the last" if self._unscored < len(history.trials) else "every one of the"
            raise StopRun(f"{which} {self._unscored} trials failed; {_cause(rows[-1])}")


def _cause(row: TrialRow) -> str:
    return f"the last was {row['outcome']} on {row['task_id']}: {row['detail']:.2000}"
