import json
from dataclasses import replace

import pytest

from evoharness.agents.backends.activation import in_request
from evoharness.agents.backends.conversation import LAST_TURN
from evoharness.agents.backends.messages import Prompt, Request, ToolResult
from tests.models.jobs import CODE, ECHO, SUBMITTED, job
from tests.models.scripted_server import Error, Reply, ScriptedServer, call, say

ECHOED = call("echo", word="hi")
pytestmark = pytest.mark.usefixtures("provider")


def converse(folder, script, asked=None, **settings):
    with ScriptedServer(script) as server:
        return server.agent(folder, **settings).work(asked or job()), server


def test_tools_are_run_and_the_answer_is_charged_as_the_server_billed_it(tmp_path):
    script = [say(" ") + ECHOED + call("echo", word="ho"), say("Done.") + SUBMITTED]
    work, server = converse(tmp_path, script)
    assert (work.outcome, work.turns, work.forced) == ("answered", 2, False)
    assert work.answer == {"verilog": CODE, "goal": "shorten the path"}
    assert server.requests[1].results == ["hi on turn 1", "ho on turn 1"]
    assert work.cost_usd == pytest.approx(server.billed_usd)
    assert "[assistant calls echo]\nword: hi" in work.transcript
    assert "[tool result]\nho on turn 1" in work.transcript


@pytest.mark.parametrize(
    "reply",
    [
        say(f"Here:\n```verilog\nx <= y;\n```\nAll of it:\n```verilog\n{CODE}```\nBye."),
        say(f"```\n{CODE}```", stop_reason="stop_sequence"),
        say(json.dumps({"verilog": CODE})),
        say(f"Sure.\n```json\n{json.dumps({'why': 'speed', 'design': CODE})}\n```"),
        say(f"The design:\n{CODE}"),
        call("submit", verilog=f"```verilog\n{CODE}```"),
        replace(SUBMITTED, streamed=False),
    ],
)
def test_an_answer_is_taken_in_any_usual_form(tmp_path, reply):
    work, _ = converse(tmp_path, [reply])
    assert work.answer["verilog"].strip() == CODE.strip()


def test_where_the_answer_is_prose_the_whole_text_is_taken(tmp_path):
    text = "It is in a.v:12:\n```\nx = 1;\n```"
    work, _ = converse(tmp_path, [say(text)], job(answer_is_code=False))
    assert work.answer == {"verilog": text}


@pytest.mark.parametrize(
    ("reply", "outcome", "word"),
    [
        (replace(SUBMITTED, stop_reason="max_tokens"), "malformed", "truncated"),
        (replace(SUBMITTED, stop_reason="refusal"), "malformed", "refusal"),
        (replace(SUBMITTED, stop_reason="schema_enforcement_failed"), "malformed", "schema"),
        (replace(SUBMITTED, stop_reason="some_new_reason"), "malformed", "some_new_reason"),
        (replace(SUBMITTED, fault="bad_json"), "malformed", "unparsable"),
    ],
)
def test_an_unusable_reply_is_charged_and_named_and_not_retried(tmp_path, reply, outcome, word):
    work, server = converse(tmp_path, [reply])
    assert (work.outcome, work.answer) == (outcome, {})
    assert word in work.detail
    assert work.cost_usd >= server.billed_usd - 1e-12 > 0


@pytest.mark.parametrize("bad", [say("No idea."), call("submit", goal="x") + ECHOED])
def test_a_reply_with_no_answer_gets_one_chance_to_mend(tmp_path, bad):
    assert converse(tmp_path / "a", [bad, SUBMITTED])[0].outcome == "answered"
    work, server = converse(tmp_path / "b", lambda _: bad)
    assert (work.outcome, len(server.requests)) == ("malformed", 2)


@pytest.mark.parametrize("before", [[], [ECHOED]])
def test_an_empty_reply_gets_a_reminder_even_on_the_last_turn(tmp_path, before):
    asked = job(max_turns=1 + len(before))
    work, server = converse(tmp_path / "a", [*before, Reply(), SUBMITTED], asked)
    assert (work.outcome, work.turns) == ("answered", asked.max_turns)
    assert work.cost_usd == pytest.approx(server.billed_usd)
    assert "was empty" in server.requests[-1].latest
    work, _ = converse(tmp_path / "b", [*before, Reply(), say(" ")], asked)
    assert (work.outcome, work.detail) == ("malformed", "empty: the reply held nothing, twice")


