"""What release 0.2.0 stored still opens, and goes on."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

import evoharness
from evoharness import UsageError, open_run
from evoharness.analysis.folders import find_runs
from evoharness.analysis.report.page import run_page
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.suites.optimize import migration
from evoharness.suites.timing.starts import measure_start, task_features
from tests.cli import running
from tests.cli.running import rows, spawn, summary
from tests.tiny import write_tiny

STORED = Path(__file__).parent / "release_0_2_0"
OLD = "optimize.jsonl"


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tiny(tmp_path / "tiny")
    return shutil.copytree(STORED / "optimize", tmp_path / "old")


@pytest.fixture
def judge(old, cache):
    return Judge(load_design("tiny"), BuiltinFlow(cache, NANGATE45), cache)


@pytest.fixture
def here(judge):
    """The versions of this machine's tools, which a run must have been made with to go on."""
    return require_tools("iverilog") | judge.flow.prepare()


def edit_header(journal, change):
    first, rest = journal.read_bytes().split(b"\n", 1)
    header = json.loads(first)
    change(header)
    journal.write_bytes(json.dumps(header).encode() + b"\n" + rest)


def kill(folder, lines, torn=0):
    """Leave what a kill after so many lines, and `torn` bytes of the next, would have."""
    whole = (folder / OLD).read_bytes().splitlines(keepends=True)
    (folder / OLD).write_bytes(b"".join(whole[:lines]) + whole[lines][:torn])
    (folder / "summary.json").unlink()


def test_a_finished_optimize_opens_whole_and_its_files_stay_as_they_were(old):
    stored = sorted(rows(old, "attempt", OLD), key=lambda row: row["index"])
    run = open_run(old)
    attempts = run.attempts.sort("trial_id").to_dicts()
    assert [a["trial_id"] for a in attempts] == [row["index"] for row in stored]
    for attempt, row in zip(attempts, stored, strict=True):
        kept = row.keys() - {"kind", "index", "lesson", "spent_cpu_s", "elapsed_s"}
        assert {key: attempt[key] for key in kept} == {key: row[key] for key in kept}
    [facts] = run.sql("runs").to_dicts()
    assert (facts["experiment"], facts["search"]) == ("optimize", None)
    assert facts["ended"] == summary(old)["ended_by"]
    assert facts["spent_cpu_s"] == pytest.approx(summary(old)["spent_cpu_s"])
    assert run.champion == rows(old, "pick", OLD)[0]["genome"]
    assert "tiny went from 1,322 to 3,109" in run_page(old)
    for file in (STORED / "optimize").rglob("*.*"):
        assert (old / file.relative_to(STORED / "optimize")).read_bytes() == file.read_bytes()


@pytest.mark.parametrize(("lines", "torn"), [(1, 0), (2, 0), (14, 0), (14, 30), (None, 0)])
def test_an_optimize_goes_on_from_wherever_it_stopped(old, here, cache, lines, torn):
    edit_header(old / OLD, lambda header: header["identity"].update(tools=here))
    if lines:
        kill(old, lines, torn)
    before, text = rows(old, "attempt", OLD), (old / OLD).read_bytes()
    assert len(open_run(old).attempts) == len(before)
    assert "evoharness" in run_page(old)
    run = evoharness.resume(old, cache_dir=cache.folder, limits={"trials": 1})
    attempts = {a["trial_id"]: a for a in run.attempts.to_dicts()}
    assert sorted(attempts) == list(range(len(attempts)))
    assert len(attempts) >= len(rows(old, "order", OLD))
    assert all(attempts[row["index"]]["cpu_s"] == row["cpu_s"] for row in before)
    best = run.summary["best_designs"]["tiny"]
    assert best["fmax_mhz"] > 1.2 * best["baseline_fmax_mhz"]
    assert (old / OLD).read_bytes() == text


def test_an_optimize_made_with_other_tools_opens_and_does_not_go_on(old, here):
    edit_header(old / OLD, lambda h: h["identity"].update(tools=here | {"yosys": "0.1"}))
    with pytest.raises(UsageError, match=r'tools\.yosys changed from "0\.1"'):
        evoharness.optimize("tiny", old)
    assert len(open_run(old).attempts) == summary(old)["attempts"]


