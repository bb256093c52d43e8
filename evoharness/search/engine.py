"""Starts or resumes a run: keeps the workers busy, and writes down all that happens."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from evoharness.errors import UsageError
from evoharness.runs.history import History
from evoharness.runs.journal import JOURNAL, Journal, writing
from evoharness.runs.limits import Limits, deadline_s, reached
from evoharness.runs.rows import SCORED, EndRow, LimitsRow, Row, TrialRow
from evoharness.runs.suite import LimitReached, Result, StopRun, Suite
from evoharness.runs.trial import Executor, InlineExecutor, with_metrics
from evoharness.search.genome.space import Space
from evoharness.search.header import refuse_changes, run_row
from evoharness.search.planner import Planner, Strategy
from evoharness.search.proposer import Proposer
from evoharness.search.settings import SearchSettings
from evoharness.search.strategies.archive_search import ArchiveSearch
from evoharness.search.strategies.baselines import HillClimb, Sampling
from evoharness.search.strategies.proposals import ProposerEmitter
from evoharness.search.summary import Summary

HOPELESS = 24
"""This many unscored trials in a row stop the run before they use up its limit."""


@dataclass(frozen=True)
class Progress:
    trial: TrialRow | None
    """The one that just ended; None in the first report, which comes before any trial."""
    trials: int
    elites: int
    promotions: int
    cost_usd: float
    spent_cpu_s: float
    elapsed_s: float


def evolve(
    suite: Suite,
    space: Space,
    settings: SearchSettings,
    limits: Limits,
    folder: Path,
    *,
    seed: int = 0,
    workers: int = 1,
    executor: Executor | None = None,
    config: Mapping[str, Any] | None = None,
    tools: Mapping[str, str] | None = None,
    proposer: Proposer | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    overhead_s: float = 0.0,
) -> Summary:
    """Run until a limit is reached, going on from the journal in `folder` if there is one.

    `overhead_s` is time spent outside the engine that counts against the time limit. Trials still
    running on return, or on `StopRun` or `KeyboardInterrupt`, are for the executor's owner to end.
    """
    started_s = time.monotonic() - overhead_s
    own = {"seed": seed, "search": settings.model_dump(), "limits": limits.model_dump()}
    header = run_row(suite.tasks, space, {**(config or {}), **own}, tools or {})
    history = History()
    # More threads would only take cores from the trials, and could change the order of sums.
    with writing(folder / JOURNAL, history.apply) as journal, threadpool_limits(1, "blas"):
        if history.started:
            refuse_changes(history.run, header)
        else:
            journal.append([header])
        if history.limits != limits.model_dump():
            trials = len(history.trials)
            journal.append([LimitsRow(kind="limits", trial=trials, limits=limits.model_dump())])
        emitter = ProposerEmitter(proposer, journal) if proposer else None
        strategy = _strategy(history, space, settings, emitter)
        planner = Planner(history, space, strategy, settings, limits, seed, workers)
        if not history.genomes:
            journal.append(planner.opening())
        executor = executor or InlineExecutor(suite)
        _Loop(suite, planner, journal, executor, on_progress, started_s).run()
    return Summary(history)


def _strategy(
    history: History, space: Space, settings: SearchSettings, emitter: ProposerEmitter | None
) -> Strategy:
    if settings.name == "archive":
        return ArchiveSearch(history, space, settings, emitter)
    return Sampling(settings) if settings.name == "sampling" else HillClimb(settings, emitter)


class _Loop:
    def __init__(
        self,
        suite: Suite,
        planner: Planner,
        journal: Journal[Row],
        executor: Executor,
        on_progress: Callable[[Progress], None],
        started_s: float,
    ) -> None:
        self._planner, self._journal, self._history = planner, journal, planner.history
        self._executor, self._on_progress = executor, on_progress
        self._tasks = {task.id: task for task in suite.tasks}
        self._started_s = started_s - self._history.elapsed_s
        self._running: dict[Future[Result], int] = {}
        self._queue: deque[int] = deque()
        self._planning: Future[list[Row]] | None = None
        self._unscored = 0
        self._enqueue(self._history.unbroken)

    @property
    def _elapsed_s(self) -> float:
        return time.monotonic() - self._started_s

    @property
    def _left_s(self) -> float:
        return deadline_s(self._planner.limits) - self._elapsed_s

    def run(self) -> None:
        history = self._history
        self._report(None)
        if not history.end:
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
            if self._planning:
                # It shares the strategy with the closing steps; only a proposer takes longer.
                wait([self._planning], timeout=2)
            while rows := self._planner.close(self._elapsed_s):
                self._journal.append(rows)
            trials, elapsed_s = len(history.trials), round(self._elapsed_s, 3)
            self._journal.append(
                [EndRow(kind="end", trial=trials, reason=reason, elapsed_s=elapsed_s)]
            )
        if history.trials and not any(trial.values for trial in history.trials.values()):
            last = self._journal.read_row(history.trials[max(history.trials)].offset)
            raise StopRun(f"every one of the {len(history.trials)} trials failed; {_cause(last)}")

    def _until_a_limit(self) -> str:
        history, planner = self._history, self._planner
        seen = planner.next_seen
        while not (limit := reached(history, planner.limits, self._elapsed_s)):
            if self._planning and self._planning.done():
                rows, ordered = self._planning.result(), len(history.orders)
                self._planning = None
                if rows:
                    self._journal.append(rows)
                    self._enqueue(ordered)
                elif seen == ordered:
                    return planner.nearest_limit(self._elapsed_s)
                seen = planner.next_seen if rows else ordered
            self._submit()
            if not self._planning and history.unbroken >= seen:
                self._planning = _in_background(planner.plan, seen, self._elapsed_s)
            self._collect([self._planning] if self._planning else [])
        return limit

    def _enqueue(self, start: int) -> None:
        history = self._history
        self._queue += (n for n in range(start, len(history.orders)) if n not in history.trials)

    def _submit(self) -> None:
        history, planner = self._history, self._planner
        while self._queue and len(self._running) < planner.workers:
            order = history.orders[self._queue[0]]
            genome, task = history.genomes[order.genome_id]["genome"], self._tasks[order.task_id]
            self._running[self._executor.submit(genome, task, order.seed)] = self._queue.popleft()

    def _collect(self, also: list[Future[Any]]) -> None:
        """Wait for news. Journal every finished trial, and only then raise what one raised."""
        wait([*self._running, *also], min(self._left_s, 60), FIRST_COMPLETED)
        rows, stop = [], None
        for future in [future for future in self._running if future.done()]:
            index = self._running.pop(future)
            try:
                result = future.result()
            except (StopRun, UsageError) as error:
                stop = error
                continue
            except Exception as error:
                result = Result("tool_error", detail=f"{type(error).__name__}: {error}")
            rows.append(self._row(index, with_metrics(result, self._planner.space.metrics)))
        if rows:
            self._journal.append(rows)
        for row in rows:
            self._report(row)
            self._unscored = 0 if row["outcome"] in SCORED else self._unscored + 1
        if stop:
            raise stop
        if self._unscored >= HOPELESS:
            which = "the last" if self._unscored < len(self._history.trials) else "every one of the"
            raise StopRun(f"{which} {self._unscored} trials failed; {_cause(rows[-1])}")

    def _row(self, index: int, result: Result) -> TrialRow:
        for text in result.texts:
            self._journal.store(text)
        order = self._history.orders[index]
        return TrialRow(
            kind="trial",
            id=index,
            genome_id=order.genome_id,
            task_id=order.task_id,
            seed=order.seed,
            purpose=order.purpose,
            outcome=result.outcome,
            metrics=dict(result.metrics),
            detail=result.detail,
            attempts=[dict(attempt) for attempt in result.attempts],
            cost_usd=result.cost_usd,
            spent_cpu_s=result.spent_cpu_s or 0.0,
            elapsed_s=round(self._elapsed_s, 4),
        )

    def _report(self, row: TrialRow | None) -> None:
        h = self._history
        figures = len(h.trials), len(h.elite_ids), h.promotions, h.cost_usd, h.spent_cpu_s
        self._on_progress(Progress(row, *figures, self._elapsed_s))


def _cause(row: TrialRow) -> str:
    return f"the last was {row['outcome']} on {row['task_id']}: {row['detail']}"


def _in_background(work: Callable[..., list[Row]], *arguments: object) -> Future[list[Row]]:
    """On a daemon thread, so that neither the workers nor Ctrl-C wait for a slow proposer."""
    future: Future[list[Row]] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="planner", daemon=True).start()
    return future
