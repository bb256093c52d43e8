import json
import re
from dataclasses import replace

import pytest

from evoharness.agents.backends.conversation import LAST_TURN
from evoharness.agents.designers.designer import Brief, Lesson
from evoharness.agents.designers.model_designer import ModelDesigner
from evoharness.agents.team import Team
from evoharness.eda_flow.design import Design, load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.frontend.sources.patch import patch_for
from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.suites.timing.attempt import make_attempt, moves_of
from tests.cli.running import evoharness
from tests.models.scripted_server import Error, ScriptedServer, call, say
from tests.models.tiny import BASELINE, BROKEN, DECLARATION, PIPELINED, SEED, write_design
from tests.suites.harnesses import shell_agent

FULL = {
    **SEED,
    "prompt": "Mind ${x} and {{ y }}.",
    "reports": ["summary_slack", "critical_path", "tier1_stats"],
    "tools": ["tier1_check", "slow_paths", "rewrite"],
    "lessons": 2,
    "max_turns": 4,
    "effort": "high",
}
LESSON = Lesson("pipeline_register", "register the product", (), "refused", "y is wrong on cycle 3")
SUBMITTED = call("submit", verilog=PIPELINED, goal="pipeline", diagnosis="two multipliers")
FILE_TOOLS = ["list_files", "read_file", "search_files", "edit_file"]
CHECKED = call("tier1_check", verilog=PIPELINED)


@pytest.fixture(scope="module")
def brief(tmp_path_factory, cache):
    design = load_design(write_design(tmp_path_factory.mktemp("designs") / "tiny"))
    judge = Judge(design, BuiltinFlow(cache, NANGATE45), cache)
    start = judge.tier1(design.baseline)
    return Brief(judge, 4000.0, start, start, (), "pipeline_register", (), seed=1)


def submit(folder, script, genome, brief):
    with ScriptedServer(script) as server:
        return ModelDesigner(server.agent(folder)).submit(genome, brief), server.requests


def test_the_seed_harness_shows_only_what_its_genes_allow(tmp_path, brief):
    submission, (request,) = submit(tmp_path, [SUBMITTED], SEED, brief)
    assert (submission.outcome, submission.source) == ("submitted", PIPELINED)
    assert (submission.goal, submission.diagnosis) == ("pipeline", "two multipliers")
    assert request.tools == [*FILE_TOOLS, "submit"]
    assert BASELINE in request.task
    assert "worst slack" in request.task
    assert "critical path" not in request.task
    assert "After synthesis" not in request.task


def test_every_gene_reaches_the_request_literally_and_is_proved(tmp_path, brief):
    submission, (request,) = submit(tmp_path, [SUBMITTED], FULL, replace(brief, lessons=[LESSON]))
    assert request.system.startswith("Mind ${x} and {{ y }}.\n\nRules to keep:\n- testbench must")
    assert request.tools == [*FILE_TOOLS, *FULL["tools"], "submit"]
    assert request.body["output_config"] == {"effort": "high"}
    for text in (
        "critical path",
        "After synthesis",
        LESSON.message,
        "pipeline_register",
        "4 turns",
    ):
        assert text in request.task
    proof = json.loads(submission.activation)["genes"]
    # The trial loop enforces that one, with no help from the model.
    assert proof.keys() == FULL.keys() - {"max_tier1_regression_ns", "files"}
    assert all(finds and all(find["in"] for find in finds) for finds in proof.values())


@pytest.mark.parametrize("gene", ["tools", "reports"])
def test_a_choice_that_the_designer_lacks_is_inactive(tmp_path, brief, gene):
    submission, _ = submit(tmp_path, [SUBMITTED], {**SEED, gene: ["power"]}, brief)
    assert (submission.outcome, submission.source) == ("inactive", "")
    assert gene in submission.diagnosis


