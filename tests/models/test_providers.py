"""What only one provider's API has. The tests that take the fixture `provider` are for both."""

import json
from dataclasses import replace

import pytest

from evoharness.agents.backends.chat_completions import ChatCompletions
from evoharness.agents.backends.conversation import opening_request
from evoharness.agents.backends.prices import Price
from evoharness.agents.backends.settings import GivenPrice, ModelSettings, ProposerSettings
from evoharness.agents.team import Team
from evoharness.errors import UsageError
from tests.models import chat_dialect
from tests.models.jobs import CODE, SUBMITTED, job
from tests.models.scripted_server import KEY, Error, ScriptedServer, say
from tests.models.test_conversation import converse
from tests.models.test_proposer import EVIDENCE, GOOD, answer

WHY = {"type": "refusal", "category": "cyber", "explanation": "No."}


def test_the_prefix_is_cached_for_an_hour_and_the_turns_only_when_there_are_tools(tmp_path):
    _, server = converse(tmp_path / "a", [SUBMITTED])
    assert server.requests[0].body["system"][0]["cache_control"]["ttl"] == "1h"
    assert server.requests[0].body["cache_control"] == {"type": "ephemeral"}
    _, server = converse(tmp_path / "b", [SUBMITTED], job(tools=[]))
    assert "cache_control" not in server.requests[0].body


def test_a_paused_turn_goes_on(tmp_path):
    work, _ = converse(tmp_path, [say("So far...", stop_reason="pause_turn"), SUBMITTED])
    assert (work.outcome, work.turns) == ("answered", 2)


def test_activation_is_read_from_the_wire_and_not_from_our_intent(tmp_path, monkeypatch):
    from anthropic.resources import Messages

    stream = Messages.stream
    monkeypatch.setattr(Messages, "stream", lambda self, system, **rest: stream(self, **rest))
    work, _ = converse(tmp_path, [SUBMITTED])
    assert work.outcome == "inactive"


def test_an_overload_before_any_content_is_charged_only_its_input(tmp_path):
    with ScriptedServer([replace(SUBMITTED, fault="overloaded_at_start"), SUBMITTED]) as server:
        agent = server.agent(tmp_path)
        answered = agent.work(job())
    assert answered.cost_usd < agent.account.spent().usd < server.billed_usd


