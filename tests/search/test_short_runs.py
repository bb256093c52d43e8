"""Runs of a few dozen slow trials, on a simulated clock."""

from collections import Counter
from concurrent.futures import Future
from random import Random
from statistics import median

import pytest

from evoharness import Result, Task
from evoharness.runs import loop
from evoharness.runs.limits import Limits
from evoharness.runs.suite import LimitReached
from evoharness.runs.trial import fulfil
from evoharness.search import engine, planner
from tests.search.runs import Toy, rows, run

DEADLINE_S = 570


class SlowFlow:
    """Two workers' trials, which a cache makes cheaper, most of all for a repeated genome."""

    tasks = (Task("baseline", {"in_loop": 0.0}), Task("pipelined", {"in_loop": 1.0}))

    def __init__(self, slowness=1.0):
        self.slowness, self.now_s, self.runs = slowness, 0.0, Counter()

    def monotonic(self):
        return self.now_s

    def run(self, genome, task, seed):
        rng, mix = Random(f"{seed} {genome}"), genome["fix_families"]
        drawn = rng.choices(list(mix), list(mix.values()), k=6)
        margin = (
            0.07 if task.id == "pipelined" else 0.3 if "pipeline_register" in drawn[:3] else -0.25
        )
        margin = (0.49 if "loop_restructure" in drawn else margin) + rng.gauss(0, 0.02)
        new_s = 15 + rng.uniform(15, 60) * 0.93 ** self.runs.total()
        spent_s = self.slowness * (5 + (new_s - 5) * 0.7 ** self.runs[str(genome), task.id])
        self.runs[str(genome), task.id] += 1
        if self.now_s + spent_s / 2 > DEADLINE_S:
            # A real worker would still be busy at the deadline.
            self.now_s = DEADLINE_S
            raise LimitReached
        self.now_s += spent_s / 2
        metrics = {
            "margin": margin,
            "pass_rate": rng.uniform(0.4, 1),
            "cpu_s": rng.uniform(30, 110),
        }
        return Result("passed" if margin > 0 else "failed", metrics, spent_cpu_s=spent_s)


def timed_run(suite, folder, seed, monkeypatch):
    monkeypatch.setattr(engine, "time", suite)
    monkeypatch.setattr(loop, "time", suite)
    # The simulated clock would race with a planner on a thread of its own.
    monkeypatch.setattr(planner, "in_background", lambda work: fulfil(Future(), work))
    return run(suite, folder, limits=Limits(minutes=10), seed=seed, workers=2)


def test_ten_minutes_of_slow_trials_end_with_a_confirmed_champion(tmp_path, monkeypatch):
    summaries = [timed_run(SlowFlow(), tmp_path / str(n), n, monkeypatch) for n in range(10)]
    assert all(len(summary.history.elites) >= 3 for summary in summaries)
    assert all(summary.as_json()["elapsed_s"] == DEADLINE_S for summary in summaries)
    assert sum(summary.promotions > 0 for summary in summaries) >= 9


def test_with_quicker_trials_the_first_promotion_comes_well_before_the_end(tmp_path, monkeypatch):
    def first_promotion_s(seed):
        folder = tmp_path / str(seed)
        timed_run(SlowFlow(0.25), folder, seed, monkeypatch)
        promotion = next(row for row in rows(folder, "decision") if row["verdict"] == "promoted")
        return rows(folder, "trial")[promotion["trial"] - 1]["elapsed_s"]

    assert median(map(first_promotion_s, range(5))) < 300


@pytest.mark.parametrize("trials", [24, 32])
def test_a_clear_winner_is_confirmed_within_a_few_dozen_trials(trials, tmp_path):
    assert run(Toy(size=1), tmp_path, trials, workers=2).promotions == 1
