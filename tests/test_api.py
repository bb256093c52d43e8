import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import evoharness
from evoharness import Result, Task, UsageError
from evoharness.analysis.query import query
from evoharness.cli import config as hydra
from evoharness.cli.main import experiments
from evoharness.settings import keywords
from evoharness.settings.config import Config, constructor, settle
from evoharness.suites.base import BaseSuite
from tests.cli import running, toy_suite
from tests.cli.running import CUSTOM, ROOT, rows
from tests.cli.toy_suite import Toy
from tests.search.runs import story
from tests.tiny import PIPELINED, WRONG, write_tiny

SCRIPT = """
import sys
from evoharness import Result, Task, check, evolve, optimize

assert "hydra" not in sys.modules
class Own:
    tasks = [Task("only")]
    def run(self, genome, task, seed):
        return Result("passed", {"margin": 0.1, "pass_rate": 1, "cpu_s": 1})

assert len(evolve(Own(), limits={"trials": 4}).trials) == 4
run = optimize("tiny", "out", optimize={"target_mhz": 100}, cache_dir=sys.argv[1])
assert check("tiny", run.folder / "best.v", cache_dir=sys.argv[1]).accepted
assert not {"hydra", "omegaconf"} & set(sys.modules)
"""


def test_a_plain_script_needs_no_guard_and_no_hydra_and_prints_nothing(tmp_path, cache):
    write_tiny(tmp_path / "tiny")
    (tmp_path / "script.py").write_text(SCRIPT)
    argv = [sys.executable, "script.py", cache.folder]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [folder.name[:7] for folder in (tmp_path / "runs").iterdir()] == ["custom-"]


def test_importing_the_package_or_the_command_loads_nothing_heavy():
    program = "import sys, evoharness.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    assert not {"duckdb", "hydra", "numpy", "polars", "pydantic"} & set(loaded)


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("experiment/blocks", {"search": "greedy"}),
        ("config", {"agent": "command", "executor": "dask", "search": "pass_set"}),
        ("optimize", {"optimize": {"patience": 3}, "flow": {"name": "orfs", "cores": 2}}),
        ("config", {"agent": {"name": "claude", "retries": 1}, "limits": {"usd": None}}),
        *((f"experiment/{name}", {}) for name in experiments()),
    ],
)
def test_keywords_give_the_settings_that_the_command_line_does(preset, settings, monkeypatch):
    monkeypatch.setenv("ORFS_ROOT", "a/checkout")
    values, overrides = keywords.compose(settings, preset)
    name, _, experiment = preset.partition("/")
    if experiment:
        name, overrides = "config", [f"+experiment={experiment}", *overrides]
    assert settle(Config, values, overrides) == hydra.compose(overrides, name)


def test_a_run_from_another_thread_equals_the_command_s_and_resumes(tmp_path):
    running.evoharness(*CUSTOM, "limits.trials=40", "workers=2", f"run_dir={tmp_path / 'command'}")
    said = []
    settings = {"limits": {"trials": 40}, "workers": 2, "log": said.append}
    with ThreadPoolExecutor() as thread:
        run = thread.submit(evoharness.evolve, Toy(), run_dir=tmp_path / "api", **settings).result()
    assert story(run.folder) == story(tmp_path / "command")
    assert "Ended by limits.trials" in "".join(said)
    assert "resume(folder, MySuite())" in running.evoharness("resume", run.folder, status=2)
    assert len(evoharness.resume(run.folder, Toy(), limits={"trials": 60}).trials) > 40
    with pytest.raises(UsageError, match="a changed seed"):
        evoharness.resume(run.folder, Toy(), seed=1)
    with pytest.raises(UsageError, match=r"tasks\.t3 changed"):
        evoharness.resume(run.folder, Toy(size=4))


def test_a_plain_suite_may_have_its_own_genes_attempts_and_optional_attributes(tmp_path):
    class Own(Toy):
        tools, inert_genes, left_out = {"rig": "2"}, ("cache",), {"t9": "too slow"}

        def run(self, genome, task, seed):
            attempt = {"improved": True, "fmax_mhz": "fast", "batch": genome["batch"]}
            return Result("passed", {"accuracy": 1.0}, attempts=[attempt])

    genes = {
        "batch": {"kind": "integer", "low": 1, "high": 64, "seed": 8},
        "cache": {"kind": "flag", "seed": False},
    }
    run = evoharness.evolve(
        Own(),
        genome={"genes": genes, "objectives": {"accuracy": {}}},
        seed_genome={"batch": 16},
        limits={"trials": 6},
        run_dir=tmp_path,
    )
    assert (run.champion, genes["batch"]["seed"]) == ({"batch": 16, "cache": False}, 8)
    assert (run.summary["inert_genes"], run.summary["left_out"]) == (["cache"], Own.left_out)
    assert rows(tmp_path, "run")[0]["tools"] == Own.tools
    fields = run.sql("SELECT fields FROM attempt_fields WHERE trial_id = 0").item()
    assert json.loads(fields) == {"improved": True, "fmax_mhz": "fast", "batch": 16}