def test_tier1_check_gives_the_gate_s_reason_and_a_name_to_submit_by(tmp_path, brief):
    script = [
        call("tier1_check", verilog=BROKEN) + CHECKED + call("slow_paths", count=1),
        call("tier1_check", verilog="best") + call("slow_paths", count=2),
        call("submit", verilog="draft_1"),
    ]
    submission, requests = submit(tmp_path, script, FULL, brief)
    refused, passed, of_draft = requests[1].results
    assert brief.judge.tier1(BROKEN).verdict.reason in refused
    assert passed.startswith("Passed, as `draft_1`")
    assert (requests[2].results[1].count(" ns"), of_draft.count(" ns")) == (2, 1)
    assert submission.source == PIPELINED


def test_the_slow_paths_differ_and_lead_through_lines_of_the_user_s_file(tmp_path, brief):
    _, requests = submit(tmp_path, [call("slow_paths", count=5), SUBMITTED], FULL, brief)
    [paths] = requests[1].results
    assert sorted(re.findall(r"[Tt]o `(\w+)`", paths)) == ["a_q", "b_q", "y"]
    assert "baseline.v:6: y <= a_q * a_q * b_q + b_q;" in paths


def test_a_design_past_its_target_is_still_asked_for_more(tmp_path, brief):
    _, (request,) = submit(tmp_path, [SUBMITTED], SEED, replace(brief, target_mhz=100))
    assert "as fast as you can" in request.task
    assert "100 MHz is already met" in request.task


def test_a_recipe_stays_on_top_of_the_readable_design_through_edits_and_attempts(tmp_path, brief):
    edit = call(
        "edit_file", path="baseline.v", old="a_q * a_q * b_q + b_q", new="(a_q * a_q + 4'd1) * b_q"
    )
    script = [call("rewrite", moves=["half_stages"]) + call("submit"), edit, call("submit")]
    with ScriptedServer(script) as server:
        designer = ModelDesigner(server.agent(tmp_path))
        first = make_attempt(designer, FULL, brief, ())
        best, moves = first.deep_checked, moves_of(first.attempt)
        later = replace(brief, best=best, moves=moves, readable=first.readable, seed=2)
        second = designer.submit(FULL, later)
    shown = server.requests[1].task
    assert BASELINE in shown
    assert "by the recipe" in shown
    assert "half_stages" in shown
    names = set(re.findall(r"`(\w+)`", shown.partition("The critical path")[2]))
    assert names
    assert all(name in BASELINE for name in names)
    assert (second.moves, "4'd1" in second.readable) == (moves, True)
    judged = brief.judge.tier1(second.source, second.certificate)
    assert (judged.verdict.proof, judged.verdict.latency) == ("proved", best.verdict.latency)
    assert second.certificate[:200] not in json.dumps(server.requests[-1].body)


def test_a_model_can_take_steps_on_cells(tmp_path, brief):
    script = [call("rewrite", moves=["map_cells", "restructure"]), call("submit")]
    submission, _ = submit(tmp_path, script, FULL, brief)
    assert "keep_hierarchy" in submission.source
    judged = brief.judge.tier1(submission.source, submission.certificate)
    assert judged.verdict.proof == "proved"


def test_a_wrong_edit_under_a_recipe_is_submitted_as_it_is_for_the_gate_to_refuse(tmp_path, brief):
    wrong = call("edit_file", path="baseline.v", old="+ b_q", new="- b_q")
    script = [call("rewrite", moves=["half_stages"]), wrong + call("submit")]
    submission, _ = submit(tmp_path, script, FULL, brief)
    assert (submission.source, submission.moves) == (BASELINE.replace("+ b_q", "- b_q"), ())


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        ({"path": "baseline.v", "old": "a_q", "new": "x"}, "lines 2, 4, 6, 6"),
        ({"path": "baseline.v", "old": "absent", "new": "x"}, "does not hold"),
        ({"path": "../../etc/passwd", "old": "root", "new": "x"}, "no one file"),
    ],
)
def test_an_edit_that_fails_changes_nothing_and_stops_the_answer_beside_it(
    tmp_path, brief, edit, complaint
):
    script = [call("edit_file", **edit) + call("submit"), call("submit")]
    submission, requests = submit(tmp_path, script, SEED, brief)
    assert complaint in requests[1].results[0]
    assert (submission.outcome, submission.source) == ("malformed", "")
    assert "edited no file" in submission.diagnosis


