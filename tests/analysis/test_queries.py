"""The shipped queries, against figures worked out on paper."""

import itertools
import random
import statistics

import pytest
from scipy import stats

from evoharness.analysis.query import query
from evoharness.analysis.views import connect, shipped_queries
from tests.analysis.journals import decision, genome, header, trial, trials, write_run


def rows(folder, sql):
    return query([folder], sql).to_dicts()


def test_every_query_runs_before_the_first_trial(tmp_path):
    with connect([write_run(tmp_path, header())]) as database:
        counts = {name: len(database.view(name).fetchall()) for name in shipped_queries()}
    assert counts == dict.fromkeys(counts, 0) | {"sweep": 4}


def test_success_is_kept_apart_by_split_and_outages_do_not_count(tmp_path):
    run = write_run(
        tmp_path,
        header({"a": "search", "b": "search", "c": "search", "d": "search", "h": "held_out"}),
        *trials("seed", "a", "EPPFFF"),
        *trials("seed", "b", "FFFFP"),
        *trials("seed", "c", "TTFFF"),
        *trials("other", "d", "P"),
        *trials("seed", "h", "PF", "held_out"),
    )
    held_out, search = rows(run, "FROM success WHERE policy = 'champion' ORDER BY split")
    figures = ("first_trial", "two_of_five", "pass_at_5", "completion", "archive_union")
    assert [search[name] for name in figures] == pytest.approx([1 / 3, 1 / 3, 2 / 3, 13 / 15, 0.75])
    assert (search["tasks"], search["tasks_tried"], search["tasks_with_five"]) == (4, 3, 3)
    assert [held_out[name] for name in figures] == [1, None, None, 1, 1]


def test_with_more_than_five_trials_every_choice_of_five_counts(tmp_path):
    pattern = "FPFFFPFFP"
    [found] = rows(
        write_run(tmp_path, header(), *trials("seed", "a", pattern)),
        "FROM success WHERE policy = 'seed'",
    )
    passes = [five.count("P") for five in itertools.combinations(pattern, 5)]
    assert found["pass_at_5"] == pytest.approx(statistics.mean(n >= 1 for n in passes))
    assert found["two_of_five"] == pytest.approx(statistics.mean(n >= 2 for n in passes))


def test_the_champion_is_scored_on_trials_that_did_not_select_it(tmp_path):
    old, new = [0.1, 0.2, 0.3, 0.2], [0.5, 0.7, 0.6, 0.6]
    run = write_run(
        tmp_path,
        header(),
        trial("new", "a", "passed", margin=9.0),
        *[trial("seed", "a", "failed", "confirm", margin=margin) for margin in old],
        *[trial("new", "a", "passed", "confirm", margin=margin) for margin in new],
        decision("new"),
    )
    [found] = rows(run, "FROM scores WHERE policy = 'champion' AND objective = 'margin'")
    assert (found["trials"], found["fresh"]) == (4, True)
    assert [found["low"], found["high"]] == pytest.approx(
        stats.ttest_1samp(new, 0).confidence_interval(), abs=1e-3
    )
    assert [found["gain_low"], found["gain_high"]] == pytest.approx(
        stats.ttest_ind(new, old).confidence_interval(), abs=1e-3
    )


def test_a_champion_with_only_search_trials_is_marked(tmp_path):
    run = write_run(tmp_path, header(), trial("new", "a", "passed", margin=9.0), decision("new"))
    [found] = rows(run, "FROM scores WHERE policy = 'champion' AND objective = 'margin'")
    assert (found["mean"], found["fresh"], found["low"], found["gain"]) == (9, False, None, None)


def test_five_passes_in_five_leave_room_for_doubt(tmp_path):
    run = write_run(tmp_path, header(), *trials("seed", "a", "PPPPP"))
    [found] = rows(run, "FROM scores WHERE policy = 'seed' AND objective = 'solved'")
    assert found["low"] == pytest.approx(7 / 9 - 1.96 * (14 / 9**3) ** 0.5)
    assert (found["high"], found["gain_low"], found["gain_high"]) == (1, 0, 0)


def test_the_routed_policy_falls_back_to_the_champion(tmp_path):
    def router(at, **choices):
        members = sorted(set(choices.values()))
        return {"kind": "router", "trial": at, "members": members, "choices": choices}

    start = [header("ab"), router(1, a="x", b="y"), decision("z", trial=3)]
    routed = "SELECT genome_id FROM policies WHERE policy = 'routed' ORDER BY task_id"
    assert query([write_run(tmp_path / "on", *start)], routed).rows() == [("x",), ("y",)]
    off = write_run(tmp_path / "off", *start, router(2, a="seed", b="seed"))
    assert query([off], routed).rows() == [("z",), ("z",)]


def test_of_two_promotions_at_one_trial_the_later_stands(tmp_path):
    run = write_run(
        tmp_path, header(), decision("z", trial=4), decision("b", trial=4), decision("m", trial=4)
    )
    assert query([run], "SELECT champion_id, promotions FROM runs").rows() == [("m", 3)]


