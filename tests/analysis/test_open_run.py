"""`open_run` on a run that the engine made, against the engine's own account of it."""

import json

import polars as pl
import pytest

from benchmarks.scale import repeat
from evoharness import Task, open_run
from evoharness.errors import UsageError
from evoharness.search.genome.space import genome_id


def test_the_views_agree_with_the_engine(timing_run):
    run = open_run(str(timing_run))
    summary = json.loads((timing_run / "summary.json").read_text())
    [row] = run.sql("runs").to_dicts()
    assert run.champion == summary["champion"] and row["champion_id"] == genome_id(run.champion)
    assert run.promotions == row["promotions"] == summary["promotions"]
    assert row["ended"] == "trials" and row["spent_cpu_s"] == pytest.approx(summary["spent_cpu_s"])
    assert run.trials["id"].to_list() == list(range(summary["trials"]))
    assert (run.genomes.height, run.elites.height) == (summary["genomes"], summary["elites"])
    assert run.attempts.height == 4 * summary["trials"]
    assert run.coverage["elites"][-1] == summary["elites"]
    assert run.decisions.filter(verdict="promoted").height == run.promotions
    scores = run.sql("scores").filter(split="held_out", objective="margin")
    assert dict(scores.select("policy", "mean").rows()) == {
        policy: pytest.approx(summary["held_out"][policy]["estimates"]["margin"]["mean"], abs=1e-4)
        for policy in ("seed", "champion", "routed")
    }


def test_route_gives_an_unseen_task_the_harness_of_its_twin(timing_run):
    run = open_run(timing_run)
    routed = run.sql(
        """SELECT to_json(features) AS features, genome_id FROM policies JOIN tasks ON id = task_id
        WHERE policy = 'routed'"""
    )
    assert routed.select(pl.col("genome_id").n_unique()).item() > 1
    for features, expected in routed.rows():
        assert genome_id(run.route(Task("unseen", json.loads(features)))) == expected


def test_a_folder_with_no_run_is_named(tmp_path):
    with pytest.raises(UsageError, match="not a run's folder"):
        open_run(tmp_path)


def test_the_scale_benchmark_repeats_a_run_with_new_ids(timing_run, tmp_path):
    repeat(timing_run, tmp_path / "thrice", 3)
    once, thrice = open_run(timing_run), open_run(tmp_path / "thrice")
    assert thrice.trials["id"].to_list() == list(range(3 * once.trials.height))
    assert thrice.genomes["id"].n_unique() == 3 * once.genomes.height - 2