def test_a_snippet_in_a_last_word_does_not_replace_the_edited_files(tmp_path, brief):
    edit = call("edit_file", path="baseline.v", old="a_q", new="a_q /* held */", line=4)
    script = [edit, say("Done:\n```verilog\na_q <= a;\n```")]
    submission, _ = submit(tmp_path, script, SEED, brief)
    assert submission.source == BASELINE.replace("a_q <= a", "a_q /* held */ <= a")


@pytest.mark.parametrize(
    "last",
    [
        call("slow_paths"),
        call("submit", verilog=BROKEN),
        say("module tiny (", stop_reason="max_tokens"),
    ],
)
def test_a_forced_ending_keeps_the_last_draft_that_passed(tmp_path, brief, last):
    script = [CHECKED, call("tier1_check", verilog=BROKEN), last]
    submission, requests = submit(tmp_path, script, {**FULL, "max_turns": 3}, brief)
    assert requests[-1].latest.endswith(LAST_TURN)
    assert (submission.outcome, submission.source) == ("submitted", PIPELINED)
    assert "last draft that passed" in submission.diagnosis


def test_a_free_answer_stands_and_an_outage_is_not_papered_over(tmp_path, brief):
    free, _ = submit(tmp_path / "a", [CHECKED, call("submit", verilog=BROKEN)], FULL, brief)
    assert free.source == BROKEN
    outage, _ = submit(tmp_path / "b", [CHECKED, Error(400)], FULL, brief)
    assert (outage.outcome, outage.source) == ("provider_error", "")
    assert outage.cost_usd > 0


def test_the_same_attempt_is_paid_for_once_and_another_seed_afresh(tmp_path, brief):
    first, _ = submit(tmp_path, [CHECKED, SUBMITTED], FULL, brief)
    assert submit(tmp_path, [], FULL, brief) == (first, [])
    assert len(submit(tmp_path, [SUBMITTED], FULL, replace(brief, seed=2))[1]) == 1


def test_one_line_of_a_large_design_is_edited_for_few_tokens_and_comes_back_as_a_patch(
    tmp_path, cache
):
    (rtl := tmp_path / "rtl").mkdir()
    notes = "".join(
        f"  // Note {n} on this stage, which is none of the slow ones.\n" for n in range(45)
    )
    for n in range(40):
        body = "always @(posedge clk) q <= ~d;"
        (rtl / f"stage{n}.v").write_text(
            f"module stage{n} (input clk, d, output reg q);\n{notes}  {body}\nendmodule\n"
        )
    (rtl / "tiny.v").write_bytes(BASELINE.replace("\n", "\r\n").encode())
    stages = "".join(f"  stage{n} s{n} (clk, w[{n}], w[{n + 1}]);\n" for n in range(40))
    (rtl / "top.v").write_text(
        "module top (input clk, d, input [3:0] a, b, output [3:0] y, output q);\n"
        f"  wire [40:0] w;\n  assign w[0] = d, q = w[40];\n{stages}"
        "  tiny t (clk, a, b, y);\nendmodule\n"
    )
    files = sorted(f"rtl/{path.name}" for path in rtl.iterdir())
    evoharness("init", *files, "--top", "top", "--out", "design", cwd=tmp_path)
    design = load_design(tmp_path / "design")
    assert len(design.baseline) > 100_000
    judge = Judge(design, BuiltinFlow(cache, NANGATE45), cache)
    start = judge.tier1(design.baseline)
    brief = Brief(judge, 4000.0, start, start, (), "logic_restructure", (), seed=1)
    change = {"old": "a_q * a_q * b_q + b_q", "new": "(a_q * a_q + 4'd1) * b_q"}
    reply = call("edit_file", path="rtl/tiny.v", **change) + call("submit", goal="Factor b out.")
    submission, (request,) = submit(tmp_path, [reply], FULL, brief)

    # The server counts a token for every three characters.
    assert len(json.dumps(request.body)) / 3 < 15_000
    assert len(json.dumps(reply.blocks)) / 3 < 300
    assert "rtl/tiny.v:6: y <= " in request.task
    assert BASELINE in request.task
    assert request.task.count("module stage") <= 4
    assert judge.source(submission.source).verdict.proof == "proved"
    patch = patch_for(design, submission.source)
    assert (patch.files, patch.added, patch.removed) == (("rtl/tiny.v",), 1, 1)