def test_resampling_matches_the_union_when_all_harnesses_are_alike(tmp_path):
    rng = random.Random(1)
    tasks = [f"t{i}" for i in range(12)]
    lottery = [
        trial(name, task, "passed" if rng.random() < 0.01 else "failed")
        for name in ["seed", *map(str, range(100))]
        for task in tasks * 2
    ]
    last = rows(write_run(tmp_path, header(tasks), *lottery), "union_coverage")[-1]
    assert last["trial"] == len(lottery)
    assert last["archive_union"] >= 9 and last["best_single"] <= 3
    assert last["resampled"] == pytest.approx(last["archive_union"], abs=1)


def test_resampling_does_not_match_a_union_of_specialists(tmp_path):
    skills = {"seed": "a", "x": "bc", "y": "d"}
    results = [
        row
        for name, solved in skills.items()
        for task in "abcde"
        for row in trials(name, task, "PPP" if task in solved else "FFF")
    ]
    found = rows(write_run(tmp_path, header("abcde"), *results), "union_coverage")
    figures = [(row["archive_union"], row["best_single"], row["resampled"]) for row in found]
    assert (figures[14], figures[-1]) == ((1, 1, 1), (4, 2, 1))


def test_sole_solvers(tmp_path):
    results = trials("x", "a", "PF") + trials("y", "a", "FFE") + trials("z", "a", "F")
    run = write_run(
        tmp_path, header("ab"), *results, *trials("x", "b", "P"), *trials("y", "b", "P")
    )
    assert query([run], "sole_solvers").drop("run_id").rows() == [("x", "a", 1, 2, 2, 3)]


def test_the_cost_of_a_valid_design_includes_refusals_and_the_proposer(tmp_path):
    attempts = [
        {"design": "d", "outcome": outcome, "source": "s", "cpu_s": 2.0, "cost_usd": 0.5}
        for outcome in ("valid", "refused", "valid")
    ]
    blocked = {"kind": "proposal", "trial": 0, "blocked": "a repeat", "cost_usd": 1.0}
    run = write_run(tmp_path, header(), trial("x", "a", "passed", attempts=attempts), blocked)
    assert query([run], "cost_per_design").drop("run_id").rows() == [
        (None, 3, 2, 1, 3.0, 1.25),
        ("x", 3, 2, 1, 3.0, 0.75),
    ]


def test_dollars_for_a_proposal_count_once(tmp_path):
    run = write_run(
        tmp_path,
        header(),
        {"kind": "proposal", "trial": 0, "genome_id": "x", "cost_usd": 1.0},
        genome("x") | {"cost_usd": 1.0},
        trial("x", "a", "passed", cost_usd=0.25),
    )
    totals = "SELECT cost_usd, (SELECT sum(cost_usd) FROM spending) AS itemised FROM runs"
    assert query([run], totals).rows() == [(1.25, 1.25)]


def test_lineage_shows_the_change_and_the_latest_verdict(tmp_path):
    run = write_run(
        tmp_path,
        header(),
        genome("seed", lessons=0, tools=[], cap=None),
        genome("x", ["seed"], lessons=0, tools=["check"], cap=0.1),
        decision("x", "undecided", trial=5),
        decision("x", "promoted", trial=9),
    )
    seed, child = rows(run, "lineage")
    assert (seed["changes"], seed["verdict"], child["verdict"]) == ([], None, "promoted")
    assert child["changes"] == [
        {"gene": "tools", "before": "[]", "after": '["check"]'},
        {"gene": "cap", "before": None, "after": "0.1"},
    ]


def test_failures_keep_wrong_answers_timeouts_and_outages_apart(tmp_path):
    refused = {"design": "d", "outcome": "refused", "stage": "simulation", "reason": "differs"}
    results = [*trials("x", "a", "FFFTTE"), trial("x", "a", "passed", attempts=[refused])]
    found = query([write_run(tmp_path, header(), *results)], "failures")
    assert found.select("level", "kind", "stage", "scored", "count").rows() == [
        ("trial", "failed", None, True, 3),
        ("trial", "timeout", None, True, 2),
        ("trial", "provider_error", None, False, 1),
        ("attempt", "refused", "simulation", None, 1),
    ]


def test_a_sweep_is_grouped_by_what_differs_besides_the_seed(tmp_path):
    margins = {"archive": [0.5, 0.7, 0.9], "greedy": [0.2]}
    for search, values in margins.items():
        for seed, margin in enumerate(values):
            overrides = ["+experiment=custom", f"seed={seed}", f"search={search}"]
            for repeat in "ab":
                write_run(
                    tmp_path / search / f"seed={seed}" / repeat,
                    header(seed=seed, overrides=overrides),
                    trial("seed", "a", "passed", margin=margin),
                )
    archive, greedy = rows(tmp_path, "FROM sweep WHERE policy = 'champion' AND measure = 'margin'")
    assert (archive["setting"], archive["seeds"]) == ("search=archive", 3)
    assert [archive["low"], archive["high"]] == pytest.approx(
        stats.ttest_1samp(margins["archive"], 0).confidence_interval(), abs=1e-3
    )
    assert (greedy["setting"], greedy["mean"], greedy["low"]) == ("search=greedy", 0.2, None)
