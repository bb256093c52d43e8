"""Trials that go on from the best design so far, on a suite whose designs are only a clock."""

from dataclasses import dataclass, replace
from random import Random

import pytest

from evoharness import Result, Task, open_run
from evoharness.runs.history import read_history
from evoharness.runs.suite import StopRun, text_id
from evoharness.search.improving import PATIENCE, Improving
from tests.search.runs import Threads, Toy, rows, run, story


@dataclass(frozen=True)
class From(Task):
    mhz: float = 100.0
    tries: int = 0


def task_after(task, made, tries, read_text):
    return From(task.id, mhz=float(read_text(made["attempts"][0]["source"])), tries=len(tries))


IMPROVING = Improving(5, task_after, {"d": 100})


class Climb(Toy):
    """An attempt gains up to 10 MHz until `top`. One from an earlier design has a huge margin."""

    def __init__(self, top=1e9, stop_at=None, **settings):
        super().__init__(**settings)
        self.top, self.stop_at = top, stop_at

    def run(self, genome, task, seed):
        if self.calls == self.stop_at:
            raise StopRun("stopped")
        result, start = super().run(genome, task, seed), getattr(task, "mhz", 100.0)
        mhz = min(self.top, start + 10 * Random(seed).random())
        attempt = {"design": "d", "family": "f", "outcome": "valid", "improved": mhz > start}
        attempt |= {"fmax_mhz": mhz, "area_um2": 1, "source": text_id(str(mhz)), "goal": str(start)}
        if isinstance(task, From):
            result = replace(result, outcome="passed", metrics=result.metrics | {"margin": 99})
            attempt["reason"] = str(task.tries)
        return replace(result, attempts=[attempt], texts=[str(mhz)])


def improving_trials(folder):
    return [row for row in rows(folder, "trial") if row["purpose"] == "improve"]


def test_the_best_design_goes_on_rising_within_the_limit_and_a_harness_is_still_promoted(tmp_path):
    summary = run(Climb(held_out=1), tmp_path, 150, improving=IMPROVING)
    trials, own = rows(tmp_path, "trial"), improving_trials(tmp_path)
    assert len(trials) <= 150
    assert 10 <= len(own) <= 30
    assert summary.promotions == 1
    assert any(row["purpose"] == "held_out" for row in trials)
    starts = [float(row["attempts"][0]["goal"]) for row in own]
    reached = [row["attempts"][0]["fmax_mhz"] for row in own]
    assert all(start >= before for start, before in zip(starts[1:], reached, strict=False))
    assert reached[-1] > 150


def test_no_score_counts_them(tmp_path):
    summary = run(Climb(gain=0), tmp_path, 60, improving=IMPROVING)
    assert improving_trials(tmp_path)
    assert summary.as_json()["unscored_trials"] == 0
    assert max(e["estimates"]["margin"]["high"] for e in summary.history.elites) < 1
    opened = open_run(tmp_path)
    assert opened.sql("FROM scores WHERE objective = 'margin'")["mean"].max() < 1
    own = opened.sql("SELECT scored, solved FROM trials WHERE purpose = 'improve'")
    assert set(own.rows()) == {(False, False)}
    solved = {row["task_id"] for row in rows(tmp_path, "trial") if 0 < row["metrics"]["margin"] < 1}
    assert opened.sql("FROM union_coverage")["archive_union"].max() == len(solved)
    assert opened.sql("FROM failures WHERE kind = 'passed'").is_empty()


def test_a_design_that_gains_no_more_is_left_alone_and_each_try_knows_the_earlier_ones(tmp_path):
    run(Climb(top=101), tmp_path, 150, improving=IMPROVING)
    tries = [int(row["attempts"][0]["reason"]) for row in improving_trials(tmp_path)]
    assert tries == list(range(PATIENCE))
    assert len(rows(tmp_path, "trial")) > 140


@pytest.mark.parametrize("to_beat_mhz", [{}, {"d": 111}], ids=["held out", "a faster start"])
def test_a_design_that_is_not_searched_or_is_slower_than_a_start_is_not_improved(
    tmp_path, to_beat_mhz
):
    run(Climb(), tmp_path, 40, improving=replace(IMPROVING, to_beat_mhz=to_beat_mhz))
    assert not improving_trials(tmp_path)


def test_an_outage_uses_up_no_try(tmp_path):
    class Outage(Climb):
        def run(self, genome, task, seed):
            is_down = isinstance(task, From) and self.calls < 50
            return Result("provider_error") if is_down else super().run(genome, task, seed)

    run(Outage(top=101), tmp_path, 200, improving=IMPROVING)
    outcomes = [row["outcome"] for row in improving_trials(tmp_path)]
    assert outcomes.count("provider_error") > PATIENCE == outcomes.count("passed")


def test_the_test_of_a_best_guess_gets_all_the_trials_that_it_was_said_to_need(tmp_path):
    improving = replace(IMPROVING, every=2)
    first = run(Climb(), tmp_path, 14, improving=improving)
    more = first.best_guess["to_confirm"]["trials"]
    run(Climb(), tmp_path, 14 + more, improving=improving)
    assert [row["purpose"] for row in rows(tmp_path, "trial")][14:][:10] == ["confirm"] * 10


def test_a_resumed_run_with_trials_that_end_in_any_order_equals_an_unbroken_one(tmp_path):
    settings = {"improving": IMPROVING, "workers": 2}
    run(Climb(), tmp_path / "whole", 60, **settings)
    with pytest.raises(StopRun):
        run(Climb(stop_at=33), tmp_path / "broken", 60, **settings)
    threads = Threads(Climb(), lambda seed: seed % 7 / 1000)
    run(Climb(), tmp_path / "broken", 60, executor=threads, **settings)
    assert story(tmp_path / "broken") == story(tmp_path / "whole")
    assert read_history(tmp_path / "broken").bases
