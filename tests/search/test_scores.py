"""`summary.json`, the terminal, the report and the queries agree on every score."""

import pytest

from evoharness import Task, open_run
from evoharness.analysis.report.words import amount, span
from evoharness.analysis.scores import KEYS, split_scores
from tests.analysis.journals import header, trial, write_run
from tests.cli.running import evoharness, summary
from tests.search.runs import Toy


class ThreeSplits(Toy):
    def __init__(self):
        super().__init__(held_out=2)
        self.tasks.append(Task("check", split="validation"))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores") / "run"
    suite = f"suite._target_={__name__}.ThreeSplits"
    printed = evoharness("+experiment=custom", suite, "limits.trials=160", f"run_dir={folder}")
    assert summary(folder)["promotions"] == 1
    return folder, printed


def test_the_summary_and_the_report_show_the_means_and_intervals_of_the_query(finished):
    folder, _ = finished
    scores, report = open_run(folder).sql("scores"), (folder / "report.html").read_text("utf-8")
    assert scores.height == 3 * 3 * 4
    for score in scores.to_dicts():
        stored, objective = (
            summary(folder)[KEYS[score["split"]]][score["policy"]],
            score["objective"],
        )
        figures = {key: score[key] for key in ("mean", "low", "high")}
        assert stored["estimates"][objective] == pytest.approx(figures)
        assert (stored["trials"], stored["fresh"]) == (score["trials"], score["fresh"])
        mean, low, high = (amount(x, objective) for x in stored["estimates"][objective].values())
        assert f'{mean} <small class="range">{span(low, high)}</small>' in report


def test_the_terminal_and_the_summary_count_the_solved_tasks_of_the_queries(finished):
    folder, printed = finished
    lines = [line for line in printed.splitlines() if "solved at least once" in line]
    success = open_run(folder).sql("success").filter(policy="champion").to_dicts()
    for line, row in zip(lines, success, strict=True):
        stored = summary(folder)[KEYS[row["split"]]]
        seed, champion, routed, union = (
            stored[name]["tasks_solved"] for name in ("seed", "champion", "routed", "union")
        )
        assert champion == routed == union == row["archive_union"] * row["tasks"] > 0
        counts = f"seed {seed}, champion {champion}, routed {routed}, union {union}"
        assert line.endswith(f"of {row['tasks']}: {counts}")


def test_one_trial_claims_no_certainty_and_a_split_without_trials_is_null(tmp_path):
    tasks = {"a": "search", "b": "held_out"}
    scores = split_scores(
        write_run(tmp_path, header(tasks), trial("seed", "a", "passed", margin=2))
    )
    estimates = scores["results"]["seed"]["estimates"]
    assert estimates["margin"] == {"mean": 2, "low": None, "high": None}
    assert estimates["solved"]["low"] < 0.2
    assert scores["validation"] is scores["held_out"] is None


def test_a_run_with_no_trial_has_empty_results(tmp_path):
    results = split_scores(write_run(tmp_path, header()))["results"]
    assert results["champion"] == {"trials": 0, "fresh": False, "tasks_solved": 0, "estimates": {}}
    assert (results["tasks"], results["union"]["trials"]) == (1, 0)
