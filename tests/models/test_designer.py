import json
from dataclasses import replace

import pytest

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.command import CommandAgent
from evoharness.agents.backends.conversation import LAST_TURN
from evoharness.agents.backends.settings import CommandSettings
from evoharness.agents.designers import drafts
from evoharness.agents.designers.designer import Brief, Lesson
from evoharness.agents.designers.model_designer import ModelDesigner
from evoharness.agents.team import Team
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.rewrites.recipes import MOVES
from tests.models.scripted_server import Error, ScriptedServer, call, say
from tests.models.tiny import BASELINE, BROKEN, DECLARATION, PIPELINED, SEED, write_design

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
    assert request.tools == ["submit"]
    assert BASELINE in request.task
    assert "worst slack" in request.task
    assert "critical path" not in request.task
    assert "After synthesis" not in request.task


def test_every_gene_reaches_the_request_literally_and_is_proved(tmp_path, brief):
    submission, (request,) = submit(tmp_path, [SUBMITTED], FULL, replace(brief, lessons=[LESSON]))
    assert request.system.startswith("Mind ${x} and {{ y }}.\n\nRules to keep:\n- testbench must")
    assert request.tools == [*FULL["tools"], "submit"]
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
    assert proof.keys() == FULL.keys() - {"max_tier1_regression_ns"}
    assert all(finds and all(find["in"] for find in finds) for finds in proof.values())


@pytest.mark.parametrize("gene", ["tools", "reports"])
def test_a_choice_that_the_designer_lacks_is_inactive(tmp_path, brief, gene):
    submission, _ = submit(tmp_path, [SUBMITTED], {**SEED, gene: ["power"]}, brief)
    assert (submission.outcome, submission.source) == ("inactive", "")
    assert gene in submission.diagnosis


def test_tier1_check_gives_the_gate_s_reason_and_a_name_to_submit_by(tmp_path, brief):
    script = [
        call("tier1_check", verilog=BROKEN) + CHECKED,
        call("slow_paths", count=2) + call("slow_paths", draft="draft_1", count=1),
        call("submit", verilog="draft_1"),
    ]
    submission, requests = submit(tmp_path, script, FULL, brief)
    refused, passed = requests[1].results
    assert brief.judge.tier1(BROKEN).verdict.reason in refused
    assert passed.startswith("Passed, as `draft_1`")
    of_best, of_draft = requests[2].results
    assert (of_best.count(" needs "), of_draft.count(" needs ")) == (2, 1)
    assert "_q[" in of_best
    assert submission.source == PIPELINED


def test_a_rewrite_is_a_correct_draft_that_is_never_written_out(tmp_path, brief):
    move = next(move.name for move in MOVES if move.family == "pipeline_register")
    script = [
        call("rewrite", moves=[move]) + call("rewrite", moves=[move], verilog=BROKEN),
        call("submit", verilog="draft_1"),
    ]
    submission, requests = submit(tmp_path, script, FULL, brief)
    made, refused = requests[1].results
    assert made.startswith("Made `draft_1`")
    assert "refused" in refused
    judged = brief.judge.tier1(submission.source)
    assert judged.verdict.accepted
    assert judged.verdict.latency["inputs"] > 0


def test_a_model_can_take_steps_on_cells(tmp_path, brief):
    script = [
        call("rewrite", moves=["map_cells", "restructure"]),
        call("submit", verilog="draft_1"),
    ]
    submission, _ = submit(tmp_path, script, FULL, brief)
    assert "keep_hierarchy" in submission.source
    judged = brief.judge.tier1(submission.source, submission.certificate)
    assert judged.verdict.proof == "proved"


@pytest.mark.parametrize(("answer", "kept"), [("draft_1", True), (PIPELINED, False)])
def test_a_rewrite_s_certificate_goes_with_its_text_and_not_to_the_model(
    tmp_path, brief, monkeypatch, answer, kept
):
    def rewrite(*arguments, real=drafts.rewrite):
        return replace(real(*arguments), certificate=certificate)

    def tier1(judge, source, given="", real=Judge.tier1):
        seen.append(given)
        return real(judge, source)

    certificate, seen = '{"lags": 12345}', []
    monkeypatch.setattr(drafts, "rewrite", rewrite)
    monkeypatch.setattr(Judge, "tier1", tier1)
    script = [
        call("rewrite", moves=["half_stages"]),
        call("tier1_check", verilog="draft_1"),
        call("submit", verilog=answer),
    ]
    submission, requests = submit(tmp_path, script, FULL, brief)
    assert submission.certificate == (certificate if kept else "")
    assert seen == ["", certificate]
    assert "lags" not in json.dumps(requests[-1].body) + submission.transcript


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


def test_a_huge_netlist_is_named_and_its_source_is_shown(tmp_path, brief):
    huge = replace(brief.best, source="wire w;\n" * 50_000)
    _, (request,) = submit(tmp_path, [SUBMITTED], SEED, replace(brief, best=huge))
    assert BASELINE in request.task
    assert len(request.task) < 5000


def test_a_command_edits_the_best_design_and_its_tool_genes_are_inert(tmp_path, brief):
    script = "grep -q 'critical path' TASK.md && grep -q Mind AGENTS.md && echo // >> design.v"
    agent = CommandAgent(CommandSettings(command=["sh", "-c", script]), Account(tmp_path, 0))
    submission = ModelDesigner(agent).submit(FULL, brief)
    assert submission.source == f"{BASELINE}//\n"
    assert not json.loads(submission.activation)["genes"].keys() & ModelDesigner(agent).inert_genes
    assert "tools" in ModelDesigner(agent).inert_genes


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
