from dataclasses import replace

import pytest

from evoharness.agents.designers import design_prompt
from evoharness.agents.designers.designer import Submission
from evoharness.eda_flow import judge as judging
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.gate.verdict import Verdict
from evoharness.eda_flow.judge import Judge, Judged
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError
from evoharness.runs.suite import text_id
from evoharness.suites.timing.front import Point, front_of
from evoharness.suites.timing.starts import Start, measure_start, task_features
from evoharness.suites.timing.trial import run_attempts
from tests.timing.scripted import GENOME, RENAMED, SLOWER, Scripted
from tests.tiny import BASELINE, PIPELINED, WRONG, write_tiny


@pytest.fixture
def judge(tmp_path, cache):
    return Judge(load_design(write_tiny(tmp_path / "tiny")), BuiltinFlow(cache, NANGATE45), cache)


def trial(judge, designer, target_mhz=1000, **genes):
    return run_attempts(
        designer, GENOME | genes, judge, Start.at(measure_start(judge)), target_mhz, seed=1
    )


def test_a_trial_scores_its_best_valid_design(judge):
    designer = Scripted([WRONG, PIPELINED, *SLOWER])
    result = trial(judge, designer)
    assert [a["outcome"] for a in result.attempts] == ["refused", *["valid"] * 4]
    assert [a["improved"] for a in result.attempts] == [False, True, False, False, False]
    assert result.metrics["margin"] == pytest.approx(1 - 1000 / result.attempts[1]["fmax_mhz"])
    assert (result.outcome, result.metrics["pass_rate"], result.cost_usd) == ("passed", 0.8, 1.25)
    assert [brief.best.source for brief in designer.briefs[1:3]] == [BASELINE, PIPELINED]
    assert {a["source"] for a in result.attempts} == set(map(text_id, result.texts))
    assert (
        result.metrics["area"]
        == result.attempts[1]["area_um2"] / measure_start(judge).timing.area_um2
    )


def test_a_design_is_new_by_its_netlist_and_not_by_its_text(judge):
    designer = Scripted(
        [f"{BASELINE}// Faster.", PIPELINED, RENAMED, SLOWER[0], f" {SLOWER[0]}", BASELINE]
    )
    attempts = trial(judge, designer, lessons=8).attempts
    outcomes = ["unchanged", "valid", "unchanged", "valid", *["repeated"] * 4]
    assert [attempt["outcome"] for attempt in attempts] == outcomes
    assert [attempt["outcome"] == "valid" for attempt in attempts] == [
        "fmax_mhz" in a for a in attempts
    ]
    idle, helped, *_ = designer.briefs[-1].lessons
    assert idle.effect == "nothing new"
    assert f"to {attempts[1]['area_um2']:,.0f} um2" in helped.message


def test_the_lesson_of_an_unproved_design_does_not_call_it_wrong(judge, monkeypatch):
    def tier1(judge, source, certificate):
        return Judged(source, Verdict(False, "proof", "No invariant was found for `low`."))

    designer, start = Scripted([PIPELINED]), measure_start(judge)
    monkeypatch.setattr(Judge, "tier1", tier1)
    result = run_attempts(designer, GENOME | {"lessons": 1}, judge, Start.at(start), 1000, seed=1)
    assert design_prompt.lesson(designer.briefs[1].lessons[0]).startswith("- not proved: ")
    assert result.metrics["pass_rate"] == 0


def test_with_no_valid_design_the_margin_is_the_starts_and_is_not_clamped(judge):
    result = trial(judge, Scripted([WRONG]), target_mhz=20_000)
    expected = 1 - 20_000 / measure_start(judge).timing.fmax_mhz
    assert result.metrics["margin"] == pytest.approx(expected)
    assert expected < -1
    assert (result.outcome, result.metrics["pass_rate"], len(result.attempts)) == ("failed", 0, 4)


def test_a_faster_design_whose_netlist_is_wrong_is_no_improvement(judge, monkeypatch):
    def refuse(design, verdict, *_):
        return replace(verdict, accepted=False, reason="wrong at cycle 90000")

    monkeypatch.setattr(judging, "check_netlist", refuse)
    result = trial(judge, Scripted([PIPELINED]))
    assert {(a["outcome"], a["improved"]) for a in result.attempts} == {("refused", False)}


def test_the_cache_does_not_flatter_a_later_trial(judge):
    first, second = (trial(judge, Scripted([PIPELINED])) for _ in range(2))
    assert second.metrics["cpu_s"] == pytest.approx(first.metrics["cpu_s"], rel=0.5)
    assert second.spent_cpu_s < second.metrics["cpu_s"]


def test_the_agent_sees_only_as_many_lessons_as_its_genome_keeps(judge):
    designer = Scripted([WRONG, PIPELINED, *SLOWER])
    trial(judge, designer, lessons=2)
    effects = [[lesson.effect for lesson in brief.lessons] for brief in designer.briefs[:4]]
    assert effects == [[], ["refused"], ["refused", "helped"], ["helped", "no faster"]]
    forgetful = Scripted([WRONG])
    trial(judge, forgetful)
    assert not any(brief.lessons for brief in forgetful.briefs)


def test_a_design_that_is_slower_at_tier_1_is_not_placed(judge):
    result = trial(judge, Scripted([PIPELINED, *SLOWER]), max_tier1_regression_ns=0.0)
    assert [a["outcome"] for a in result.attempts] == ["valid", *["skipped"] * 3, "repeated"]


@pytest.mark.parametrize(
    ("item", "outcome"),
    [(Submission("provider_error"), "provider_error"), (ToolError("sta died"), "tool_error")],
)
def test_an_outage_ends_the_trial_unscored_but_keeps_its_cost(judge, item, outcome):
    result = trial(judge, Scripted([PIPELINED, item]))
    assert (result.outcome, result.metrics, result.cost_usd) == (outcome, {}, 0.25)


def test_a_harness_that_never_answers_is_scored_and_named(judge):
    result = trial(judge, Scripted([Submission("malformed")]))
    assert (result.outcome, result.metrics["pass_rate"]) == ("malformed", 0)


def test_the_router_is_told_how_much_latency_is_left(judge):
    designs = (measure_start(judge), judge.check(PIPELINED))
    assert [task_features(judge.design, d)["latency_left"] for d in designs] == [2, 1]


def test_the_front_keeps_only_what_nothing_beats_in_every_way():
    fast, small, prompt = Point(2000, 90, 2, 9), Point(1000, 10, 2, 9), Point(900, 50, 0, 9)
    brief, beaten = Point(800, 95, 2, 8), Point(1500, 95, 2, 9)
    assert front_of([small, beaten, brief, prompt, fast, fast]) == [fast, small, prompt, brief]


@pytest.mark.parametrize("line", ["name: ../up", "starts: {baseline: tiny.v}"])
def test_a_name_that_would_confuse_tasks_or_folders_is_refused(tmp_path, line):
    contract = write_tiny(tmp_path / "tiny") / "design.yaml"
    contract.write_text(contract.read_text().replace("name: tiny", line))
    with pytest.raises(UsageError, match="name"):
        load_design(contract.parent)
