from dataclasses import dataclass, field, replace

import pytest

from evoharness.agents.designers.designer import Submission
from evoharness.eda_flow import judge as judging
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError
from evoharness.runs.suite import text_id
from evoharness.suites.timing.front import Point, front_of
from evoharness.suites.timing.suite import measure_start, task_features
from evoharness.suites.timing.trial import run_attempts
from tests.tiny import BASELINE, PIPELINED, WRONG, write_tiny

GENOME = {"fix_families": {"retiming": 1.0}, "lessons": 0, "max_tier1_regression_ns": None}


@dataclass
class Scripted:
    """Submits its items in turn, and the last one from then on."""

    items: list
    briefs: list = field(default_factory=list)

    def submit(self, genome, brief):
        item = self.items[min(len(self.briefs), len(self.items) - 1)]
        self.briefs.append(brief)
        if isinstance(item, Exception):
            raise item
        return Submission("submitted", item, cost_usd=0.25) if isinstance(item, str) else item


@pytest.fixture
def judge(tmp_path, cache):
    return Judge(load_design(write_tiny(tmp_path / "tiny")), BuiltinFlow(cache, NANGATE45), cache)


def trial(judge, designer, target_mhz=1000, **genes):
    return run_attempts(designer, GENOME | genes, judge, measure_start(judge), target_mhz, seed=1)


def test_a_trial_scores_its_best_valid_design(judge):
    designer = Scripted([WRONG, PIPELINED, BASELINE])
    result = trial(judge, designer)
    assert [a["outcome"] for a in result.attempts] == ["refused", *["valid"] * 4]
    assert [a["improved"] for a in result.attempts] == [False, True, False, False, False]
    assert result.metrics["margin"] == pytest.approx(1 - 1000 / result.attempts[1]["fmax_mhz"])
    assert (result.outcome, result.metrics["pass_rate"], result.cost_usd) == ("passed", 0.8, 1.25)
    assert [brief.best.source for brief in designer.briefs[1:3]] == [BASELINE, PIPELINED]
    assert {a["source"] for a in result.attempts} == set(map(text_id, result.texts))


def test_with_no_valid_design_the_margin_is_the_starts_and_is_not_clamped(judge):
    result = trial(judge, Scripted([WRONG]), target_mhz=20_000)
    expected = 1 - 20_000 / measure_start(judge).timing.fmax_mhz
    assert result.metrics["margin"] == pytest.approx(expected)
    assert expected < -1
    assert (result.outcome, result.metrics["pass_rate"], len(result.attempts)) == ("failed", 0, 4)


def test_a_faster_design_that_fails_the_deep_check_is_no_improvement(judge, monkeypatch):
    def refuse(design, verdict, netlist, technology, cache):
        return replace(verdict, accepted=False, reason="wrong at cycle 90000")

    monkeypatch.setattr(judging, "check_deep", refuse)
    result = trial(judge, Scripted([PIPELINED]))
    assert {(a["outcome"], a["improved"]) for a in result.attempts} == {("refused", False)}


def test_the_cache_does_not_flatter_a_later_trial(judge):
    first, second = (trial(judge, Scripted([PIPELINED])) for _ in range(2))
    assert second.metrics["cpu_s"] == pytest.approx(first.metrics["cpu_s"], rel=0.5)
    assert second.spent_cpu_s < second.metrics["cpu_s"]


def test_the_agent_sees_only_as_many_lessons_as_its_genome_keeps(judge):
    designer = Scripted([WRONG, PIPELINED, BASELINE])
    trial(judge, designer, lessons=2)
    effects = [[lesson.effect for lesson in brief.lessons] for brief in designer.briefs[:4]]
    assert effects == [[], ["refused"], ["refused", "helped"], ["helped", "hurt"]]
    forgetful = Scripted([WRONG])
    trial(judge, forgetful)
    assert not any(brief.lessons for brief in forgetful.briefs)


def test_a_design_that_is_slower_at_tier_1_is_not_placed(judge):
    result = trial(judge, Scripted([PIPELINED, BASELINE]), max_tier1_regression_ns=0.0)
    assert [a["outcome"] for a in result.attempts] == ["valid", *["skipped"] * 4]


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
    fast, small, prompt = Point(2000, 90, 2), Point(1000, 10, 2), Point(900, 50, 0)
    assert front_of([small, Point(1500, 95, 2), prompt, fast, fast]) == [fast, small, prompt]


@pytest.mark.parametrize("line", ["name: ../up", "starts: {baseline: tiny.v}"])
def test_a_name_that_would_confuse_tasks_or_folders_is_refused(tmp_path, line):
    contract = write_tiny(tmp_path / "tiny") / "design.yaml"
    contract.write_text(contract.read_text().replace("name: tiny", line))
    with pytest.raises(UsageError, match="name"):
        load_design(contract.parent)
