"""The engine's own cost: CPU a trial, resuming a long run, and keeping many workers busy.

python -m benchmarks.search.cost trial|tasks|resume|workers
"""

from __future__ import annotations

import argparse
import resource
import time
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.search.landscapes import Landscape
from benchmarks.search.runner import DEFAULTS, SPACE, print_row, run
from benchmarks.search.scenarios import Reliable
from evoharness import Result, Task
from evoharness.runs.limits import Limits
from evoharness.runs.suite import Genome, Suite
from evoharness.runs.trial import run_trial
from evoharness.search.engine import evolve

WORKERS = 64


def cost_per_trial() -> None:
    print_row(["Suite", "ms a trial at 600", "at 6,000", "Ratio"], head=True)
    suites: dict[str, Suite] = {"blends": Landscape("blends"), "four noisy signals": Reliable()}
    for name, suite in suites.items():
        cost_ms = []
        for trials in 600, 6000:
            started_s = time.process_time()
            run(suite, trials, 0)
            cost_ms.append(1000 * (time.process_time() - started_s) / trials)
        print_row([name, *(f"{ms:.1f}" for ms in cost_ms), f"{cost_ms[1] / cost_ms[0]:.2f}"])


def run_up_to(folder: Path, trials: int) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of this whole process."""
    evolve(Landscape("blends"), SPACE, DEFAULTS, Limits(trials=trials), folder)
    return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def run_on_tasks(size: int) -> tuple[float, float]:
    suite, started_s = Landscape("specialists", size=size), time.process_time()
    run(suite, 2000, 0)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.process_time() - started_s, peak_mb


def cost_of_tasks() -> None:
    print_row(["Tasks", "2,000 trials, CPU s", "Peak MB"], head=True)
    for size in 12, 1200:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            cpu_s, peak_mb = fresh.submit(run_on_tasks, size).result()
        print_row([f"{size:,}", f"{cpu_s:.1f}", f"{peak_mb:.0f}"])


def cost_of_resuming() -> None:
    print_row(["Trials", "Resume and run 100 more, CPU s", "Peak MB", "Journal MB"], head=True)
    with TemporaryDirectory() as name:
        folder = Path(name)
        for trials in 10_000, 100_000:
            for limit in trials, trials + 100:
                with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                    cpu_s, peak_mb = fresh.submit(run_up_to, folder, limit).result()
            size_mb = (folder / "journal.jsonl").stat().st_size / 2**20
            print_row([f"{trials:,}", f"{cpu_s:.1f}", f"{peak_mb:.0f}", f"{size_mb:.0f}"])


@dataclass
class Sleeping:
    """An executor whose trials take from half to one and a half times `mean_s`."""

    suite: Suite
    pool: ThreadPoolExecutor
    mean_s: float
    slept_s: list[float] = field(default_factory=list)

    def submit(self, genome: Genome, task: Task, seed: int) -> Future[Result]:
        self.slept_s.append(self.mean_s * Random(seed).uniform(0.5, 1.5))
        return self.pool.submit(self._sleep, self.slept_s[-1], genome, task, seed)

    def _sleep(self, duration_s: float, genome: Genome, task: Task, seed: int) -> Result:
        time.sleep(duration_s)
        return run_trial(self.suite, genome, task, seed)


def use_of_workers(trials: int = 3000, mean_s: float = 2.0) -> None:
    suite = Landscape("specialists")
    with TemporaryDirectory() as name, ThreadPoolExecutor(WORKERS) as pool:
        executor, limits = Sleeping(suite, pool, mean_s), Limits(trials=trials)
        started_s = time.monotonic()
        summary = evolve(
            suite, SPACE, DEFAULTS, limits, Path(name), workers=WORKERS, executor=executor
        )
        use = sum(executor.slept_s) / WORKERS / (time.monotonic() - started_s)
    print_row(["Workers", "Trials", "Mean trial, s", "Use", "Share of the gain"], head=True)
    print_row([WORKERS, trials, mean_s, f"{use:.0%}", f"{suite.share(summary.route):.2f}"])


if __name__ == "__main__":
    tables = {
        "trial": cost_per_trial,
        "tasks": cost_of_tasks,
        "resume": cost_of_resuming,
        "workers": use_of_workers,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()
