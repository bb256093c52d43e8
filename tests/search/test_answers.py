"""What a run ends with: the policy in force, a best guess, and what both take from a prior."""

import shutil

import pytest

from benchmarks.search.scenarios import Dear, Guessing, checks
from evoharness import evolve, resume
from evoharness.errors import UsageError
from evoharness.runs.limits import Limits
from evoharness.search.genome.space import declare
from evoharness.search.settings import SearchSettings
from tests.search.runs import Toy, rows, run, story
from tests.search.test_router import TwoKinds


class Inverted(Toy):
    """The tool, which the search expects to help, is a loss; few lessons and retiming gain."""

    def margin(self, genome, task):
        return 0.2 * genome["fix_families"].get("retiming", 0) - 0.2 * checks(genome)


def test_a_challenger_meets_the_router_in_force_and_every_promotion_counts(tmp_path):
    class Later(TwoKinds):
        bonus = 0.0

        def margin(self, genome, task):
            return super().margin(genome, task) + self.bonus * (genome["lessons"] == 8)

    suite = Later()
    first = run(suite, tmp_path, 200).history
    assert first.router
    suite.bonus = 0.3
    summary = run(suite, tmp_path, 700)
    decision = summary.history.decisions[len(first.decisions)]
    assert decision["evidence"]["against"] == first.decisions[-1]["challenger"]
    assert "with the router in force" in decision["reason"]
    fresh = summary.history.orders[len(first.orders) : decision["trial"]]
    met = {(order.task_id, order.genome_id) for order in fresh if order.purpose == "confirm"}
    assert met >= {(task, first.routed_id(task)) for task in first.task_ids("search")}
    promoted = [d for d in summary.history.decisions if d["verdict"] == "promoted"]
    assert summary.promotions == len(promoted) >= 2
    assert summary.answer["policy"] == promoted[-1]["challenger"]


def test_a_short_run_ends_with_a_best_guess_and_the_command_that_confirms_it(tmp_path):
    said, suite = [], Toy(size=2, gain=0.3)
    short = evolve(
        suite, run_dir=tmp_path, workers=1, limits={"trials": 10}, log=said.append, genome=GENOME
    )
    guess, task = short.summary["best_guess"], suite.tasks[0]
    assert short.promotions == 0
    assert (checks(short.route(task)), checks(short.route(task, confirmed=False))) == (False, True)
    total = 10 + guess["to_confirm"]["trials"]
    assert "Best guess, NOT confirmed" in "\n".join(said)
    assert f"limits.trials={total}" in "\n".join(said)
    assert "Best guess, not confirmed" in (tmp_path / "report.html").read_text()

    longer = resume(tmp_path, suite, limits={"trials": total})
    assert longer.summary["answer"]["policy"] == guess["policy"]
    assert longer.trials["purpose"][10] == "confirm"
    assert checks(longer.route(task))


GENOME = {
    "genes": {"tools": {"kind": "subset", "options": ["tier1_check"], "seed": []}},
    "objectives": {"margin": {}},
}


def test_the_trials_overrule_the_hunch_that_a_tool_helps(tmp_path):
    genome = run(Inverted(), tmp_path, 60).route(Toy().tasks[0], confirmed=False)
    assert not checks(genome)
    assert genome["fix_families"].get("retiming", 0) > 0.6


def test_with_dear_trials_the_proposer_comes_first_and_often_and_money_confirms(tmp_path):
    options = {"limits": Limits(usd=10), "proposer": Guessing(), "workers": 2}
    summaries = [run(Dear(), tmp_path / str(seed), seed=seed, **options) for seed in range(6)]
    assert sum(summary.promotions > 0 for summary in summaries) >= 4
    emitters = [row["emitter"] for row in rows(tmp_path / "0", "genome")]
    assert emitters[:2] == ["seed", "proposer"]
    assert len(rows(tmp_path / "0", "proposal")) >= 3


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    run(TwoKinds(), folder, 200)
    return folder


def test_a_prior_guides_from_the_start_and_is_needed_only_then(earlier, tmp_path):
    old, suite = shutil.copytree(earlier, tmp_path / "old"), TwoKinds()
    settings = SearchSettings(prior=str(old))
    summary = run(suite, tmp_path / "new", 24, settings=settings)
    assert all(suite.margin(summary.route(t, confirmed=False), t) > 0 for t in suite.tasks)
    assert len(summary.history.trials) == 24

    run(suite, shutil.copytree(tmp_path / "new", tmp_path / "copy"), 70, settings=settings)
    shutil.rmtree(old)
    assert run(suite, tmp_path / "new", 70, settings=settings).promotions
    assert story(tmp_path / "new") == story(tmp_path / "copy")


def test_a_misleading_prior_confirms_nothing_and_is_unlearnt(earlier, tmp_path):
    class Swapped(TwoKinds):
        def margin(self, genome, task):
            return 0.4 * genome["fix_families"].get("loop_restructure", 0) - 0.3

    class Flat(TwoKinds):
        def margin(self, genome, task):
            return 0.0

    settings, suite = SearchSettings(prior=str(earlier)), Swapped()
    assert not run(Flat(), tmp_path / "flat", 100, settings=settings).promotions
    route = run(suite, tmp_path / "swapped", 150, settings=settings).route
    assert all(suite.margin(route(task), task) > 0 for task in suite.tasks)


def test_a_prior_of_other_genes_or_of_no_run_is_refused_before_anything_is_written(
    earlier, tmp_path
):
    genes = {"batch": {"kind": "integer", "low": 1, "high": 32, "seed": 30}}
    space = declare({"genes": genes, "objectives": {"margin": {}}})
    with pytest.raises(UsageError, match="fit this run's genes"):
        run(Toy(), tmp_path, space=space, settings=SearchSettings(prior=str(earlier)))
    with pytest.raises(UsageError, match="not a run"):
        run(Toy(), tmp_path, settings=SearchSettings(prior=str(tmp_path / "missing")))
    assert not rows(tmp_path, "run")
