"""`export` and `evaluate`, on a run whose answer is a router."""

import json
import subprocess
import sys

import pytest
import yaml

from evoharness import Task, open_run
from tests.cli.running import evoharness, rows, summary

SUITE = """
from random import Random
from evoharness import Result, Task

class Split:
    tasks = [Task(f"t{n}", {"depth": n}, "held_out" if n == 7 else "search") for n in range(8)]

    def run(self, genome, task, seed):
        fits = genome["way"] == ("deep" if task.features["depth"] > 2 else "shallow")
        return Result("passed" if fits else "failed", {"q": fits + Random(seed).gauss(0, 0.05)})
"""
GENOME = """
genes: {way: {kind: choice, options: [plain, shallow, deep], seed: plain}}
objectives: {q: {}}
"""
WORDS = ["+experiment=custom", "suite._target_=split.Split", "genome=ways", "workers=1"]
CONFIG = ["--config-dir", "conf"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("results")
    (home / "split.py").write_text(SUITE)
    (home / "conf/genome").mkdir(parents=True)
    (home / "conf/genome/ways.yaml").write_text(GENOME)
    evoharness(*WORDS, "limits.trials=150", "run_dir=run", *CONFIG, cwd=home)
    assert len(summary(home / "run")["answer"]["members"]) == 2
    evoharness("export", "run", "--out", "out", cwd=home)
    return home


def test_export_writes_each_member_and_a_rule_that_reads_and_runs(home):
    run = open_run(home / "run")
    assert "depth" in (home / "out/README.md").read_text()
    for depth in (0.5, 6):
        asked = [sys.executable, home / "out/route.py", f"depth={depth}"]
        folder = subprocess.run(asked, capture_output=True, text=True, check=True).stdout.strip()
        genome = yaml.safe_load((home / folder / "genome.yaml").read_text())
        assert genome == run.route(Task("new", {"depth": depth}))
        assert genome["way"] == ("deep" if depth > 2 else "shallow")
    assert yaml.safe_load((home / "out/genome.yaml").read_text()) == {"way": "deep"}


def test_evaluate_scores_runs_folders_and_files_on_the_same_seeds_and_can_be_resumed(home):
    named = ["--genome", "seed", "run", "out", "out/genome.yaml"]
    evoharness("evaluate", *WORDS, *CONFIG, *named, "run_dir=scored", "limits.trials=9", cwd=home)
    said = evoharness("resume", "scored", "limits.trials=null", cwd=home)
    assert "Ended since every trial was made" in said
    table = {r["policy"]: r for r in summary(home / "scored")["evaluation"] if not r["split"]}
    figures = ("first_trial", "two_of_five", "pass_at_5", "completion", "archive_union")
    assert {name: [row[key] for key in figures] for name, row in table.items()} == {
        "seed": [0, 0, 0, 1, 1],
        "run": [1] * 5,
        "out": [1] * 5,
        "out/genome.yaml": [5 / 8] * 3 + [1, 1],
    }
    trials = rows(home / "scored", "trial")
    assert len(trials) == 5 * (8 + 8 + 3)
    assert len({(trial["task_id"], trial["seed"]) for trial in trials}) == 5 * 8
    assert "An evaluation of 4 harnesses" in (home / "scored/report.html").read_text()
    assert json.loads(evoharness("query", home / "scored", "scores", "--json"))


@pytest.mark.parametrize(
    ("genes", "complaint"),
    [("way: sideways", "does not fit"), ("wya: deep", "the gene wya"), ("[a]", "must map names")],
)
def test_a_harness_that_does_not_fit_is_refused_before_any_trial(home, tmp_path, genes, complaint):
    (tmp_path / "bad.yaml").write_text(genes)
    words = [*WORDS, *CONFIG, "--genome", tmp_path / "bad.yaml", f"run_dir={tmp_path / 'run'}"]
    assert complaint in evoharness("evaluate", *words, cwd=home, status=2)
    assert not (tmp_path / "run/journal.jsonl").exists()
