import subprocess
from collections import Counter

import pytest

from evoharness.errors import UsageError
from evoharness.suites.root_cause import bugs
from evoharness.suites.root_cause.bugs import BUNDLED, LOG, load_bugs
from tests.suites.harnesses import write_tree

BUGS = load_bugs(BUNDLED)
TASK = {
    "one/task.yaml": "answer: {file: rtl/a.v, lines: [2]}",
    "one/failure.log": "ERROR\n",
    "one/workspace/rtl/a.v": "module a;\n  wire x = 0;\nendmodule\n",
}


def run_test(folder, files):
    return subprocess.run(
        ["sh", "run.sh"], cwd=write_tree(folder, files), capture_output=True, text=True
    )


@pytest.mark.parametrize("name", BUGS)
def test_a_bundled_task_fails_as_its_log_says_and_passes_without_its_fault(name, tmp_path):
    bug = BUGS[name]
    answer = bug.declared.answer
    working = (BUNDLED / name / bug.declared.workspace / answer.file).read_text()
    pairs = zip(working.split("\n"), bug.files[answer.file].split("\n"), strict=True)
    assert [n for n, (good, bad) in enumerate(pairs, 1) if good != bad] == [answer.lines[0]]

    faulty = run_test(tmp_path / "faulty", bug.files)
    assert faulty.returncode != 0
    assert faulty.stdout == bug.files[LOG]
    assert faulty.stdout.endswith("TEST FAILED\n")
    mended = run_test(tmp_path / "mended", {**bug.files, answer.file: working})
    assert mended.returncode == 0
    assert mended.stdout.endswith("TEST PASSED\n")


def test_the_bundled_faults_are_of_every_kind_and_no_design_is_in_two_splits():
    files = [bug.declared.answer.file for bug in BUGS.values()]
    assert Counter(file.split("/")[0] for file in files) == {"rtl": 6, "tb": 3, "model": 3}
    uses = {(bug.declared.workspace, bug.declared.split) for bug in BUGS.values()}
    assert len(uses) == len(dict(uses)) == 4


def test_links_hidden_files_and_binaries_stay_out_of_the_workspace(tmp_path):
    extras = {
        "secret/key.txt": "secret",
        "one/workspace/.git/ORIG_HEAD": "the fix",
        "one/workspace/.env": "secret",
        "one/workspace/waves.fst": b"\0\1",
    }
    workspace = write_tree(tmp_path, TASK | extras) / "one/workspace"
    (workspace / "answer.txt").symlink_to("../task.yaml")
    (workspace / "outside").symlink_to(tmp_path / "secret")
    (workspace / "settings").symlink_to(".env")
    (workspace / "loop").symlink_to(".")
    (workspace / "same.v").symlink_to("rtl/a.v")
    assert list(load_bugs(tmp_path)["one"].files) == [LOG, "rtl/a.v", "same.v"]


def test_files_saved_on_windows_give_the_same_task(tmp_path):
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in TASK.items()}
    clean = load_bugs(write_tree(tmp_path / "clean", TASK))
    assert load_bugs(write_tree(tmp_path / "mes tâches", saved)) == clean


@pytest.mark.parametrize(
    ("task_file", "message"),
    [
        ("answer: {file: rtl/b.v, lines: [2]}", "rtl/b.v is not"),
        ("answer: {file: rtl/a.v, lines: [4]}", "has no line 4"),
        ("answer: {file: rtl/a.v, lines: []}", "answer.lines"),
        ("answer: {file: rtl/a.v, lines: [2]}\nsplitt: search", "splitt"),
        ("answer: {file: rtl/a.v, lines: [2]}\nworkspace: .", "and so an answer"),
        ("answer: {file: rtl/a.v, lines: [2]}\nworkspace: gone", "is not a folder"),
        ("answer: [", "task.yaml"),
        ("", "task.yaml"),
    ],
)
def test_a_faulty_task_file_is_refused_by_name(tmp_path, task_file, message):
    with pytest.raises(UsageError, match=message):
        load_bugs(write_tree(tmp_path, TASK | {"one/task.yaml": task_file}))


def test_a_missing_log_no_tasks_and_a_huge_workspace_are_refused(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="no folder"):
        load_bugs(tmp_path)
    (write_tree(tmp_path, TASK) / "one" / LOG).unlink()
    with pytest.raises(UsageError, match=f"{LOG}: No such file"):
        load_bugs(tmp_path)
    monkeypatch.setattr(bugs, "MAX_TASK_BYTES", 10)
    with pytest.raises(UsageError, match="exceed"):
        load_bugs(tmp_path)
