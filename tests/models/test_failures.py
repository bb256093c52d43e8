import logging
import pickle
import socket
import sqlite3
import zlib
from contextlib import closing
from dataclasses import replace

import pytest

from evoharness.agents.backends import client
from evoharness.agents.backends.account import FILE
from evoharness.errors import UsageError
from evoharness.runs.suite import LimitReached, StopRun
from tests.models.jobs import SUBMITTED, job
from tests.models.scripted_server import KEY, Error, ScriptedServer

pytestmark = pytest.mark.usefixtures("provider")
JSON = {"content-type": "application/json"}
NOT_THE_API = [
    Error(200, headers={"content-type": "text/html"}, body="<html>Sign in</html>"),
    Error(200, headers=JSON, body='{"choices": []}'),
    Error(200, body=""),
]
UNBILLED = [
    *NOT_THE_API,
    Error(429, "rate_limit_error"),
    Error(429, "rate_limit_error", code="ramp_limit_exceeded"),
    Error(529, "overloaded_error"),
    Error(500),
    Error(504, "timeout_error"),
    Error(408),
    Error(200, "overloaded_error"),
    Error(200, "api_error"),
    Error(200, "overloaded_error", headers={"content-type": "application/json"}),
    Error(400, "invalid_request_error", headers={"x-should-retry": "true"}),
]
BROKEN = [
    replace(SUBMITTED, fault=fault)
    for fault in ("cut", "dropped", "overloaded", "garbled", "hang_up")
]
FATAL = [
    (Error(402, "billing_error"), "out of credit"),
    (Error(400, "invalid_request_error", "Your credit balance is too low."), "out of credit"),
    (Error(400, "invalid_request_error", "You have reached your usage limits."), "out of credit"),
    (Error(429, "rate_limit_error", code="enforced_spend_limit_reached"), "out of credit"),
    (Error(429, "rate_limit_error", code="contract_spend_limit_reached"), "out of credit"),
    (Error(429, "insufficient_quota", code="insufficient_quota"), "out of credit"),
    (Error(401, "authentication_error"), "refused the key"),
    (Error(403, "permission_error"), "refused the key"),
    (Error(404, "not_found_error"), "no such model"),
    (Error(200, "billing_error"), "out of credit"),
    (Error(200, "authentication_error"), "refused the key"),
    (Error(200, headers=JSON, body='{"error": {"type": "authentication_error"}}'), "the key"),
]


