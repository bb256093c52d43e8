"""Small suites, executors and readers that the engine's tests share."""

import json
import threading
import time
from concurrent.futures import Future
from random import Random

from benchmarks.search.landscapes import timing_space
from evoharness import Result, Task
from evoharness.runs.limits import Limits
from evoharness.runs.trial import run_trial
from evoharness.search.engine import evolve
from evoharness.search.settings import SearchSettings

SPACE = timing_space()


class Toy:
    """`tier1_check` adds `gain` to a noisy margin. Subclasses change what they test."""

    def __init__(self, size=3, gain=0.2, held_out=0):
        self.gain = gain
        self.calls = 0
        self.tasks = [
            Task(f"t{n}", {"depth": float(n)}, "search" if n < size else "held_out")
            for n in range(size + held_out)
        ]

    def run(self, genome, task, seed):
        self.calls += 1
        margin = self.margin(genome, task) + Random(f"{seed} {genome}").gauss(0, 0.05)
        metrics = {"margin": margin, "pass_rate": 1.0, "cpu_s": 1.0}
        return Result("passed" if margin > 0 else "failed", metrics, detail="plateau")

    def margin(self, genome, task):
        return self.gain * ("tier1_check" in genome["tools"]) - 0.1


class Threads:
    """Runs each trial on a thread of its own, after a delay that `delay_s(seed)` gives."""

    def __init__(self, suite, delay_s):
        self.suite, self.delay_s = suite, delay_s

    def submit(self, genome, task, seed):
        future = Future()
        future.set_running_or_notify_cancel()

        def work():
            time.sleep(self.delay_s(seed))
            try:
                future.set_result(run_trial(self.suite, genome, task, seed))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future


def run(suite, folder, trials=120, *, limits=None, space=SPACE, settings=None, **options):
    limits = limits or Limits(trials=trials)
    return evolve(suite, space, settings or SearchSettings(), limits, folder, **options)


def rows(folder, *kinds):
    lines = (folder / "journal.jsonl").read_bytes().splitlines()
    return [row for row in map(json.loads, lines) if row["kind"] in kinds]


def story(folder):
    """All that two equal runs share: everything but their ids, clocks and order of finishing."""
    trials = sorted(rows(folder, "trial"), key=lambda row: row["id"])
    rest = rows(folder, "genome", "proposal", "archive", "decision", "router", "step")
    return [
        {k: v for k, v in row.items() if k not in ("run_id", "elapsed_s")} for row in trials + rest
    ]