def test_bad_tool_calls_are_told_to_the_model_and_reach_no_tool(tmp_path):
    _, server = converse(tmp_path, [call("echo", word=3) + call("shell"), SUBMITTED])
    wrong_type, unknown = server.requests[1].results
    assert "3 is not of type 'string'" in wrong_type
    assert "no tool named shell" in unknown


def test_empty_huge_and_unencodable_texts_make_no_bad_request(tmp_path):
    tool = replace(ECHO, call=lambda arguments, _: arguments["word"] * 100_000)
    script = [say("\ud83d") + call("echo", word="") + call("echo", word="é"), SUBMITTED]
    work, server = converse(tmp_path, script, job(instructions="", evidence={}, tools=[tool]))
    empty, huge = server.requests[1].results
    assert (work.outcome, empty) == ("answered", "(no output)")
    assert len(huge) < 61_000


def test_the_last_turn_demands_an_answer_by_message_and_keeps_the_tools(tmp_path):
    def script(request):
        return SUBMITTED if LAST_TURN in request.latest else ECHOED

    asked = job(max_turns=3, notices={2: "Commit now."}, evidence={"commit": ["Commit now."]})
    work, server = converse(tmp_path, script, asked)
    assert (work.outcome, work.turns, work.forced) == ("answered", 3, True)
    # No text follows a tool's result as a block of its own.
    assert [[request.latest] for request in server.requests[1:]] == [
        request.results for request in server.requests[1:]
    ]
    assert server.requests[1].results == ["hi on turn 1\n\nCommit now."]


@pytest.mark.parametrize(
    ("asked", "settings", "turns", "limit"),
    [
        (job(max_turns=3), {}, 3, "turns"),
        (job(max_turns=2, force_answer=False), {}, 2, "turns"),
        (job(), {"max_job_tokens": 10}, 2, "tokens"),
    ],
)
def test_a_model_that_never_answers_is_stopped(tmp_path, asked, settings, turns, limit):
    work, server = converse(tmp_path, lambda _: ECHOED, asked, **settings)
    assert (work.outcome, len(server.requests)) == ("timeout", turns)
    assert f"out of {limit}" in work.detail
    assert (LAST_TURN in server.requests[-1].latest) == asked.force_answer


@pytest.mark.parametrize(
    "error", [Error(400, message="prompt is too long: 1200000 tokens"), Error(413)]
)
def test_a_conversation_too_long_to_send_is_the_harness_s_own_timeout(tmp_path, error):
    assert converse(tmp_path, [error])[0].outcome == "timeout"


def test_the_proof_of_activation_says_where_each_gene_was(tmp_path):
    evidence = {"prompt": ["Keep it short."], "tools": ["echo"], "commit": ["Commit now."]}
    asked = job(
        evidence=evidence, effort="low", model="claude-haiku-5-5", notices={5: "Commit now."}
    )
    work, server = converse(tmp_path, [SUBMITTED], asked, models=["claude-haiku-5-5"])
    genes = json.loads(work.activation)["genes"]
    assert work.outcome == "answered"
    assert {gene: [find["in"] for find in finds] for gene, finds in genes.items()} == {
        "prompt": ["system"],
        "tools": ["tool echo"],
        "commit": [],
        "effort": ["parameters"],
        "model": ["parameters"],
    }
    assert server.requests[0].body["model"] == "claude-haiku-5-5"


@pytest.mark.parametrize(
    ("asked", "gene"),
    [
        (job(evidence={"guardrails": ["Never use latches."]}), "guardrails"),
        (job(model="claude-opus-5-6"), "model"),
    ],
)
def test_a_gene_that_was_not_sent_makes_the_work_inactive(tmp_path, asked, gene):
    work, server = converse(tmp_path, [say("Never use latches.") + SUBMITTED], asked)
    assert (work.outcome, work.answer) == ("inactive", {})
    assert json.loads(work.activation)["missing"] == [gene]
    assert server.requests[0].body["model"] == "claude-sonnet-5-6"


def test_a_gene_that_a_tool_only_echoes_is_not_active():
    asked = job(evidence={"commit": ["Commit now."]}, notices={2: "Commit now."})
    sent = Request("", 1, "", [], None, [Prompt((ToolResult("id", "Commit now. on turn 1"),))])
    assert in_request(asked, sent, 2).missing == ()
    assert in_request(replace(asked, notices={}), sent, 2).missing == ("commit",)