@pytest.fixture
def closed_url():
    """A loopback port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize("fault", UNBILLED + BROKEN)
def test_a_passing_fault_is_retried_and_then_is_a_provider_error(tmp_path, fault):
    with ScriptedServer([fault, SUBMITTED, fault, fault, fault]) as server:
        agent = server.agent(tmp_path, retries=2)
        answered, failed = agent.work(job()), agent.work(job(key="another"))
    assert (answered.outcome, failed.outcome) == ("answered", "provider_error")
    assert len(server.requests) == 5
    spent = agent.account.spent()
    assert spent.usd >= server.billed_usd - 1e-12
    assert (spent.assumed_usd > 0) == (fault in BROKEN)
    assert answered.cost_usd + failed.cost_usd == pytest.approx(spent.usd - spent.assumed_usd)


@pytest.mark.parametrize("answer", [*NOT_THE_API, replace(SUBMITTED, fault="hang_up")])
def test_the_preflight_stops_at_what_is_no_reply(tmp_path, answer):
    server = ScriptedServer([answer], script_preflight=True)
    with server, pytest.raises(UsageError, match="no reply"):
        server.agent(tmp_path).preflight()


def test_a_whole_reply_counts_however_its_connection_ends(tmp_path):
    with ScriptedServer([replace(SUBMITTED, fault="dropped_at_end")]) as server:
        agent = server.agent(tmp_path, retries=0)
        assert agent.work(job()).outcome == "answered"
    assert agent.account.spent().assumed_usd == 0


def test_waits_double_unless_the_server_names_one(tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    named = Error(429, "rate_limit_error", headers={"retry-after": "7"})
    with ScriptedServer([Error(529), Error(529), named, Error(529), SUBMITTED]) as server:
        server.agent(tmp_path, backoff_s=1).work(job())
    assert 0.5 <= waits[0] <= 1 <= waits[1] <= 2
    assert waits[2] == 7
    assert 4 <= waits[3] <= 8


@pytest.mark.parametrize(
    ("headers", "wait_s"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ({"retry-after-ms": "soon", "retry-after": "2"}, 2),
        ({"retry-after": "Fri, 31 Dec 2999 23:59:59 GMT"}, 120),
        ({"retry-after-ms": "-5"}, 0),
        ({"retry-after": "nan"}, 0),
    ],
)
def test_a_wait_is_read_in_each_form_that_the_sdk_reads(tmp_path, monkeypatch, headers, wait_s):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    with ScriptedServer([Error(429, headers=headers), SUBMITTED]) as server:
        server.agent(tmp_path).work(job())
    assert waits == [wait_s]


@pytest.mark.parametrize(
    "error",
    [
        Error(400, "invalid_request_error"),
        Error(200, "invalid_request_error"),
        Error(500, headers={"x-should-retry": "false"}),
    ],
)
def test_a_request_that_the_server_calls_hopeless_is_not_retried_or_charged(tmp_path, error):
    with ScriptedServer([replace(error, message="effort is unsupported")]) as server:
        agent = server.agent(tmp_path)
        work = agent.work(job())
    assert (work.outcome, agent.account.spent().usd) == ("provider_error", 0)
    assert "effort is unsupported" in work.detail


def test_a_reply_past_its_deadline_is_given_up_though_the_server_sends_pings(tmp_path):
    with ScriptedServer([replace(SUBMITTED, fault="pings")]) as server:
        agent = server.agent(tmp_path, retries=0, deadline_s=1)
        work = agent.work(job())
    assert work.outcome == "provider_error"
    assert agent.account.spent().assumed_usd > 0


def test_a_server_that_is_not_there_costs_nothing(tmp_path, closed_url):
    with ScriptedServer([]) as server:
        agent = server.agent(tmp_path, base_url=closed_url)
    assert agent.work(job()).outcome == "provider_error"
    with pytest.raises(UsageError, match=closed_url):
        agent.preflight()
    assert agent.account.spent().usd == 0


@pytest.mark.parametrize(("error", "why"), FATAL)
def test_spent_credit_or_a_bad_key_stops_at_once_and_can_be_resumed(tmp_path, error, why):
    with ScriptedServer([error, error, SUBMITTED], script_preflight=True) as server:
        agent = server.agent(tmp_path)
        with pytest.raises(UsageError, match=why):
            agent.preflight()
        with pytest.raises(StopRun, match=why) as stop:
            agent.work(job())
        assert not isinstance(stop.value, LimitReached)
        assert agent.account.spent().usd == 0
        assert agent.work(job()).outcome == "answered"


def test_the_preflight_tries_every_model_cheaply_and_lets_a_busy_server_pass(tmp_path):
    with ScriptedServer([SUBMITTED, Error(529)], script_preflight=True) as server:
        agent = server.agent(tmp_path, models=["claude-haiku-5-5"])
        agent.preflight()
    assert [r.body["model"] for r in server.requests] == ["claude-sonnet-5-6", "claude-haiku-5-5"]
    assert 0 < agent.account.spent().by_role["preflight"] < 0.01


def test_the_key_reaches_no_file_message_log_or_pickle(tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    with ScriptedServer([Error(400, message=f"Bad request from {KEY}."), SUBMITTED]) as server:
        agent = server.agent(tmp_path)
        works = [agent.work(job()), agent.work(job(key="another"))]
        for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
            monkeypatch.setenv(variable, f"{KEY}-wrong_")
        with pytest.raises(StopRun, match="invalid key") as stop:
            agent.work(job(key="a third"))
    assert "Bad request from [key]" in works[0].detail
    assert KEY not in f"{works} {stop.value} {caplog.text}"
    assert KEY.encode() not in pickle.dumps(agent)
    with closing(sqlite3.connect(tmp_path / FILE)) as db:
        records = [zlib.decompress(blob) for (blob,) in db.execute("SELECT record FROM replies")]
    assert [KEY.encode() in record for record in records] == [False, False]
