import multiprocessing
import os
import random
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.errors import OutOfMoney
from evoharness.errors import UsageError
from evoharness.runs.suite import LimitReached, StopRun
from tests.models.jobs import SUBMITTED, job
from tests.models.scripted_server import Error, ScriptedServer, call, say

pytestmark = pytest.mark.usefixtures("provider")
FORK = multiprocessing.get_context("fork")


def work_until_the_money_ends(agent, worker):
    outcomes = {}
    with suppress(LimitReached):
        for name in map(f"job {worker}.{{}}".format, count()):
            outcomes[name] = agent.work(job(key=name, task=name, max_turns=2)).outcome
    return outcomes


def test_parallel_workers_with_random_faults_never_pass_the_limit_and_lose_no_job(tmp_path):
    # Each reply, with the outcome of a job for which it is the last.
    replies = [
        *[(SUBMITTED, "answered")] * 2,
        *[(call("echo", word="hi"), "timeout")] * 4,
        (say("Hmm."), "malformed"),
        (replace(SUBMITTED, stop_reason="refusal"), "malformed"),
        *(
            (replace(SUBMITTED, fault=f), "provider_error")
            for f in ("cut", "overloaded", "hang_up")
        ),
        *((Error(status), "provider_error") for status in (429, 500, 529)),
    ]
    rng = random.Random(0)
    expected = {}

    def script(request):
        reply, expected[request.task] = rng.choice(replies)
        if isinstance(reply, Error):
            return reply
        length = rng.randint(1, 5000)
        if length > request.body["max_tokens"] and not reply.fault:
            expected[request.task] = "malformed"
        return replace(reply, output_tokens=length)

    with ProcessPoolExecutor(6, FORK) as pool:
        pool.submit(int).result()  # Fork before the server has threads.
        with ScriptedServer(script) as server:
            agent = server.agent(tmp_path, limit_usd=3.0, max_tokens=4000, retries=1)
            results = pool.map(work_until_the_money_ends, [agent] * 6, range(6))
            outcomes = {name: outcome for worked in results for name, outcome in worked.items()}
    assert server.billed_usd <= agent.account.spent().usd <= 3.0
    assert agent.account.spent().usd > 2.95
    assert outcomes == {name: expected[name] for name in outcomes}
    # The limit may cut short one job of each worker.
    assert 30 < len(outcomes) >= len(expected) - 6


def test_a_request_in_flight_at_kill_9_still_counts_and_the_paid_turn_is_not_paid_again(tmp_path):
    started, in_flight, killed = FORK.Event(), threading.Event(), threading.Event()

    def script(request):
        if request.turn == 1:
            return call("echo", word="hi")
        if in_flight.is_set():
            return SUBMITTED
        in_flight.set()
        killed.wait()
        return replace(SUBMITTED, fault="hang_up")

    server = ScriptedServer(script)
    worker = FORK.Process(target=lambda: started.wait() and server.agent(tmp_path).work(job()))
    worker.start()
    with server:
        started.set()
        assert in_flight.wait(120)
        os.kill(worker.pid, signal.SIGKILL)
        worker.join()
        killed.set()
        resumed = server.agent(tmp_path)
        assert resumed.account.spent().assumed_usd > 0.32
        assert resumed.work(job()).outcome == "answered"
    assert [request.turn for request in server.requests] == [1, 2, 2]


def test_money_held_by_a_live_request_is_waited_for_and_by_a_dead_one_is_not(tmp_path):
    account = Account(tmp_path, 1.0)
    held = account.reserve("agent", 0.7, 0.7, hold_s=600)
    assert account.reserve("agent", 0.7, 0.7, hold_s=600) is None
    assert account.spent().usd == 0
    with pytest.raises(OutOfMoney):
        Account(tmp_path, 1.0).reserve("agent", 0.7, 0.7, hold_s=600)
    account.settle(held.id, 0.1)
    assert account.reserve("proposer", 0.7, 0.7, hold_s=-1)
    with pytest.raises(OutOfMoney):
        account.reserve("agent", 0.7, 0.7, hold_s=600)
    assert account.spent().by_role == {"agent": 0.1, "proposer": 0.7}