def test_without_a_key_nothing_is_sent(tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("HOME", str(tmp_path))
    with ScriptedServer([]) as server, pytest.raises(UsageError, match="ANTHROPIC_API_KEY"):
        server.agent(tmp_path).preflight()


def test_the_sdk_s_own_variables_work(tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", f"{KEY}\n")
    with ScriptedServer([SUBMITTED]) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        assert server.agent(tmp_path, base_url=None).work(job()).outcome == "answered"


def test_given_cache_prices_are_charged_and_reserved_for(tmp_path):
    given = {"input": 2, "output": 10, "cache_read": 0.1, "cache_write_1h": 4}
    with ScriptedServer([SUBMITTED, SUBMITTED]) as server:
        agent = server.agent(tmp_path, prices={"claude-sonnet-5-6": given})
        cost_usd = agent.work(job()).cost_usd + agent.work(job(key="cached")).cost_usd
    assert cost_usd == pytest.approx(server.billed_usd)
    for rate in ("input", "cache_read", "cache_write", "cache_write_1h"):
        price = Price.of("m", {"m": GivenPrice(**given | {"cache_write": 1, rate: 1000})})
        assert price.most_usd(0, 0) == pytest.approx(1)


@pytest.mark.parametrize(
    ("reply", "outcome", "word"),
    [
        (replace(SUBMITTED, stop_reason="model_context_window_exceeded"), "timeout", "context"),
        (replace(SUBMITTED, stop_reason="refusal", stop_details=WHY), "malformed", "cyber: No."),
    ],
)
def test_claude_s_own_reasons_to_stop_are_named(tmp_path, reply, outcome, word):
    work, _ = converse(tmp_path, [reply])
    assert work.outcome == outcome
    assert word in work.detail


def chat_reply(*deltas, usage=None):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": usage})
    return Error(200, body=chat_dialect.events(chunks))


def piece(arguments, **fields):
    return {"tool_calls": [{"function": {"name": "submit", "arguments": arguments}, **fields}]}


ARGUMENTS = json.dumps({"verilog": CODE})


@pytest.mark.parametrize(
    "deltas",
    [
        [piece(ARGUMENTS[:5], index=0, id="a"), piece(ARGUMENTS[5:], index=0, id="a")],
        [piece(ARGUMENTS[:5], id="a"), piece(ARGUMENTS[5:], id="")],
        [piece(ARGUMENTS)],
        [piece({"verilog": CODE}, index=0, id="a")],
        [piece(ARGUMENTS, index=0, id="a"), piece(ARGUMENTS, index=0, id="b")],
    ],
)
def test_a_call_is_read_however_a_server_streams_it(tmp_path, deltas):
    with ScriptedServer([chat_reply(*deltas)]) as server:
        work = server.agent(tmp_path, **server.settings("openai")).work(job())
    assert work.answer == {"verilog": CODE}


def test_a_reply_costs_its_worst_with_no_usage_and_what_a_gateway_says_if_that_is_more(tmp_path):
    usage = {"prompt_tokens": 10, "completion_tokens": 10, "cost": 0.25}
    replies = [chat_reply(piece(ARGUMENTS)), chat_reply(piece(ARGUMENTS), usage=usage)]
    with ScriptedServer(replies) as server:
        agent = server.agent(tmp_path, **server.settings("openai"))
        assert agent.work(job()).cost_usd > agent.settings.max_tokens * 10 / 1e6
        assert agent.work(job(key="billed")).cost_usd == 0.25


@pytest.mark.parametrize(
    ("url", "key"),
    [("https://api.openai.com/v1", "max_completion_tokens"), ("http://127.0.0.1:0", "max_tokens")],
)
def test_the_length_of_a_reply_is_capped_under_the_name_that_the_server_heeds(url, key):
    settings = ModelSettings(name="openai", model="m", base_url=url, max_tokens=77)
    body = ChatCompletions(settings).body(opening_request(job(), settings))
    assert [name for name, value in body.items() if value == 77] == [key]


def test_each_role_has_its_own_provider_address_key_and_prices(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not the one that is named")
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    with ScriptedServer([SUBMITTED]) as subject, ScriptedServer([answer(GOOD)]) as proposing:
        own = {
            "key_env": "GATEWAY_KEY",
            "model": "house-model",
            "prices": {"input": 1, "output": 3},
        }
        team = Team(subject.settings("openai") | own, tmp_path, 10.0)
        team.agent.work(job())
        proposer = team.proposer(ProposerSettings(provider="anthropic", base_url=proposing.url))
        assert proposer.propose(EVIDENCE).edits
    assert proposing.requests[0].body["model"] == "claude-sonnet-5-6"
    spent = team.account.spent().by_role
    assert spent["agent"] == pytest.approx(subject.billed_usd)
    assert spent["proposer"] + spent["preflight"] == pytest.approx(proposing.billed_usd)


def test_the_agent_s_key_and_prices_go_to_no_other_address():
    prices = {"input": 0, "output": 0}
    agent = ModelSettings(
        name="openai", model="m", base_url="http://127.0.0.1:1", key_env="K", prices=prices
    )
    assert ProposerSettings().of_model(agent, None) == agent
    other = ProposerSettings(base_url="http://127.0.0.1:2").of_model(agent, None)
    assert (other.name, other.model, other.key_env, other.prices) == ("openai", "m", None, {})
    with pytest.raises(UsageError, match="name the model"):
        ProposerSettings(provider="openai").of_model(None, None)


@pytest.mark.parametrize(
    ("url", "key_env", "gets_it"),
    [
        ("https://api.openai.com/v1", None, True),
        ("https://api.openai.com.invalid/v1", None, False),
        ("https://gateway.invalid/v1", "OPENAI_API_KEY", True),
    ],
)
def test_openai_s_key_is_for_another_host_only_if_it_is_named(url, key_env, gets_it):
    """Making a client sends nothing."""
    settings = ModelSettings(name="openai", model="m", base_url=url, key_env=key_env)
    with ChatCompletions(settings).connect() as sdk:
        assert (sdk.api_key == KEY) == gets_it
