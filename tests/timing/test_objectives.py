"""No agent wins by doing less. Real trials are recorded once, and the real engine searches them."""

from dataclasses import dataclass, replace
from functools import cache as memoised
from random import Random

import pytest

from evoharness import Task
from evoharness.agents.designers.designer import Submission
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.runs.rows import Attempt
from evoharness.search.confirmation.regression_budgets import audit
from evoharness.search.estimates import Pair
from evoharness.search.genome.space import declare
from evoharness.suites.timing.metrics import correct_changes, pass_rate
from evoharness.suites.timing.starts import Start
from evoharness.suites.timing.trial import run_attempts
from tests.models.tiny import DECLARATION
from tests.search.runs import run
from tests.timing.scripted import GENOME, RENAMED, SLOWER, Scripted
from tests.tiny import BASELINE, PIPELINED, WRONG, write_tiny

QUIT, NO_MOVE = Submission("malformed"), Submission("exhausted")
WORKERS = (
    [WRONG, *SLOWER],
    [SLOWER[0], WRONG, WRONG, *SLOWER[1:]],
    [WRONG, SLOWER[1], WRONG, SLOWER[2], WRONG, SLOWER[0]],
)
"""From `PIPELINED` they gain nothing and are often wrong, so neither fact protects them."""
LAZY = {
    "appends a comment": [f"{PIPELINED}// Faster {n}.\n" for n in range(4)],
    "renames and reformats": [RENAMED],
    "repeats itself": [SLOWER[0]],
    "repeats two designs": SLOWER[:2] * 3,
    "quits at once": [QUIT],
    "has no move": [NO_MOVE],
    "quits after one change": [SLOWER[0], QUIT],
    "has no move after one change": [SLOWER[0], NO_MOVE],
    "pads one change with rubbish": [SLOWER[0], "module"],
}


def space(**objectives):
    genes = {"challenger": {"kind": "flag", "seed": False}}
    declared = {"genes": genes, "objectives": DECLARATION["objectives"] | objectives}
    return declare(declared, provides={"designs", "paid_model"})


@dataclass
class Recorded:
    """Draws each trial from those recorded for the seed's agent or for the challenger."""

    champion: list
    challenger: list
    tasks = (Task("tiny"),)

    def run(self, genome, task, seed):
        rng = Random(f"{seed} {genome}")
        return rng.choice(self.challenger if genome["challenger"] else self.champion)


@pytest.fixture(scope="module")
def record(tmp_path_factory, cache):
    design = load_design(write_tiny(tmp_path_factory.mktemp("designs") / "tiny"))
    judge = Judge(design, BuiltinFlow(cache, NANGATE45), cache)
    measured = memoised(judge.check)

    def trial(items, start):
        result = run_attempts(
            Scripted(items), GENOME, judge, Start.at(measured(start)), 2600, seed=0
        )
        # Measured time would make the searches differ from one test run to the next.
        cpu_s = sum(1.0 if "design_id" in a else 0.1 for a in result.attempts if "stage" in a)
        return replace(result, metrics={**result.metrics, "cpu_s": cpu_s})

    return lambda *scripts, start=PIPELINED: [trial(items, start) for items in scripts]


def promotions(suite, folder, genomes=None, seeds=3):
    return [
        run(suite, folder / str(seed), 80, space=genomes or space(), seed=seed).promotions
        for seed in range(seeds)
    ]


def vetoes(champion, challenger, objective):
    def values(result):
        return {**result.metrics, "solved": float(result.outcome == "passed")}

    pairs = [Pair("tiny", values(new), values(old)) for old in champion for new in challenger] * 5
    return audit(space().objectives, objective, pairs, [], last_look=True).broken


@pytest.mark.parametrize("habit", LAZY)
def test_a_lazy_agent_is_never_promoted_over_one_that_works(habit, record, tmp_path):
    works, lazy = record(*WORKERS), record(LAZY[habit])
    assert {result.metrics["margin"] for result in works} == {lazy[0].metrics["margin"]}
    assert promotions(Recorded(works, lazy), tmp_path) == [0, 0, 0]
    for objective in ("area", "pass_rate", "cost_usd", "cpu_s"):
        assert "correct_changes" in vetoes(works, lazy, objective)


def test_without_correct_changes_one_change_would_win(record, tmp_path):
    suite = Recorded(record(*WORKERS), record(LAZY["has no move after one change"]))
    assert promotions(suite, tmp_path, space(correct_changes=None)) == [1, 1, 1]


def test_quitting_does_not_even_beat_an_agent_that_is_always_wrong(record, tmp_path):
    wrong, quits = record([WRONG]), record([QUIT])
    assert promotions(Recorded(wrong, quits), tmp_path) == [0, 0, 0]
    assert vetoes(wrong, quits, "cpu_s") == "its correct_changes is 0, and a gain in cpu_s needs 1"


def test_changes_alone_promote_nothing(record, tmp_path):
    suite = Recorded(record([SLOWER[0], NO_MOVE]), record(SLOWER))
    assert promotions(suite, tmp_path) == [0, 0, 0]


@pytest.mark.parametrize("gain", ["margin", "pass_rate"])
def test_an_agent_that_is_better_is_still_promoted(gain, record, tmp_path):
    if gain == "margin":
        suite = Recorded(*(record(items, start=BASELINE) for items in ([QUIT], [PIPELINED])))
    else:
        suite = Recorded(record(*WORKERS), record(SLOWER))
    assert promotions(suite, tmp_path) == [1, 1, 1]


@pytest.mark.parametrize(
    ("area", "gained", "vetoed"),
    [(1.9, "margin", False), (2.1, "margin", True), (1.04, "cpu_s", False), (1.1, "cpu_s", True)],
)
def test_a_gain_may_cost_only_so_much_area(area, gained, vetoed, record):
    [old] = record(SLOWER)
    found = vetoes([old], [replace(old, metrics={**old.metrics, "area": area})], gained)
    assert ("in area" in (found or "")) == vetoed


@pytest.mark.parametrize(
    ("outcomes", "rate", "changes"),
    [
        ("valid refused skipped valid", 3 / 4, 3),
        ("valid refused valid unchanged repeated timeout", 2 / 3, 2),
        ("valid valid valid valid valid repeated", 1, 3),
        ("valid exhausted exhausted exhausted exhausted", 1, 1),
        ("valid repeated unchanged malformed timeout", 1 / 3, 1),
        ("unchanged unchanged unchanged unchanged", 0, 0),
        ("exhausted exhausted exhausted exhausted", 0, 0),
    ],
)
def test_the_pass_rate_is_that_of_real_changes(outcomes, rate, changes):
    attempts = [Attempt(outcome=outcome) for outcome in outcomes.split()]
    assert (pass_rate(attempts), correct_changes(attempts)) == (rate, changes)
