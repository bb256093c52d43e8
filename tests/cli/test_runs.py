import random
import re
import signal
import time

import duckdb
import pytest

from evoharness import Task, open_run
from tests.cli.running import CUSTOM, evoharness, rows, spawn, summary
from tests.waiting import wait_until


def outcome_of(folder):
    kept = ("id", "genome_id", "task_id", "seed", "purpose", "outcome", "metrics")
    trials = sorted([row[key] for key in kept] for row in rows(folder, "trial"))
    return trials, [{**row, "run_id": None} for row in rows(folder, "decision")]


def test_a_users_suite_is_evolved_opened_and_extended(tmp_path):
    folder = tmp_path / "mes résultats"
    plain = {"PYTHONIOENCODING": "ascii"}
    evoharness(*CUSTOM, "+suite.size=4", "limits.trials=200", f"run_dir={folder}", env=plain)
    run = open_run(folder)
    assert run.champion == summary(folder)["champion"]
    assert run.promotions >= 1
    assert run.route(Task("new", {"depth": 2.5}))["lessons"] >= 4
    assert "already holds a run" in evoharness(*CUSTOM, f"run_dir={folder}", status=2)
    assert "a changed seed" in evoharness("resume", folder, "seed=3", status=2)
    evoharness("resume", folder, "limits.trials=260", cwd=tmp_path)
    counted = evoharness("query", folder, "SELECT count(*) AS n FROM trials", "--csv")
    assert 200 < int(counted.split()[1]) == summary(folder)["trials"] <= 260


def test_a_run_killed_at_eight_moments_and_queried_meanwhile_equals_an_unbroken_one(tmp_path):
    settings = [*CUSTOM, "limits.trials=400", "workers=2"]
    evoharness(*settings, f"run_dir={tmp_path / 'whole'}")
    folder, log, rng = tmp_path / "broken", tmp_path / "log", random.Random(0)
    words = [*settings, "+suite.sleep_s=0.02", f"+suite.log={log}", f"run_dir={folder}"]

    def trials_seen():
        if not (folder / "run.duckdb").exists():
            return 0
        with duckdb.connect(folder / "run.duckdb", read_only=True) as database:
            return database.execute("SELECT count(*) FROM trials").fetchone()[0]

    for kill in range(8):
        goal = trials_seen() + rng.randint(1, 30)
        with spawn(*(["resume", folder] if kill else words)) as process:
            if kill % 4:
                wait_until(lambda goal=goal: trials_seen() >= goal or process.poll() is not None)
                time.sleep(rng.uniform(0, 0.02))
            else:
                wait_until(lambda: list(folder.glob("*.json*")))
                time.sleep(rng.uniform(0, 1))
            process.kill()
        assert process.returncode == -signal.SIGKILL or (folder / "summary.json").exists()
    evoharness("resume", folder)
    assert outcome_of(folder) == outcome_of(tmp_path / "whole")
    assert rows(folder, "decision")
    assert len(log.read_text().split()) <= summary(folder)["trials"] + 8 * 2


def test_ctrl_c_names_the_way_on_and_a_second_writer_is_refused(tmp_path):
    folder = tmp_path / "run"
    with spawn(*CUSTOM, "+suite.sleep_s=600", f"run_dir={folder}") as process:
        wait_until((folder / "run.duckdb").exists)
        second = evoharness("resume", folder, status=2)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate()
    assert "already running" in second
    assert process.returncode == 130
    assert f"evoharness resume {folder}" in err
    assert "Traceback" not in err


def test_a_run_in_which_every_trial_fails_says_why(tmp_path):
    said = evoharness(*CUSTOM, "+suite.broken=true", f"run_dir={tmp_path}", status=2)
    assert "the rig is unplugged" in said


@pytest.mark.parametrize("launcher", [[], ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]])
def test_a_sweep_leaves_one_run_a_job_and_a_comparison(tmp_path, launcher):
    swept = ["seed=0,1", "search=archive,greedy", "limits.trials=30", "workers=1"]
    evoharness("-m", *CUSTOM, *swept, *launcher, cwd=tmp_path)
    (sweep,) = (tmp_path / "runs").iterdir()
    configs = [rows(sweep / str(job), "run")[0]["config"] for job in range(4)]
    assert {(c["seed"], c["search"]["name"]) for c in configs} == {
        (seed, search) for seed in (0, 1) for search in ("archive", "greedy")
    }
    assert "greedy" in (sweep / "report.html").read_text()


def test_a_sweep_names_each_failed_job_as_it_fails_and_compares_the_rest(tmp_path):
    swept = ["+suite.broken=true,false", "workers=0,1", "limits.trials=2", "run_dir=sweep"]
    said = evoharness("-m", *CUSTOM, *swept, cwd=tmp_path, status=2)
    # Each is named before the next job shows its progress bar.
    events = re.findall(r"Failed: job \d|100%", said)
    assert list(dict.fromkeys(events))[:2] == ["Failed: job 0", "100%"]
    assert re.findall(r"Failed: job (\d)", said) == ["0", "1", "2"]
    assert re.search(r"Failed: job 1 .*suite.broken=True workers=1.*the rig is unplugged", said)
    page = (tmp_path / "sweep/report.html").read_text()
    assert "No trial was scored in 1 run: +suite.broken=" in page


def test_a_sweep_over_experiments_keeps_its_jobs_in_one_folder(tmp_path):
    swept = ["+experiment=custom,root_cause", CUSTOM[1], "limits.trials=1", "workers=1"]
    # The second job fails on the keys of its own suite.
    evoharness("-m", *swept, cwd=tmp_path, status=2)
    (sweep,) = (tmp_path / "runs").iterdir()
    assert sweep.name.startswith("sweep-")
    assert (sweep / "0/summary.json").is_file()
    assert (sweep / "report.html").is_file()


def test_dask_gives_the_same_run_as_local_processes(tmp_path):
    for executor in ("local", "dask"):
        evoharness(
            *CUSTOM, "limits.trials=60", f"executor={executor}", f"run_dir={tmp_path / executor}"
        )
    assert outcome_of(tmp_path / "dask") == outcome_of(tmp_path / "local")
