from collections import Counter
from random import Random

import numpy as np
import pytest

from benchmarks.search.scenarios import Idle, Reliable, Ruinous, checks
from evoharness.search.confirmation import sign_flip
from evoharness.search.confirmation.regression_budgets import audit
from evoharness.search.confirmation.sign_flip import SignFlips
from evoharness.search.estimates import Pair
from evoharness.search.genome.space import Objective, declare
from evoharness.search.settings import SearchSettings
from evoharness.search.step import derive_seed
from tests.search.runs import SPACE, Toy, rows, run

LOOKS = [(n, 0.1 * n / 40) for n in (10, 20, 30, 40)]


@pytest.mark.parametrize("noise", ["coin", "heavy"])
def test_repeated_looks_spend_the_stated_error_and_no_more(noise, monkeypatch):
    monkeypatch.setattr(sign_flip, "_FEWEST_SEQUENCES", 400)
    rng = np.random.default_rng(0)
    trials = rng.integers(0, 2, (2, 1500, 40)) if noise == "coin" else rng.pareto(1, (2, 1500, 40))
    proved = [SignFlips(d, LOOKS, 0.1, n).proves() for n, d in enumerate(trials[0] - trials[1])]
    assert 0.05 < np.mean(proved) < 0.12


def test_only_a_gain_is_proved():
    assert SignFlips(np.full(10, 1e-6), LOOKS[:1], 0.1, 0).proves()
    assert not SignFlips(np.zeros(40), LOOKS, 0.1, 0).proves()
    assert not SignFlips(-np.ones(40), LOOKS, 0.1, 0).proves()


def test_a_proof_at_one_look_does_not_outlive_a_loss_that_is_known_at_the_next():
    differences = np.array([*[0.05] * 18, -3, 0.05])
    assert SignFlips(differences[:10], LOOKS[:1], 0.1, 0).proves()
    later = SignFlips(differences, LOOKS[:2], 0.1, 0)
    assert not later.proves()
    assert later.lower_bound() < differences.mean()


def test_a_plain_gain_is_proved_at_a_tiny_alpha():
    assert SignFlips(np.ones(24), [(24, 5e-5)], 5e-5, 0).proves()


@pytest.mark.parametrize("noise", ["coin", "normal"])
def test_the_bound_is_above_zero_just_where_a_gain_is_proved_and_seldom_above_the_truth(
    noise, monkeypatch
):
    monkeypatch.setattr(sign_flip, "_FEWEST_SEQUENCES", 400)
    rng = np.random.default_rng(1)
    coins = 1.0 * (rng.random((200, 40)) < 0.6) - (rng.random((200, 40)) < 0.4)
    runs = coins if noise == "coin" else rng.normal(0.2, 1, (200, 40))
    tests = [SignFlips(differences, LOOKS, 0.1, n) for n, differences in enumerate(runs)]
    bounds, proved = np.array([t.lower_bound() for t in tests]), [t.proves() for t in tests]
    assert (bounds > 0).tolist() == proved
    assert 0.2 < np.mean(proved) < 0.8
    assert np.mean(bounds > 0.2) < 0.15


def coin_pairs(rng, challenger, repeats=5):
    def trial(chance):
        passed = float(rng.random() < chance)
        return {"margin": passed / 5, "solved": passed, "pass_rate": 1.0, "cpu_s": 1.0}

    return [Pair(f"t{n}", trial(challenger), trial(0.5)) for n in range(12) for _ in range(repeats)]


@pytest.mark.parametrize(("chance", "low", "high"), [(0.5, 0.0, 0.2), (0.2, 0.95, 1.0)])
def test_the_fewest_pairs_mostly_clear_an_unchanged_copy_and_never_a_real_loss(chance, low, high):
    rng = Random(0)
    audits = [
        audit(SPACE.objectives, "cpu_s", coin_pairs(rng, chance), [], last_look=True)
        for _ in range(300)
    ]
    assert low <= np.mean([bool(found.broken or found.doubt) for found in audits]) <= high


@pytest.mark.parametrize(("loss", "low", "high"), [(0.0, 0.9, 1.0), (0.6, 0.0, 0.04)])
def test_a_loss_must_be_ruled_out_and_the_largest_that_is_not_is_given(loss, low, high):
    rng, objectives = Random(0), {"margin": Objective(), "cpu_s": Objective()}

    def pair(number):
        new, old = ({"margin": rng.gauss(-lost, 1), "cpu_s": 1.0} for lost in (loss, 0))
        return Pair(f"t{number % 12}", new, old)

    audits = [
        audit(objectives, "cpu_s", [*map(pair, range(84))], [], last_look=True) for _ in range(300)
    ]
    cleared = [found for found in audits if not (found.broken or found.doubt)]
    assert low <= len(cleared) / len(audits) <= high
    assert all(found.worst["margin"] < 0.7 for found in cleared)


@pytest.mark.parametrize(("allowed", "broken"), [(0, True), (1, False)])
def test_a_ruined_task_breaks_the_budget_unless_one_is_allowed(allowed, broken):
    objective = SPACE.objectives["solved"].model_copy(update={"tasks_over_budget": allowed})
    pairs = [Pair(f"t{n}", {"solved": n > 0}, {"solved": n == 0}) for n in range(12)] * 10
    found = audit({"solved": objective}, "solved", pairs, [], last_look=True)
    assert found.broken == ("it loses more than 0.4 in solved on t0" if broken else None)


