"""Whole runs of a suite that only asks the model, for what is checked before money is spent."""

from dataclasses import replace

import pytest

import evoharness
from evoharness import Result, StopRun, Task, UsageError
from evoharness.suites.base import BaseSuite, Needs
from tests.cli.running import rows
from tests.models.jobs import SUBMITTED, job
from tests.models.scripted_server import Error, ScriptedServer
from tests.search.runs import story

GENOME = {
    "genes": {
        "effort": {"kind": "choice", "options": ["low", "high"], "seed": "low"},
        "flag": {"kind": "flag", "seed": False},
    },
    "objectives": {"solved": {}},
}


class Asking(BaseSuite):
    """Each trial is six jobs."""

    tasks = (Task("a"), Task("b"))
    jobs_per_trial = 6

    def prepare(self, setup):
        self.agent = setup.team.agent
        return Needs()

    def run(self, genome, task, seed):
        works = [self.agent.work(job(key=f"{genome}/{task.id}/{seed}/{n}")) for n in range(6)]
        return Result("passed", cost_usd=sum(work.cost_usd for work in works))


def evolve(server, folder, replay=None, **settings):
    agent = {"name": "claude", "base_url": server.url, "replay": replay}
    settings = {"proposer": {"enabled": False}, "genome": GENOME} | settings
    return evoharness.evolve(Asking(), run_dir=folder, agent=agent, **settings)


def test_no_trial_is_started_that_the_money_cannot_finish(tmp_path):
    said = []
    with ScriptedServer(lambda _: replace(SUBMITTED, output_tokens=25_000)) as server:
        run = evolve(server, tmp_path, workers=8, limits={"usd": 10}, log=said.append)
    assert (run.summary["ended_by"], run.summary["trials"]) == ("usd", 6)
    assert len(server.requests) == 6 * 6
    assert "would not pay for another trial" in "".join(said)
    replayed = evolve(server, tmp_path / "again", tmp_path, workers=8, limits={"usd": 10})
    assert story(replayed.folder)[:6] == story(tmp_path)[:6]


def test_money_that_ends_before_the_first_trial_is_no_success(tmp_path):
    said = []
    with (
        ScriptedServer(lambda _: replace(SUBMITTED, output_tokens=25_000)) as server,
        pytest.raises(StopRun, match=r"no trial had ended when limits\.usd was reached"),
    ):
        evolve(server, tmp_path, workers=2, limits={"usd": 1}, log=said.append)
    assert not rows(tmp_path, "trial")
    assert said[-1].startswith("Cut off by limits.usd: 1 of the trials. The oldest, trial 0 of")


@pytest.mark.parametrize(
    ("refused", "proposer"), [("high", {"enabled": False}), ("max", {"effort": "max"})]
)
def test_the_first_check_sends_every_effort_that_a_job_may(tmp_path, refused, proposer):
    def script(request):
        if request.body.get("output_config") == {"effort": refused}:
            return Error(400, "invalid_request_error", "This model has no such effort.")
        return SUBMITTED

    with (
        ScriptedServer(script, script_preflight=True) as server,
        pytest.raises(UsageError, match=f"with effort={refused} failed"),
    ):
        evolve(server, tmp_path, workers=1, limits={"trials": 1}, proposer=proposer)
    assert all(request.is_preflight for request in server.requests)
