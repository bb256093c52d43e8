import os

import pytest

import evoharness
from evoharness import StopRun
from evoharness.cli.config import compose
from tests.cli.running import rows
from tests.cli.toy_suite import Stuck, Toy
from tests.search.runs import story
from tests.waiting import gone, pid_in, wait_until

LIMITS = {"trials": 12, "trial_minutes": 0.03}


@pytest.mark.parametrize("executor", ["local", "dask"])
def test_a_stuck_trial_costs_one_trial_is_named_and_leaves_no_tool(tmp_path, executor):
    said, folder = [], tmp_path / "run"
    settings = {"executor": executor, "workers": 1, "limits": LIMITS, "log": said.append}
    run = evoharness.evolve(Stuck(tmp_path), run_dir=folder, **settings)
    wait_until(lambda: gone(pid_in(tmp_path / "pid")))
    [stuck] = run.sql("FROM trials WHERE NOT scored").to_dicts()
    assert (stuck["id"], stuck["outcome"], len(run.trials)) == (0, "tool_error", 12)
    assert "limits.trial_minutes=0.03" in stuck["detail"]
    named = f"Stuck: trial 0 of {stuck['genome_id']} on {stuck['task_id']}"
    assert [line for line in said if line.startswith(named)]


def test_a_run_with_a_stuck_trial_resumes_to_the_same_run(tmp_path):
    folder = tmp_path / "run"
    evoharness.evolve(Stuck(tmp_path), run_dir=folder, workers=1, limits=LIMITS)
    whole, journal = story(folder), folder / "journal.jsonl"
    os.truncate(journal, journal.read_bytes().index(b'"kind":"trial"'))
    evoharness.resume(folder, Stuck(tmp_path), limits={"trial_minutes": 0.02})
    assert repr(story(folder)) == repr(whole).replace("minutes=0.03", "minutes=0.02")
    assert rows(folder, "limits")[-1]["limits"]["trial_minutes"] == 0.02


def test_another_deadline_alone_does_not_reopen_a_finished_run(tmp_path):
    evoharness.evolve(Toy(), run_dir=tmp_path, workers=1, limits={"trials": 4})
    before = (tmp_path / "journal.jsonl").read_bytes()
    evoharness.resume(tmp_path, Toy(), limits={"trial_minutes": 5})
    assert (tmp_path / "journal.jsonl").read_bytes() == before


def test_a_run_with_no_trials_fails_and_claims_no_champion(tmp_path):
    said, limits = [], {"minutes": 0.04}
    with pytest.raises(StopRun, match=r"no trial had ended when limits\.minutes was reached"):
        evoharness.evolve(Toy(sleep_s=600), run_dir=tmp_path, limits=limits, log=said.append)
    assert "Answer" not in "".join(said)
    assert not (tmp_path / "summary.json").exists()
    resumed = evoharness.resume(tmp_path, Toy(), limits={"minutes": None, "trials": 9})
    assert resumed.summary["trials"] == 9


@pytest.mark.parametrize(
    ("overrides", "minutes"),
    [
        ([], 60),
        (["agent=command"], 180),
        (["agent=command", "flow=orfs", "flow.deadline_minutes=10"], 260),
        (["limits.trial_minutes=null"], None),
    ],
)
def test_the_default_deadline_leaves_room_for_the_agents_and_the_flows_own(overrides, minutes):
    assert compose(overrides).limits.trial_minutes == minutes