@pytest.mark.parametrize(("rechecks", "lost", "suspect"), [(5, 0, 1), (10, 4, 0), (10, 7, 1)])
def test_a_suspect_task_is_cleared_only_by_enough_rechecks_of_its_own(rechecks, lost, suspect):
    first = [Pair(f"t{n}", {"solved": n > 0}, {"solved": True}) for n in range(12)] * 5
    again = [Pair("t0", {"solved": n >= lost}, {"solved": n < 8}) for n in range(rechecks)]
    found = audit({"solved": SPACE.objectives["solved"]}, "solved", first, again, last_look=True)
    assert bool(found.suspects or found.broken) == suspect


def test_with_nothing_in_sight_few_trials_go_to_tests(tmp_path):
    runs = [run(Toy(gain=0), tmp_path / str(seed), 100, seed=seed) for seed in range(8)]
    assert sum(bool(summary.history.decisions) for summary in runs) <= 2


def test_a_promotion_rests_on_five_fresh_pairs_a_task_and_explains_itself(tmp_path):
    summary = run(Toy(), tmp_path)
    assert summary.promotions == 1
    assert checks(summary.champion)
    (decision,) = [row for row in rows(tmp_path, "decision") if row["verdict"] == "promoted"]
    assert decision["evidence"]["gains"]["margin"]["low"] > 0.1
    assert summary.reason == decision["reason"]
    assert "promoted" in summary.reason
    trials = rows(tmp_path, "trial")
    fresh = [t for t in trials if t["purpose"] == "confirm" and t["id"] < decision["trial"]]
    new, old = (
        {(t["task_id"], t["seed"]) for t in fresh if t["genome_id"] == decision[side]}
        for side in ("challenger", "champion")
    )
    assert min(Counter(task_id for task_id, _ in new & old).values()) >= 5
    assert not {seed for _, seed in new} & {t["seed"] for t in trials if t["purpose"] == "search"}


def test_luck_promotes_without_confirmation_and_not_with_it(tmp_path):
    trusting = SearchSettings(confirmation=False)
    assert run(Toy(gain=0), tmp_path / "off", 60, settings=trusting).promotions == 1
    summaries = [run(Toy(gain=0), tmp_path / str(seed), 60, seed=seed) for seed in range(12)]
    assert sum(summary.promotions for summary in summaries) <= 2


def test_tests_that_fail_share_one_stock_of_error(tmp_path):
    class Fickle(Toy):
        """Its gain shows in the search and is gone in any paired trial."""

        def run(self, genome, task, seed):
            paired = seed not in searching
            return super().run({**genome, "tools": []} if paired else genome, task, seed)

    searching = {derive_seed(0, trial) for trial in range(400)}
    for trials in 100, 200, 300:
        run(Fickle(), tmp_path, trials)
    staked = [decision["evidence"]["alpha"] for decision in rows(tmp_path, "decision")]
    assert len(staked) >= 2
    assert sum(staked) < 0.05


def test_a_gain_in_pass_rate_alone_promotes_though_it_costs_cpu(tmp_path):
    runs = [run(Reliable(), tmp_path / str(seed), 240, seed=seed) for seed in range(5)]
    assert sum(checks(summary.route(Reliable().tasks[0])) for summary in runs) >= 3


@pytest.mark.parametrize("suite", [Ruinous(), Idle()])
def test_no_gain_buys_a_ruined_task_or_a_loss_of_margin(suite, tmp_path):
    assert not checks(run(suite, tmp_path, 300).route(suite.tasks[0]))


def test_a_suite_may_signal_through_the_outcome_alone(tmp_path):
    class Terse(Toy):
        def run(self, genome, task, seed):
            result = super().run(genome, task, seed)
            return type(result)(result.outcome, dict.fromkeys(result.metrics, 1.0))

    assert checks(run(Terse(), tmp_path).champion)
    assert rows(tmp_path, "decision")[0]["objective"] == "solved"


def test_a_users_own_genes_and_a_minimised_objective(tmp_path):
    class Latency(Toy):
        def run(self, genome, task, seed):
            result = super().run({"tools": []}, task, seed)
            return type(result)(
                "passed", {"ms": abs(genome["batch"] - 12) + result.metrics["margin"]}
            )

    genes = {"batch": {"kind": "integer", "low": 1, "high": 32, "seed": 30}}
    space = declare({"genes": genes, "objectives": {"ms": {"maximize": False}}})
    assert abs(run(Latency(), tmp_path, space=space).champion["batch"] - 12) <= 1


def test_a_harness_that_crashes_does_not_win_on_the_trials_that_it_finishes(tmp_path):
    class Crashing(Toy):
        def run(self, genome, task, seed):
            if checks(genome) and Random(seed).random() < 0.25:
                raise MemoryError
            return super().run(genome, task, seed)

    summary = run(Crashing(), tmp_path, 150)
    assert summary.promotions == 0
    assert "ended in an error where its rival's did not" in summary.history.decisions[0]["reason"]


@pytest.mark.parametrize(("noise_budget", "held_back"), [(0, True), (0.75, False)])
def test_passes_that_all_tie_do_not_rule_out_a_loss(noise_budget, held_back):
    solved = Objective(budget=0.02, noise_budget=noise_budget)
    pairs = [Pair("t", {"solved": 1, "q": 2}, {"solved": 1, "q": 1})] * 10
    found = audit({"solved": solved, "q": Objective()}, "q", pairs, [], last_look=True)
    assert found.worst["solved"] > 0.15
    assert bool(found.doubt) == held_back


def test_a_challenger_s_own_damage_does_not_widen_its_budget():
    objectives = {"accuracy": Objective(budget=0.01), "q": Objective()}
    pairs = [
        Pair(f"t{n}", {"accuracy": 0.9 - 0.9 * (n % 25 == 0), "q": 2}, {"accuracy": 0.9, "q": 1})
        for n in range(200)
    ]
    assert "0.01 is allowed" in audit(objectives, "q", pairs, [], last_look=True).broken