def test_a_refusal_shows_the_input_that_matters_however_long_before(tmp_path, cache):
    def block(cleared_by):
        return f"""module acc (input clk, rst, clear, input [7:0] a, output [7:0] y);
          reg [7:0] sum, late [0:7];
          integer i;
          always @(posedge clk) begin
            sum <= rst || {cleared_by} ? 0 : sum + a;
            late[0] <= sum;
            for (i = 1; i < 8; i = i + 1) late[i] <= late[i - 1];
          end
          assign y = late[7];
        endmodule"""

    reset = {"name": "rst", "active_low": False, "asynchronous": False}
    design = Design(name="acc", top="acc", baseline=block("clear"), clock="clk", reset=reset)
    reason = check_source(design, block("1'b0"), cache).reason
    cycles = re.findall(r"(?m)^  cycle \d+: (.*)", reason)
    assert 1 <= len(cycles) <= 2
    assert "clear=1" in cycles[-1]


def test_a_command_edits_the_best_design_and_its_tool_genes_are_inert(tmp_path, brief):
    script = "grep -q 'critical path' TASK.md && grep -q Mind AGENTS.md && echo // >> design.v"
    agent = shell_agent(tmp_path, script)
    submission = ModelDesigner(agent).submit(FULL, brief)
    assert submission.source == f"{BASELINE}//\n"
    assert not json.loads(submission.activation)["genes"].keys() & ModelDesigner(agent).inert_genes
    assert "tools" in ModelDesigner(agent).inert_genes


def test_a_command_has_a_checker_that_gives_the_gate_s_verdict_and_the_slow_lines(tmp_path, brief):
    script = f"""
        cat > design.v <<'END'\n{BROKEN}END\n./check-answer; echo "status $?"
        cat > design.v <<'END'\n{PIPELINED}END\n./check-answer; echo "status $?"
    """
    submission = ModelDesigner(shell_agent(tmp_path, script)).submit(SEED, brief)
    said = submission.transcript.partition("[output]")[2]
    assert re.search(
        r"(?s)Refused at simulation.*status 1\nPassed.*design\.v:\d+: .*status 0", said
    )
    assert submission.source == PIPELINED


def test_dollars_are_an_objective_if_a_model_is_paid_and_it_is_a_gene_if_there_are_several(
    tmp_path,
):
    def space(name="claude", **settings):
        settings |= {"base_url": "http://127.0.0.1:9"} if name == "claude" else {}
        return Team({"name": name, **settings}, tmp_path, None).space(DECLARATION)

    assert "model" not in space().genes
    assert "cost_usd" in space().objectives
    assert "cost_usd" not in space("rewriter").objectives
    several = space(model="claude-opus-5-6", models=["claude-haiku-5-5"])
    assert several.genes["model"].options == ("claude-opus-5-6", "claude-haiku-5-5")
    assert several.seed_genome["model"] == "claude-opus-5-6"
    assert "cost_usd" in several.objectives


def test_no_model_is_paid_to_add_a_stage_where_none_is_allowed(tmp_path, brief):
    design = Design(name="tiny", top="tiny", baseline=BASELINE, clock="clk")
    strict = replace(brief, judge=replace(brief.judge, design=design))
    submission, requests = submit(tmp_path, [], SEED, strict)
    assert (submission.outcome, requests) == ("exhausted", [])
