"""Runs one trial of a suite, and holds what comes back to the suite's contract."""

import json
import math
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar, cast, get_args

import numpy as np

from evoharness.runs.history import Order
from evoharness.runs.rows import SCORED, Attempt, TrialRow
from evoharness.runs.suite import Genome, Outcome, Result, StopRun, Suite, Task

T = TypeVar("T")
U = TypeVar("U")


class Executor(Protocol):
    """Its workers call `run_trial`."""

    def submit(self, genome: Genome, task: Task, seed: int) -> Future[Result]: ...


@dataclass(frozen=True)
class InlineExecutor:
    """Runs each trial in the calling thread, for simulated suites. No setting selects it."""

    suite: Suite

    def submit(self, genome: Genome, task: Task, seed: int) -> Future[Result]:
        return fulfil(Future(), lambda: run_trial(self.suite, genome, task, seed))


def fulfil(future: Future[T], work: Callable[[], T]) -> Future[T]:
    """Give `future` what `work` returns or raises, unless it was cancelled."""
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)
    return future


def in_background(work: Callable[[], T]) -> Future[T]:
    """Run `work` on a daemon thread, which nothing has to wait for, not even Ctrl-C."""
    future: Future[T] = Future()
    threading.Thread(target=fulfil, args=(future, work), daemon=True).start()
    return future


def mapped(source: Future[T], convert: Callable[[T], U]) -> Future[U]:
    """The future of `convert` on the source's result, or of whatever either raises."""
    future: Future[U] = Future()
    source.add_done_callback(lambda _: fulfil(future, lambda: convert(source.result())))
    return future


def run_trial(suite: Suite, genome: Genome, task: Task, seed: int) -> Result:
    """Return a result made of plain JSON values, whatever the suite does short of `StopRun`."""
    started_s = time.thread_time()
    try:
        result = suite.run(deepcopy(dict(genome)), task, seed)
    except StopRun:
        raise
    except (Exception, SystemExit) as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        detail = f"{type(error).__name__}: {error} ({where.filename}, line {where.lineno})"
        return Result("tool_error", detail=detail)
    try:
        return _plain(result, time.thread_time() - started_s)
    except (TypeError, ValueError, AttributeError) as error:
        return Result("tool_error", detail=f"the suite's result cannot be used: {error}")


def with_metrics(result: Result, required: Sequence[str]) -> Result:
    """Make a tool error of a scored result that lacks a finite value for an objective."""
    priced = "cost_usd" in required and result.outcome in SCORED
    reported = {"cost_usd": result.cost_usd} if priced else {}
    reported |= result.metrics
    finite = {name: value for name, value in reported.items() if math.isfinite(value)}
    faults = [
        f"the metric {name} is {reported.get(name, 'missing')}"
        for name in required
        if name not in finite
    ]
    if faults and result.outcome in SCORED:
        return replace(result, outcome="tool_error", metrics={}, detail="; ".join(faults))
    return replace(result, metrics=finite)


def trial_row(trial_id: int, order: Order, result: Result, elapsed_s: float) -> TrialRow:
    row = TrialRow(
        kind="trial",
        id=trial_id,
        genome_id=order.genome_id,
        task_id=order.task_id,
        seed=order.seed,
        purpose=order.purpose,
        outcome=result.outcome,
        metrics=dict(result.metrics),
        detail=result.detail,
        attempts=cast(list[Attempt], list(result.attempts)),
        cost_usd=result.cost_usd,
        spent_cpu_s=result.spent_cpu_s or 0.0,
        elapsed_s=round(elapsed_s, 4),
    )
    if result.drawn:
        row["drawn"] = result.drawn
    return row


def _plain(result: Result, measured_cpu_s: float) -> Result:
    if not isinstance(result, Result):
        raise TypeError(f"it is {type(result).__name__}, not a Result")
    if result.outcome not in get_args(Outcome):
        raise ValueError(f"{result.outcome!r} is not one of {', '.join(get_args(Outcome))}")
    metrics = {str(name): _metric(name, value) for name, value in result.metrics.items()}
    spent_cpu_s = result.spent_cpu_s
    if spent_cpu_s is None:
        spent_cpu_s = metrics["cpu_s"] if 0 <= metrics.get("cpu_s", -1) < math.inf else None
    return Result(
        outcome=result.outcome,
        metrics=metrics,
        detail=str(result.detail),
        attempts=[json_object(attempt) for attempt in result.attempts],
        texts=[str(text) for text in result.texts],
        cost_usd=_amount("cost_usd", result.cost_usd),
        spent_cpu_s=_amount("spent_cpu_s", measured_cpu_s if spent_cpu_s is None else spent_cpu_s),
        drawn={str(gene): _shares(counts) for gene, counts in result.drawn.items() if counts},
    )


def _metric(name: str, value: Any) -> float:
    if not hasattr(value, "__float__"):
        raise TypeError(f"{name} is {value!r}, not a number")
    return float(value)


def _amount(name: str, value: float) -> float:
    if not 0 <= _metric(name, value) < math.inf:
        raise ValueError(f"{name} is {value}")
    return float(value)


def _shares(counts: Mapping[str, float]) -> dict[str, float]:
    amounts = {str(option): _amount(f"drawn {option}", n) for option, n in counts.items()}
    return {option: round(n / sum(amounts.values()), 4) for option, n in amounts.items() if n}


def json_object(fields: Mapping[str, Any]) -> Any:
    """JSON has no NaN, so one becomes null."""
    text = json.dumps(
        dict(fields), default=lambda v: v.item() if isinstance(v, np.generic) else str(v)
    )
    return json.loads(text, parse_constant=lambda _: None)