@pytest.mark.parametrize(
    ("experiment", "settings", "cause"),
    [
        ("mac150", {}, "no experiment 'mac150'. There are: blocks"),
        ("custom", {}, "suite._target_"),
        (object(), {}, "needs a `run` method"),
        (Toy(), {"trials": 3}, "no setting trials"),
        (Toy(), {"limits": {"trails": 3, "usd": -1}}, r"limits.usd: .*limits.trails: there is no"),
        (Toy(), {"agent": "claud"}, "There are: claude, command, openai, rewriter"),
        (Toy(), {"seed": object()}, "Settings are numbers"),
        (Toy(), {"suite": {"size": 4}}, "already built"),
        (Toy(), {"signoff": 2}, "signoff: "),
        (Toy(), {"genome": 2}, "genome: "),
        (Toy(), {"genome": 2, "seed_genome": {"a": 1}}, "genome: "),
        (Toy(), {"seed_genome": {"colour": 1}}, "'colour' is not a declared gene"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(tmp_path, experiment, settings, cause):
    with pytest.raises(UsageError, match=cause):
        evoharness.evolve(experiment, run_dir=tmp_path, **settings)
    assert not list(tmp_path.iterdir())


def test_check_gives_figures_only_for_an_accepted_design(tmp_path, cache):
    def check(source):
        (tmp_path / "new.v").write_text(source)
        return evoharness.check(tmp_path / "tiny", tmp_path / "new.v", cache_dir=cache.folder)

    write_tiny(tmp_path / "tiny")
    good, bad = check(PIPELINED), check(WRONG)
    assert (good.accepted, good.latency) == (True, {"inputs": 1})
    assert f"{good.fmax_mhz:,.0f} MHz" in good.text
    assert (bad.accepted, bad.fmax_mhz, bad.proof) == (False, None, None)


def test_a_target_inside_a_suite_s_settings_is_built_too():
    inner = {"_target_": "tests.cli.toy_suite.Toy", "size": 2}
    built = constructor({"_target_": "builtins.dict", "parts": [inner]})()
    assert len(built["parts"][0].tasks) == 2


def test_hydra_s_own_keys_keep_their_meaning():
    nested = {"path": {"_target_": "pathlib.Path", "_args_": ["data"]}}
    nested["add"] = {"_target_": "operator.add", "_partial_": True, "_args_": [2]}
    made = constructor({"_target_": "builtins.dict", "_args_": [[["first", 1]]], **nested})()
    assert (made["first"], made["path"], made["add"](3)) == (1, Path("data"), 5)


class Sized(BaseSuite):
    def __init__(self, size):
        self.tasks = [Task(f"t{number}") for number in range(size)]

    def run(self, genome, task, seed):
        return Result("passed", {"margin": 0.1, "pass_rate": 1, "cpu_s": 1})

    def finish(self, setup):
        return {"size": len(self.tasks)}


def test_a_suite_object_finishes_its_run_and_is_a_setting_of_a_sweep(tmp_path):
    for seed, size in zip(np.arange(3), (2, 2, 3), strict=True):
        settings = {"seed": seed, "workers": 1, "limits": {"trials": 4}}
        run = evoharness.evolve(Sized(size), run_dir=tmp_path / str(seed), **settings)
        assert run.summary["size"] == size
    counts = query([tmp_path], "SELECT count(*) AS n FROM settings GROUP BY setting ORDER BY n")
    assert counts["n"].to_list() == [1, 2]


def test_a_script_elsewhere_resumes_a_run_whose_suite_lies_where_it_started(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/mine.py").write_text(Path(toy_suite.__file__).read_text())
    start = ["+experiment=custom", "suite._target_=mine.Toy", "limits.trials=2", "run_dir=../run"]
    subprocess.run([sys.executable, "-m", "evoharness", *start], cwd=tmp_path / "home", check=True)
    script = "import evoharness; print(len(evoharness.resume('run', limits={'trials': 4}).trials))"
    (tmp_path / "script.py").write_text(script)
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path) == b"4\n"


def test_optimize_stays_in_its_folder_when_the_working_folder_changes(tmp_path, cache, monkeypatch):
    write_tiny(tmp_path / "tiny")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    settings = {"optimize": {"target_mhz": 100}, "cache_dir": cache.folder}
    run = evoharness.optimize(
        "tiny", "out", log=lambda _: os.chdir(tmp_path / "elsewhere"), **settings
    )
    assert run.folder == tmp_path / "out"
    assert run.summary["attempts"] == 0
    assert not list((tmp_path / "elsewhere").iterdir())


def test_a_keyword_that_would_be_ignored_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no setting run_dir, sed"):
        evoharness.optimize("fir", tmp_path, run_dir="other", sed=1)
