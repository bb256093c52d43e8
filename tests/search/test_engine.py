import math
import threading
from collections import Counter
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.search.landscapes import Landscape
from evoharness import Result, Task
from evoharness.analysis.scores import split_scores
from evoharness.errors import UsageError
from evoharness.runs.header import task_entries
from evoharness.runs.limits import Limits
from evoharness.runs.suite import LimitReached, StopRun, text_id
from evoharness.search.genome.space import declare
from evoharness.search.preview import forecast
from evoharness.search.settings import SearchSettings
from tests.search.runs import SPACE, Threads, Toy, rows, run


class Altered(Toy):
    def __init__(self, alter, **options):
        super().__init__(**options)
        self.alter = alter

    def run(self, genome, task, seed):
        return self.alter(super().run(genome, task, seed), genome, seed)


def test_it_finds_most_of_the_gain_where_tasks_want_different_harnesses(tmp_path):
    landscape = Landscape("specialists")
    summary = run(landscape, tmp_path, 600)
    assert summary.as_json()["trials"] == 600
    assert landscape.share(summary.route) > 0.65
    assert {"mutation", "crossover"} <= {row["emitter"] for row in rows(tmp_path, "genome")}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda r: 1 / 0, "ZeroDivisionError"),
        (lambda r: None, "NoneType, not a Result"),
        (lambda r: replace(r, outcome="ok"), "'ok' is not one of"),
        (lambda r: replace(r, metrics={**r.metrics, "margin": math.nan}), "margin is nan"),
        (lambda r: replace(r, metrics={**r.metrics, "cpu_s": math.inf}), "cpu_s is inf"),
        (lambda r: replace(r, metrics={**r.metrics, "margin": "0.1"}), "not a number"),
        (lambda r: replace(r, metrics={"margin": 9.0, "cpu_s": 1}), "pass_rate is missing"),
        (lambda r: replace(r, cost_usd=math.nan), "cost_usd is nan"),
    ],
)
def test_a_suites_fault_is_a_tool_error_with_its_cause_and_is_retried(fault, cause, tmp_path):
    suite = Altered(lambda result, genome, seed: fault(result) if suite.calls == 2 else result)
    summary = run(suite, tmp_path, 20)
    trials = rows(tmp_path, "trial")
    first, retry = (trial for trial in trials if trial["seed"] == trials[1]["seed"])
    assert (first["outcome"], first["metrics"]) == ("tool_error", {})
    assert cause in first["detail"]
    assert retry["genome_id"] == first["genome_id"]
    assert retry["outcome"] in ("passed", "failed")
    assert summary.as_json()["unscored_trials"] == 1


@pytest.mark.parametrize("trials", [5, 600])
def test_a_run_in_which_every_trial_fails_says_so_early(trials, tmp_path):
    suite = Altered(lambda result, genome, seed: {}["key"])
    with pytest.raises(StopRun, match=r"every one of the \d+ trials failed.*KeyError"):
        run(suite, tmp_path, trials)
    assert suite.calls < 30


@pytest.mark.parametrize("outcome", ["inactive", "provider_error", "tool_error"])
def test_unscored_outcomes_never_count_and_the_search_turns_away_from_them(outcome, tmp_path):
    def alter(result, genome, seed):
        if genome["lessons"] <= 4:
            return result
        return Result(outcome, {**result.metrics, "margin": 99.0})

    summary = run(Altered(alter), tmp_path, 200)
    assert summary.promotions
    assert summary.champion["lessons"] <= 4
    assert all(elite["estimates"]["margin"]["mean"] < 1 for elite in summary.history.elites)
    assert sum(trial["outcome"] == outcome for trial in rows(tmp_path, "trial")[100:]) < 15


