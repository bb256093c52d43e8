"""Trials that say which options of a `weights` gene they drew."""

from random import Random
from statistics import fmean

from evoharness import Result, Task
from evoharness.runs.history import read_history
from evoharness.runs.trial import run_trial
from tests.search.runs import SPACE, run


class Lottery:
    """Each trial draws one family, and only retiming pays."""

    def __init__(self, tells=True, extra=None):
        self.tells, self.extra = tells, extra or {}
        self.tasks = [Task(f"t{n}") for n in range(3)]

    def run(self, genome, task, seed):
        rng, weights = Random(seed), genome["fix_families"]
        [family] = rng.choices(list(weights), list(weights.values()))
        metrics = {"margin": 0.5 * (family == "retiming") - 1, "pass_rate": 1.0, "cpu_s": 1.0}
        drawn = {"fix_families": {family: 3}} if self.tells else {}
        return Result("failed", metrics, drawn=drawn | self.extra)


def test_the_search_finds_the_option_that_pays_sooner_for_being_told(tmp_path):
    def share(tells):
        runs = (run(Lottery(tells), tmp_path / f"{tells}{n}", 30, seed=n) for n in range(8))
        guesses = (summary.route(Task("new"), confirmed=False) for summary in runs)
        return fmean(guess["fix_families"].get("retiming", 0) for guess in guesses)

    assert share(True) > share(False) + 0.05


def test_the_journal_keeps_the_shares_and_other_genes_are_ignored(tmp_path):
    run(Lottery(extra={"lessons": {"a": 1}, "unknown": {"b": 1}}), tmp_path, 16)
    trials = read_history(tmp_path).trials.values()
    assert {share for trial in trials for _, _, share in trial.drawn} == {1.0}
    assert all(len(trial.drawn) == 3 for trial in trials)


def test_only_declared_options_stand_in_for_the_chances():
    seed, magic = SPACE.seed_genome, ("fix_families", "magic", 0.75)
    acted = SPACE.as_drawn(seed, [("fix_families", "retiming", 0.25), magic])
    assert acted["fix_families"]["retiming"] == 1
    assert SPACE.as_drawn(seed, [magic]) == seed


def test_a_count_that_is_no_count_is_a_tool_error():
    suite = Lottery(extra={"fix_families": {"retiming": -1}})
    result = run_trial(suite, SPACE.seed_genome, suite.tasks[0], 0)
    assert result.outcome == "tool_error"
    assert "drawn retiming is -1" in result.detail
