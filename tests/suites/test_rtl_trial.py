import json
import pickle
import shlex
import shutil

import pytest

from evoharness.errors import UsageError
from evoharness.suites.rtl_tasks.problem import FAMILIES
from evoharness.suites.rtl_tasks.suite import RtlTasksSuite
from tests.models.scripted_server import Error, ScriptedServer, call, say
from tests.suites import problems
from tests.suites.harnesses import genome, shell_agent, space, write_tree
from tests.suites.problems import gate

RIGHT, WRONG = gate("a & b"), gate("a | b")
AND_GATE = problems.verilog_eval("Prob001_and", "a & b")
BENCH = """
module own;
  wire y;
  TopModule it (1'b1, 1'b0, y);
  initial begin #0.5 $display("y=%b", y); BODY $finish; end
endmodule
"""


@pytest.fixture
def play(tmp_path, cache):
    """The result of a scripted trial, far from the benchmark's folder, and its requests."""

    def play(replies, files=AND_GATE, **genes):
        path = write_tree(tmp_path / "copy", files)
        with ScriptedServer(replies) as server:
            sent = pickle.dumps(RtlTasksSuite(server.agent(tmp_path, retries=0), cache, path))
            shutil.rmtree(path)
            suite = pickle.loads(sent)
            return suite.run(genome("rtl_tasks", **genes), suite.tasks[0], 0), server.requests

    return play


@pytest.mark.parametrize(
    ("replies", "outcome"),
    [
        ([call("submit", design=RIGHT)], "passed"),
        ([say(f"Here it is:\n```verilog\n{RIGHT}```")], "passed"),
        ([call("submit", design=WRONG)], "failed"),
        ([say("I would use a gate.")] * 2, "malformed"),
        ([call("compile", design=RIGHT)] * 2, "timeout"),
        ([Error(529, "overloaded_error")], "provider_error"),
        (
            [call("review", design=RIGHT), Error(529), call("submit", design=RIGHT)],
            "provider_error",
        ),
    ],
)
def test_a_wrong_answer_a_timeout_and_an_outage_stay_apart(play, replies, outcome):
    assert play(replies, tools=["compile", "review"], max_turns=2)[0].outcome == outcome


def test_the_agent_tests_its_own_drafts_and_never_meets_the_verifier(play):
    replies = [
        call("compile", design=gate("a &")),
        call("compile", design=WRONG),
        call("simulate", design=WRONG, testbench=BENCH.replace("BODY", "")),
        call("submit", design=WRONG),
    ]
    result, requests = play(replies, tools=["compile", "simulate"])
    assert "TopModule.sv:2: syntax error" in requests[1].results[0]
    assert requests[2].results == ["It compiles."]
    assert requests[3].results[0].startswith("y=1")
    assert (result.outcome, len(requests), result.metrics["compile_calls"]) == ("failed", 4, 2)
    assert result.spent_cpu_s > 0
    told = json.dumps(requests[-1].body)
    assert not [hidden for hidden in ("a & b", "RefModule", "samples") if hidden in told]


def test_a_testbench_of_the_agent_s_cannot_touch_files_or_the_reference(play, tmp_path):
    secret, planted = tmp_path / "secret.v", tmp_path / "planted"
    secret.write_text("swordfish swordfish")
    bodies = [f'\n`include "{secret}"\n', f'$fclose($fopen("{planted}"));', "$display(good.y);"]
    bodies += [f'$dumpfile("{planted}"); $dumpvars;']
    tries = [call("simulate", design=RIGHT, testbench=BENCH.replace("BODY", b)) for b in bodies]
    _, requests = play([*tries, call("submit", design=RIGHT)], tools=["simulate"])
    said = [request.results[0] for request in requests[1:]]
    assert ["not allowed" in text for text in said] == [True, True, False, False]
    assert "Unable to bind" in said[2]
    assert "swordfish" not in "".join(said)
    assert not list(tmp_path.glob("planted*"))


def test_only_the_genome_s_tools_and_the_family_s_lesson_reach_the_agent(play):
    lessons = {"combinational": "Draw the truth table.", "fsm": "Name the states."}
    result, (request,) = play([call("submit", design=RIGHT)], lessons=lessons, tools=["review"])
    assert request.tools == ["review", "submit"]
    assert "Draw the truth table." in request.system
    assert "Name the states." not in request.system
    assert result.attempts[0]["family"] == "combinational"
    assert space("rtl_tasks").genes["lessons"].keys == FAMILIES


def test_a_review_is_a_fresh_conversation_that_the_trial_pays_for(play):
    def script(request):
        if request.answer_fields == ["review"]:
            return say("Line 2 has OR.", output_tokens=10_000)
        return call("review", design=WRONG) if request.turn < 4 else call("submit", design=RIGHT)

    result, requests = play(script, tools=["review"])
    reviews = [request for request in requests if request.answer_fields == ["review"]]
    assert [(review.turn, WRONG in review.task) for review in reviews] == [(1, True)] * 2
    assert requests[2].results == ["Line 2 has OR."]
    assert requests[-1].results == ["You have had all your reviews."]
    assert result.outcome == "passed"
    assert 0.2 < result.cost_usd < 0.3


@pytest.mark.parametrize(("second", "outcome"), [("rtl/inner.sv", "passed"), ("../x", "malformed")])
def test_an_answer_of_several_files_may_write_only_its_targets(play, second, outcome):
    answer = f"// file: rtl/outer.sv\n{problems.OUTER}// file: {second}\n{gate('a & b', 'inner')}"
    files = problems.jsonl(problems.cvdp_generation())
    assert play([call("submit", design=answer)], files)[0].outcome == outcome


def test_a_command_finds_only_the_task_and_is_judged_on_the_file_it_leaves(tmp_path, cache):
    script = f"! grep -rq 'a & b' . && echo {shlex.quote(RIGHT)} > TopModule.sv"
    path = write_tree(tmp_path / "copy", AND_GATE)
    suite = RtlTasksSuite(shell_agent(tmp_path, script), cache, path)
    assert suite.run(genome("rtl_tasks"), suite.tasks[0], 0).outcome == "passed"
    assert list(space("rtl_tasks", inert=suite.inert_genes).live) == ["prompt", "rules", "lessons"]


def test_a_larger_sample_keeps_each_task_in_its_split_and_lists_what_is_left_out(tmp_path, cache):
    files = problems.verilog_eval("broken", "a &")
    for number in range(8):
        files |= problems.verilog_eval(f"p{number}", "a & b")
    agent, path = shell_agent(tmp_path, "true"), write_tree(tmp_path / "copy", files)
    few, every = RtlTasksSuite(agent, cache, path, 4), RtlTasksSuite(agent, cache, path)
    assert [task.split for task in few.tasks] == ["search", "search", "validation", "held_out"]
    assert (every.tasks[:4], len(every.tasks), list(every.left_out)) == (few.tasks, 8, ["broken"])
    assert few.tasks[0].features["family_combinational"] == 1


def test_a_suite_with_nothing_to_run_says_why(tmp_path, cache):
    agent = shell_agent(tmp_path, "true")
    with pytest.raises(UsageError, match=r"Give suite\.path"):
        RtlTasksSuite(agent, cache)
    path = write_tree(tmp_path / "copy", problems.verilog_eval("broken", "a &"))
    with pytest.raises(UsageError, match="broken: its reference solution fails"):
        RtlTasksSuite(agent, cache, path)
    with pytest.raises(UsageError, match="max_tasks"):
        RtlTasksSuite(agent, cache, path, 0)
