"""Starts that are made by moves, and trials that pass over a family with no move."""

import pytest

from evoharness import UsageError
from evoharness.agents.designers.designer import Submission
from evoharness.agents.designers.rewriter import Rewriter
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.runs.suite import text_id
from evoharness.suites.timing.suite import TimingSuite
from tests.timing.scripted import GENOME, Scripted
from tests.tiny import BASELINE, PIPELINED, WRONG, write_tiny

STATES = {"staged": {"moves": ["half_stages"], "target_mhz": 50_000}}


@pytest.fixture
def suite_of(tmp_path, cache):
    def make(designer, states=STATES, **settings):
        design, flow = str(tmp_path / "tiny"), BuiltinFlow(cache, NANGATE45)
        settings = {"attempts": "auto", "target_mhz": 100, "states": {design: states}} | settings
        return TimingSuite(designer, flow, cache, 1, [design], **settings)

    write_tiny(tmp_path / "tiny")
    return make


def test_a_state_is_a_task_with_its_own_features_and_target_and_moves_stack_on_it(suite_of):
    suite = suite_of(Rewriter())
    baseline, staged = suite.tasks
    assert staged.features["latency_left"] < baseline.features["latency_left"]
    result = suite.run(GENOME | {"reports": [], "tools": []}, staged, 0)
    assert result.outcome == "failed"
    assert "half_stages" in result.attempts[0]["moves"]
    assert len(result.attempts) <= 2


def test_only_the_rewriter_gets_states_and_one_that_cannot_be_made_is_refused(suite_of):
    assert len(suite_of(Scripted([PIPELINED])).tasks) == 1
    with pytest.raises(UsageError, match="odd of tiny: there is no move"):
        suite_of(Rewriter(), {"odd": {"moves": ["conjure"]}})


def test_a_family_with_no_move_is_passed_over_and_a_trial_ends_when_all_are(suite_of):
    designer = Scripted([Submission("exhausted"), PIPELINED, Submission("exhausted")])
    suite = suite_of(designer, attempts=8)
    result = suite.run(GENOME, suite.tasks[0], 0)
    made, last = result.attempts
    assert (made["outcome"], made["passed_over"]) == ("valid", "retiming")
    assert (last["outcome"], result.detail) == ("exhausted", "no family has a move left")
    assert len({brief.family for brief in designer.briefs[2:]}) == len(designer.briefs) - 2 == 6


def test_each_step_of_a_walk_is_a_faster_start_with_a_target_above_its_own_clock(suite_of):
    suite = suite_of(Rewriter(), {}, walk=1, target_mhz=None, target_gain=1.5)
    assert [task.id for task in suite.tasks] == ["tiny/baseline", "tiny/step1"]
    before, after = (start.state.timing.fmax_mhz for start in suite.starts.values())
    assert after > before
    assert list(suite.targets_mhz.values()) == [1.5 * before, 1.5 * after]
    assert len(suite_of(Scripted([PIPELINED]), {}, walk=1).tasks) == 1


def test_only_a_searched_design_is_improved_and_only_past_its_fastest_start(suite_of):
    suite = suite_of(Rewriter(), improve_every=2, held_out=["bundled:popcount"])
    assert suite.improving.to_beat_mhz == {
        "tiny": suite.starts["tiny", "staged"].state.timing.fmax_mhz
    }


def test_an_improving_trial_starts_from_the_design_that_an_earlier_one_made(suite_of):
    designer = Scripted([PIPELINED, BASELINE, WRONG])
    suite = suite_of(designer, attempts=1, improve_every=2)
    [task] = suite.tasks
    first = suite.run(GENOME, task, 0)
    made, tries = {"attempts": first.attempts}, []
    for seed in (1, 2):
        onward = suite.improving.task_after(
            task, made, tries, {text_id(text): text for text in first.texts}.get
        )
        tries.append({"attempts": suite.run(GENOME, onward, seed).attempts})
    assert [row["attempts"][0]["outcome"] for row in tries] == ["repeated", "refused"]
    assert designer.briefs[-1].best.timing.fmax_mhz == first.attempts[0]["fmax_mhz"]
    assert [lesson.effect for lesson in designer.briefs[-1].lessons] == ["nothing new"]


@pytest.mark.parametrize(
    "wrong", [{"walk": -1}, {"walk": 1.5}, {"target_gain": 0.05}, {"improve_every": 1}]
)
def test_a_setting_out_of_range_is_refused(suite_of, wrong):
    with pytest.raises(UsageError, match=f"suite.{min(wrong)} must be"):
        suite_of(Rewriter(), {}, **wrong)


def test_a_trial_is_not_charged_for_what_made_its_start(suite_of):
    suite = suite_of(Rewriter(), attempts=1)
    genome = GENOME | {"reports": [], "tools": []}
    result = suite.run(genome, suite.tasks[1], 0)
    assert 0 < result.metrics["cpu_s"] < result.attempts[0]["cpu_s"]
