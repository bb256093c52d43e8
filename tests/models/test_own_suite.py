"""A user's own suite that asks for the configured agent."""

import threading

import pytest

from evoharness import Job, Result, Task, UsageError, evolve
from evoharness.cli.config import compose
from tests.models.scripted_server import Error, ScriptedServer, call

GENOME = {"genes": {"prompt": {"kind": "text", "seed": "Add."}}, "objectives": {"solved": {}}}


class Sums:
    tasks = (Task("small"), Task("large"))

    def __init__(self, agent):
        self.agent = agent

    def run(self, genome, task, seed):
        work = self.agent.work(Job(genome["prompt"], "What is 2 + 2?", {"sum": "The number."}))
        return Result("passed" if work.answer["sum"] == "4" else "failed")


def run_sums(server, folder, trials, **settings):
    agent = server.settings() | {"retries": 0} | settings.pop("agent", {})
    settings = {"genome": GENOME, "search": "sampling", "proposer": {"enabled": False}} | settings
    return evolve(Sums, run_dir=folder, agent=agent, limits={"trials": trials}, **settings)


def test_it_gets_the_account_transcripts_outages_and_replay(tmp_path, provider):
    replies = [Error(529), *[call("submit", sum="4")] * 3]
    with ScriptedServer(replies) as server:
        run = run_sums(server, tmp_path / "run", 4, calls=1)
    assert run.trials["outcome"].to_list() == ["provider_error", "passed", "passed", "passed"]
    assert run.summary["cost_usd"] == pytest.approx(server.billed_usd)
    assert 0 < run.trials["cost_usd"].sum() <= server.billed_usd
    transcript = (run.folder / "texts" / run.attempts["transcript"][-1]).read_text()
    assert "What is 2 + 2?" in transcript
    again = run_sums(server, tmp_path / "again", 4, calls=1, agent={"replay": run.folder})
    assert again.trials["outcome"].to_list() == run.trials["outcome"].to_list()


def test_more_calls_are_in_flight_than_there_are_workers(tmp_path):
    together = threading.Barrier(6, timeout=120)

    def script(_):
        together.wait()
        return call("submit", sum="4")

    with ScriptedServer(script) as server:
        run = run_sums(server, tmp_path, 6, workers=1, calls=6)
    assert run.trials["solved"].to_list() == [True] * 6


def test_without_an_agent_it_is_told_which_to_choose(tmp_path):
    with pytest.raises(UsageError, match="The suite Sums needs agent=claude"):
        evolve(Sums, run_dir=tmp_path, genome=GENOME)


@pytest.mark.parametrize(
    ("words", "minutes"),
    [([], 10), (["agent=claude"], None), (["agent=claude", "limits.minutes=5"], 5)],
)
def test_only_the_rewriter_gets_the_ten_minutes(words, minutes):
    assert compose(["+experiment=mac1500", *words]).limits.minutes == minutes