def test_an_optimize_goes_on_under_a_new_name_and_says_when_its_design_changed(old, here, cache):
    edit_header(old / OLD, lambda header: header["identity"].update(tools=here))
    settings = {"cache_dir": cache.folder, "limits": {"trials": 1}, "workers": 1}
    with pytest.raises(UsageError, match=r"because the design changed\. Undo that"):
        evoharness.optimize(write_tiny(old.parent / "other", target_mhz=3000), old, **settings)
    file = Path("tiny").rename("renamed") / "design.yaml"
    file.write_text(file.read_text().replace("name: tiny\n", ""))
    assert evoharness.optimize("renamed", old, **settings).summary["attempts"] >= 18


def test_a_folder_with_a_search_below_it_leaves_an_optimize_out_unless_it_is_named(old):
    parent = old.parent
    copy = shutil.copytree(old, parent / "copy")
    search = shutil.copytree(STORED / "search", parent / "search")
    assert find_runs([parent]) == [search]
    assert not (old / "journal.jsonl").exists()
    assert find_runs([parent, old]) == [search, old]
    assert find_runs([parent]) == [search]
    shutil.rmtree(search)
    assert find_runs([parent]) == [copy, old]


def test_a_journal_of_one_damaged_line_is_named_and_neither_skipped_nor_replaced(old):
    (old / "journal.jsonl").write_text("mine\n")
    for opening in (lambda: open_run(old), lambda: find_runs([old.parent])):
        with pytest.raises(UsageError, match="damaged at line 1"):
            opening()
    assert (old / "journal.jsonl").read_text() == "mine\n"


def test_a_summary_that_the_user_spoilt_does_not_hide_the_attempts(old):
    (old / "summary.json").write_text("mine")
    assert len(open_run(old).attempts) == 18


def test_two_processes_may_open_it_at_once(old):
    words = ["query", old, "SELECT count(*) FROM attempts", "--csv"]
    with spawn(*words) as first, spawn(*words) as second:
        counts = [process.communicate()[0].split()[1:] for process in (first, second)]
    assert counts == [[str(summary(old)["attempts"])]] * 2
    assert len(rows(old, "run")) == 1


def test_it_is_left_alone_while_the_old_release_runs_in_it(old, monkeypatch):
    monkeypatch.setattr(migration, "_WAIT_S", 0)
    with FileLock(old / "optimize.lock"), pytest.raises(UsageError, match="already running"):
        open_run(old)
    assert not (old / "journal.jsonl").exists()


def test_what_the_old_release_adds_later_is_never_passed_over(old):
    kill(old, 14)
    assert len(open_run(old).attempts) < 18
    shutil.copy(STORED / "optimize" / OLD, old)
    with pytest.raises(UsageError, match=r"Move journal\.jsonl away"):
        open_run(old)
    (old / "journal.jsonl").unlink()
    assert len(open_run(old).attempts) == 18


def test_a_read_only_folder_says_what_to_do_and_opens_once_converted(old, monkeypatch):
    def refuse(path, *_, **__):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        with pytest.raises(UsageError, match=r"Read-only file system\. Copy the folder"):
            open_run(old)
    open_run(old)
    monkeypatch.setattr(os, "open", refuse)
    assert open_run(old).promotions == 0


@pytest.mark.parametrize("line", [b"{torn\n", b'{"kind": "order"}\n'])
def test_a_damaged_journal_is_named_and_nothing_is_written(old, line):
    lines = (old / OLD).read_bytes().splitlines(keepends=True)
    (old / OLD).write_bytes(b"".join([*lines[:5], line, *lines[5:]]))
    assert "damaged" in running.evoharness("query", old, "runs", status=2)
    assert not (old / "journal.jsonl").exists()


def test_a_timing_search_opens_and_goes_on(old, here, judge, cache):
    def as_made_here(header):
        header["tools"] = here | {"design tiny": header["tools"]["design tiny"]}
        header["tasks"][0]["features"] = task_features(judge.design, measure_start(judge))

    folder = shutil.copytree(STORED / "search", old.parent / "search")
    edit_header(folder / "journal.jsonl", as_made_here)
    before = open_run(folder).attempts
    run = evoharness.resume(folder, cache_dir=cache.folder, limits={"trials": 4})
    assert run.attempts.head(len(before)).equals(before)
    assert run.summary["trials"] == 4
    assert (folder / run.summary["best_designs"]["tiny"]["path"]).is_file()


def test_a_search_that_was_killed_before_its_journal_began_goes_on(old, cache):
    folder = shutil.copytree(STORED / "launch", old.parent / "launch")
    assert evoharness.resume(folder, cache_dir=cache.folder).summary["trials"] == 1
    assert not (folder / "launch.json").exists()
