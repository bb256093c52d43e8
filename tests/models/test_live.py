"""Opt-in tests against servers that are not scripted. docs/architecture.md says how to run them."""

import json
import os
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.model import ModelAgent
from evoharness.agents.backends.settings import ModelSettings
from tests.models.jobs import job

LLAMA_URL = os.environ.get("EVOHARNESS_TEST_LLAMA_URL")
PAID_MODEL = os.environ.get("EVOHARNESS_TEST_PAID_MODEL")

TWO_TURNS = job(
    task="Call the tool `echo` with the word hello. Then submit an empty Verilog module named m.",
    effort="low",
    max_turns=3,
)


@pytest.mark.skipif(not LLAMA_URL, reason="EVOHARNESS_TEST_LLAMA_URL is not set")
def test_llama_server_takes_our_requests_and_its_poor_replies_keep_their_kind(
    tmp_path, monkeypatch, provider
):
    assert urlsplit(LLAMA_URL).hostname == "127.0.0.1"

    def agent(max_tokens):
        settings = ModelSettings(
            name=provider,
            base_url=LLAMA_URL + "/v1" * (provider == "openai"),
            model="local",
            prices={"input": 1, "output": 1},
            max_tokens=max_tokens,
        )
        return ModelAgent(settings, Account(tmp_path, 1.0))

    agent(200).preflight()
    work = agent(200).work(TWO_TURNS)
    assert work.outcome in ("answered", "malformed", "timeout"), work.detail
    assert json.loads(work.activation)["missing"] == []
    assert work.cost_usd == pytest.approx(agent(200).account.spent().by_role["agent"])
    assert agent(200).work(TWO_TURNS) == work
    assert "truncated" in agent(2).work(TWO_TURNS).detail
    assert "context window" in agent(200).work(job(task="one two " * 50_000)).detail
    assert agent(200).account.spent().assumed_usd == 0

    # A tiny model calls a tool only when it must, and this server, unlike the API, can make it.
    backend = type(agent(200).backend)
    forced = {"tool_choice": "required" if provider == "openai" else {"type": "any"}}
    monkeypatch.setattr(backend, "body", lambda *given, body=backend.body: body(*given) | forced)
    works = (agent(200).work(replace(TWO_TURNS, key=str(sample))) for sample in range(20))
    with_tool = next(work for work in works if "[tool result]" in work.transcript)
    assert with_tool.outcome != "provider_error", with_tool.detail


@pytest.mark.skipif(not PAID_MODEL, reason="EVOHARNESS_TEST_PAID_MODEL is not set")
def test_the_real_api_takes_our_requests(tmp_path):
    agent = ModelAgent(ModelSettings(model=PAID_MODEL, max_tokens=4000), Account(tmp_path, 0.5))
    agent.preflight()
    work = agent.work(TWO_TURNS)
    assert work.outcome == "answered", work.detail
    assert "hello on turn 1" in work.transcript
    assert "endmodule" in work.answer["verilog"]
    assert 0 < work.cost_usd < 0.5