def test_a_server_that_bills_more_than_was_reserved_is_allowed_for_from_then_on(tmp_path):
    account = Account(tmp_path, 1.0)
    with pytest.raises(OutOfMoney):
        for _ in range(9):
            account.settle(account.reserve("agent", 0.01, 0.01, hold_s=600).id, 0.3)
    assert account.spent().usd == pytest.approx(0.9)


def test_the_last_money_buys_a_shorter_reply_and_a_cut_there_is_no_score(tmp_path):
    long = replace(SUBMITTED, output_tokens=20_000)
    with ScriptedServer([SUBMITTED, long, long]) as server:
        agent = server.agent(tmp_path, limit_usd=0.1)
        assert agent.work(job()).outcome == "answered"
        with pytest.raises(LimitReached, match=r"limits\.usd"):
            agent.work(job(key="long"))
        assert server.billed_usd <= 0.1
        with pytest.raises(LimitReached):
            agent.work(job(key="long"))
        assert server.agent(tmp_path, limit_usd=None).work(job(key="long")).outcome == "answered"


def test_a_limit_of_nothing_sends_nothing(tmp_path):
    with ScriptedServer([], script_preflight=True) as server:
        agent = server.agent(tmp_path, limit_usd=0)
        agent.preflight()
        with pytest.raises(LimitReached):
            agent.work(job())


def test_a_model_with_no_known_price_is_refused_until_one_is_given(tmp_path):
    with ScriptedServer([SUBMITTED, SUBMITTED]) as server:
        with pytest.raises(UsageError, match=r"No price.*agent\.prices"):
            server.agent(tmp_path, model="house-model").preflight()
        prices = {"house-model": {"input": 1, "output": 3}}
        agent = server.agent(tmp_path, model="house-model", prices=prices)
        cost_usd = agent.work(job()).cost_usd + agent.work(job(key="cached")).cost_usd
    assert cost_usd == pytest.approx(server.billed_usd)


def test_the_estimate_gives_a_range_and_the_limit(tmp_path):
    with ScriptedServer([]) as server:
        assert server.agent(tmp_path).estimate(100, 5) == (
            "Rough estimate for claude-sonnet-5-6: $0.19 to $1.55 a trial, $19.00 to $155.00 for "
            "100 trials; the limit buys 6 to 52 trials. Spending stops at $10."
        )
        assert "NO limit" in server.agent(tmp_path, limit_usd=None).estimate(None, 5)


def test_only_the_same_request_of_the_same_job_gets_a_stored_reply(tmp_path):
    with ScriptedServer(lambda _: SUBMITTED) as server:
        first = server.agent(tmp_path).work(job())
        assert server.agent(tmp_path, limit_usd=0).work(job()) == first
        server.agent(tmp_path).work(job(key="a fresh sample"))
        server.agent(tmp_path).work(job(effort="low"))
    assert len(server.requests) == 3


def test_a_replay_needs_no_key_and_repeats_failures_too(tmp_path, monkeypatch):
    jobs = [job(), job(key="failed")]
    with ScriptedServer([call("echo", word="hi"), SUBMITTED, Error(529)]) as server:
        recorded = [server.agent(tmp_path / "run", retries=0).work(asked) for asked in jobs]
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.delenv("OPENAI_API_KEY")
        agent = server.agent(tmp_path / "replay", replay=tmp_path / "run")
        agent.preflight()
        assert [agent.work(asked) for asked in jobs] == recorded
        with pytest.raises(StopRun, match="no reply"):
            agent.work(job(key="never asked"))
        with pytest.raises(UsageError, match="no stored replies"):
            server.agent(tmp_path / "replay", replay=tmp_path / "mistyped")
    assert agent.account.spent().usd == 0


def test_an_account_that_cannot_be_written_stops_the_run_before_anything_is_sent(tmp_path):
    (tmp_path / "run").write_text("a file, where the folder should be")
    with ScriptedServer([]) as server, pytest.raises(StopRun, match="Cannot keep the account"):
        server.agent(tmp_path / "run").work(job())
