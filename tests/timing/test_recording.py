"""The recording of `blocks`, and the policy that was evolved on it."""

from importlib.resources import files
from statistics import fmean

import pytest

from benchmarks.blocks.record import real_suite
from benchmarks.blocks.replay import HAND_WRITTEN, SEARCH, Replay, genes_of, space
from benchmarks.search.runner import run_within
from evoharness.runs.limits import Limits
from evoharness.search.policy import Harnesses
from evoharness.search.settings import SearchSettings


@pytest.fixture(scope="module")
def replay():
    return Replay()


def test_a_third_of_24_designs_is_held_out(replay):
    searched, held = ({t.id.split("/")[0] for t in tasks} for tasks in replay.splits.values())
    assert (len(searched), len(held), searched & held) == (16, 8, set())


def test_a_replayed_trial_is_the_real_one(replay, cache):
    suite = real_suite("normalizer", cache, walk=0)
    [task], weights = suite.tasks, {"loop_restructure": 0.9, "pipeline_register": 0.1}
    genome = space().seed_genome | genes_of(0, 1, 0) | {"fix_families": weights}
    real, replayed = (one.run(genome, task, 1) for one in (suite, replay))
    assert real.drawn == replayed.drawn == {"fix_families": dict.fromkeys(weights, 1)}
    for name in ("margin", "area", "correct_changes", "pass_rate"):
        assert replayed.metrics[name] == pytest.approx(real.metrics[name], abs=0.03)


def test_the_expected_margin_is_the_mean_of_many_trials(replay):
    genome = space().completed(HAND_WRITTEN)
    for task in replay.tasks[::12]:
        mean = fmean(replay.run(genome, task, seed).metrics["margin"] for seed in range(1000))
        assert replay.margin(genome, task) == pytest.approx(mean, abs=0.02)


def test_the_shipped_policy_beats_the_hand_written_harness_on_held_out_designs(replay):
    text = (files("evoharness.conf") / "policy.json").read_text()
    policy, tasks = Harnesses.model_validate_json(text), replay.splits["held_out"]
    shipped = replay.gain(tasks, lambda task: space().completed(policy.route(task.features)))
    assert shipped > replay.gain(tasks, lambda _: space().completed(HAND_WRITTEN))


@pytest.mark.parametrize("seed", [8, 9, 16])
def test_a_large_gain_is_confirmed_though_trials_grow_dearer_under_a_cpu_limit(seed):
    limits = Limits(cpu_hours=1 / 6)
    assert run_within(limits, Replay(), space(), SearchSettings(**SEARCH), seed).promotions