def test_numpy_values_texts_and_a_meddling_suite_are_recorded_faithfully(tmp_path):
    text = "naïve\r\nmodule"

    def alter(result, genome, seed):
        genome["tools"].append("shell")
        attempt = {"index": np.int64(0), "slack_ns": math.nan, "source": text_id(text)}
        metrics = {**result.metrics, "cpu_s": np.float32(2), "extra": math.nan}
        return replace(result, outcome="timeout", metrics=metrics, attempts=[attempt], texts=[text])

    assert run(Altered(alter), tmp_path, 10).champion == SPACE.seed_genome
    trial = rows(tmp_path, "trial")[0]
    assert (trial["outcome"], trial["spent_cpu_s"]) == ("timeout", 2.0)
    assert trial["attempts"] == [{"index": 0, "slack_ns": None, "source": text_id(text)}]
    assert (tmp_path / "texts" / text_id(text)).read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([], "no task to search on"),
        ([Task("a"), Task("a")], "2 tasks with the id 'a'"),
        ([Task("a", {"kind": "fifo"})], "'kind' is 'fifo', not a number"),
        (["a"], "must each be a Task"),
    ],
)
def test_faulty_tasks_are_refused_before_anything_is_written(tasks, message, tmp_path):
    suite = Toy()
    suite.tasks = tasks
    with pytest.raises(UsageError, match=message):
        run(suite, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_one_task_with_no_features_and_no_noise_is_enough(tmp_path):
    def exact(result, genome, seed):
        return Result("passed", {**result.metrics, "margin": genome["lessons"] / 8})

    suite = Altered(exact)
    suite.tasks = [Task("only")]
    assert run(suite, tmp_path, 60).champion["lessons"] == 8


def test_a_genome_that_nothing_can_change_is_just_run(tmp_path):
    genes = {"prompt": {"kind": "text", "seed": "Go."}}
    space = declare({"genes": genes, "objectives": {"solved": {}}})
    suite = Toy()
    suite.margin = lambda genome, task: 0.0
    summary = run(suite, tmp_path, 40, space=space).as_json()
    assert (summary["trials"], summary["genomes"], summary["elites"]) == (40, 1, 1)


def test_held_out_tasks_run_only_at_the_end_and_validation_tasks_only_confirm(tmp_path):
    suite = Toy(held_out=2)
    suite.tasks.append(Task("check", split="validation"))
    run(suite, tmp_path, 160)
    held_out = split_scores(tmp_path)["held_out"]
    trials = rows(tmp_path, "trial")
    assert {t["purpose"] for t in trials if t["task_id"] == "check"} == {"confirm"}
    last = [t["id"] for t in trials if t["task_id"] in ("t3", "t4")]
    assert last == list(range(len(trials) - len(last), len(trials)))
    assert min(last) >= rows(tmp_path, "decision")[-1]["trial"]
    assert held_out["champion"]["trials"] == held_out["seed"]["trials"] == 10
    assert held_out["union"]["genomes"] > 2


@pytest.mark.parametrize(
    ("limits", "total"), [({"cpu_hours": 0.05}, "spent_cpu_s"), ({"usd": 180}, "cost_usd")]
)
def test_a_limit_on_cpu_or_money_leaves_room_to_confirm(limits, total, tmp_path):
    def priced(result, genome, seed):
        charged = {**result.metrics, "cpu_s": 50.0}
        return replace(result, metrics=charged, cost_usd=1.5, spent_cpu_s=1.5)

    summary = run(Altered(priced), tmp_path, limits=Limits(**limits)).as_json()
    assert 170 < summary[total] <= 180
    assert summary["promotions"]
    assert [summary["ended_by"]] == list(limits)


def test_the_time_limit_does_not_wait_for_a_trial_that_hangs(tmp_path):
    class Hanging:
        def submit(self, genome, task, seed):
            return Future()

    with pytest.raises(StopRun, match=r"no trial had ended when limits\.minutes was reached"):
        run(Toy(), tmp_path, limits=Limits(minutes=0.005), executor=Hanging())


def test_one_slow_trial_does_not_idle_the_other_worker(tmp_path):
    released, calls = threading.Event(), Counter()

    def delay_s(seed):
        calls["started"] += 1
        if calls["started"] == 1:
            calls["overtaken"] = released.wait(30)
        if calls["started"] == 4:
            released.set()
        return 0

    suite = Toy()
    run(suite, tmp_path, 20, workers=2, executor=Threads(suite, delay_s))
    assert calls["overtaken"]


def test_when_the_money_ends_the_trial_in_flight_is_still_recorded(tmp_path):
    class Broke(Threads):
        submitted = 0

        def submit(self, genome, task, seed):
            self.submitted += 1
            if self.submitted == 1:
                return super().submit(genome, task, seed)
            future = Future()
            future.set_exception(LimitReached("no money"))
            return future

    suite = Toy()
    summary = run(suite, tmp_path, workers=2, executor=Broke(suite, lambda seed: 0.2)).as_json()
    assert (summary["trials"], summary["ended_by"]) == (1, "usd")


def test_greedy_and_pass_set_follow_their_rules_and_sampling_keeps_the_seed(tmp_path):
    for name, objective in ("greedy", "margin"), ("pass_set", "solved"):
        assert run(Toy(), tmp_path / name, 90, settings=SearchSettings(name=name)).promotions
        decisions = rows(tmp_path / name, "decision")
        assert len(decisions) == 29
        for decision in decisions:
            gain = decision["evidence"]["gains"][objective]["mean"]
            assert (
                gain > 0 if decision["verdict"] == "promoted" else gain < 0.005 or name != "greedy"
            )
    run(Toy(), tmp_path, 30, settings=SearchSettings(name="sampling"))
    assert len(rows(tmp_path, "genome")) == 1
    assert set(Counter(trial["task_id"] for trial in rows(tmp_path, "trial")).values()) == {10}


def test_the_forecast_says_what_a_limit_buys():
    tasks = task_entries(Toy(12).tasks)
    assert "0.5 times one trial's noise" in forecast(tasks, SearchSettings(), 600)
    assert "too few" in forecast(tasks, SearchSettings(), 12)
    assert "about 50 genomes" in forecast(tasks, SearchSettings(name="greedy"), 600)


def test_of_many_tasks_the_search_takes_more_as_it_goes_and_a_test_takes_any(tmp_path):
    run(Toy(size=300), tmp_path, 900)
    trials = sorted(rows(tmp_path, "trial"), key=lambda trial: trial["id"])
    early, searched, tested = (
        {trial["task_id"] for trial in some if trial["purpose"] == purpose}
        for some, purpose in ((trials[:250], "search"), (trials, "search"), (trials, "confirm"))
    )
    assert len(early) == 24 < len(searched) <= 96
    assert tested - searched


@pytest.mark.parametrize(("kinds", "stops"), [(5, True), (10**9, False)])
def test_a_run_that_finds_no_new_design_confirms_what_it_has_and_stops(tmp_path, kinds, stops):
    class Designing(Toy):
        def run(self, genome, task, seed):
            made = {"design": "d", "family": "retiming", "design_id": str(seed % kinds)}
            return replace(super().run(genome, task, seed), attempts=[made])

    summary = run(Designing(), tmp_path, 400)
    assert summary.promotions
    assert (len(summary.history.trials) < 300) == stops
    assert ("stopped finding new designs" in summary.history.end["reason"]) == stops
