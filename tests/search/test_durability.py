import errno
import json
import os
import shutil
from pathlib import Path
from random import Random

import pytest

from evoharness import Task, open_run
from evoharness.errors import UsageError
from evoharness.runs.history import read_history
from evoharness.runs.journal import writing
from evoharness.runs.limits import Limits
from evoharness.runs.suite import StopRun
from evoharness.search.settings import SearchSettings
from evoharness.search.summary import load
from tests.search.runs import Threads, Toy, rows, run, story

OPTIONS = {"config": {"flow": {"name": "builtin"}}, "tools": {"yosys": "0.71"}, "workers": 2}


class Flaky(Toy):
    def __init__(self):
        super().__init__(held_out=1)

    def run(self, genome, task, seed):
        result = super().run(genome, task, seed)
        if seed % 17 == 0:
            raise OSError("licence server")
        return result


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert run(Flaky(), folder, **OPTIONS).promotions
    return folder


@pytest.fixture
def copied(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "a copy é")


def test_a_journal_cut_at_any_byte_resumes_to_the_same_run_and_redoes_nothing(unbroken, copied):
    whole = (unbroken / "journal.jsonl").read_bytes()
    for cut in [0, 40, len(whole) - 1, *Random(0).sample(range(len(whole)), 17)]:
        (copied / "journal.jsonl").write_bytes(whole[:cut])
        finished = whole[: whole.rfind(b"\n", 0, cut) + 1].count(b'{"kind":"trial"')
        suite = Flaky()
        run(suite, copied, **OPTIONS)
        assert story(copied) == story(unbroken)
        assert suite.calls == len(rows(unbroken, "trial")) - finished


@pytest.mark.parametrize("name", ["greedy", "pass_set", "sampling"])
def test_a_baseline_resumes_to_the_same_run(name, tmp_path):
    run(Flaky(), tmp_path, 60, settings=SearchSettings(name=name))
    expected, journal = story(tmp_path), tmp_path / "journal.jsonl"
    os.truncate(journal, journal.stat().st_size // 2)
    run(Flaky(), tmp_path, 60, settings=SearchSettings(name=name))
    assert story(tmp_path) == expected


def test_decisions_do_not_depend_on_which_trial_ends_first(unbroken, tmp_path):
    suite = Flaky()
    run(suite, tmp_path, executor=Threads(suite, lambda seed: 0.03 * (seed % 5 == 0)), **OPTIONS)
    ids = [row["id"] for row in rows(tmp_path, "trial")]
    assert ids != sorted(ids)
    assert story(tmp_path) == story(unbroken)


def test_a_full_disk_stops_the_run_and_loses_nothing(unbroken, tmp_path, monkeypatch):
    def sync_until_full(descriptor):
        if os.fstat(descriptor).st_size > 60_000:
            os.ftruncate(descriptor, 60_000)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync_until_full)
        with pytest.raises(StopRun, match="No space left"):
            run(Flaky(), tmp_path, **OPTIONS)
    assert load(tmp_path).history.elites
    run(Flaky(), tmp_path, **OPTIONS)
    assert story(tmp_path) == story(unbroken)


def test_a_disk_that_fills_up_under_a_text_stops_the_run_and_leaves_no_half(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with writing(tmp_path / "journal.jsonl", print) as journal:
        with monkeypatch.context() as patch, pytest.raises(StopRun, match="No space left"):
            patch.setattr(os, "fsync", full)
            journal.store("a design")
        assert not list((tmp_path / "texts").iterdir())
        assert journal.read_text(journal.store("a design")) == "a design"


def test_a_finished_run_is_left_alone_until_its_limit_is_raised(copied):
    before = (copied / "journal.jsonl").read_bytes()
    run(Flaky(), copied, **OPTIONS)
    assert (copied / "journal.jsonl").read_bytes() == before
    summary = run(Flaky(), copied, 180, **OPTIONS | {"workers": 3})
    assert (copied / "journal.jsonl").read_bytes().startswith(before)
    assert 160 < summary.as_json()["trials"] <= 180
    assert read_history(copied).config["limits"] == Limits(trials=180).model_dump()


def test_a_lowered_limit_ends_a_stopped_run_at_once(copied):
    journal, suite = copied / "journal.jsonl", Flaky()
    os.truncate(journal, journal.stat().st_size // 2)
    assert run(suite, copied, 10, **OPTIONS).as_json()["ended_by"] == "trials"
    assert suite.calls == 0


@pytest.mark.parametrize(
    ("suite", "change", "message"),
    [
        (Flaky(), {"tools": {"yosys": "0.72"}}, 'tools.yosys changed from "0.71" to "0.72"'),
        (Flaky(), {"config": {"flow": {"name": "orfs"}}}, "flow.name changed"),
        (Flaky(), {"settings": SearchSettings(alpha=0.1)}, "search.alpha changed from 0.05 to 0.1"),
        (Flaky(), {"seed": 1}, "seed changed"),
        (Toy(4), {}, "tasks.t3.split changed"),
    ],
)
def test_a_change_is_refused_by_name_and_writes_nothing(unbroken, copied, suite, change, message):
    with pytest.raises(UsageError, match=message):
        run(suite, copied, 200, **OPTIONS | change)
    assert (copied / "journal.jsonl").read_bytes() == (unbroken / "journal.jsonl").read_bytes()


def test_a_second_writer_is_refused_and_a_reader_is_not(tmp_path):
    def meddle(*_):
        with pytest.raises(UsageError, match="already running"):
            run(Toy(), tmp_path)
        seen.append(load(tmp_path).as_json()["trials"])

    seen = []
    run(Toy(), tmp_path, 3, on_progress=meddle)
    assert seen == [0, 1, 2, 3]


def test_damage_in_the_middle_and_a_later_format_are_refused(copied):
    journal = copied / "journal.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join([*lines[:9], lines[9][:20] + b"\n", *lines[10:]]))
    with pytest.raises(UsageError, match="damaged at line 10"):
        run(Flaky(), copied, **OPTIONS)
    journal.write_bytes(b"".join([*lines[:9], b"my note\n"]))
    with pytest.raises(UsageError, match="damaged at line 10"):
        run(Flaky(), copied, **OPTIONS)
    journal.write_text(json.dumps(json.loads(lines[0]) | {"format": 2}) + "\n")
    with pytest.raises(UsageError, match="has format 2"):
        load(copied)


def test_a_run_written_in_format_1_still_opens(tmp_path):
    stored = open_run(shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "run"))
    assert (len(stored.trials), stored.promotions) == (60, 1)
    shallow, deep = (stored.route(Task("new", {"depth": depth})) for depth in (0.01, 0.06))
    assert shallow["fix_families"]["retiming"] > 0.5 < deep["fix_families"]["pipeline_register"]


def test_a_run_begun_by_the_first_release_goes_on_from_any_point(tmp_path):
    whole = (Path(__file__).parent / "format_1/journal.jsonl").read_bytes()
    suite = Toy()
    suite.tasks = [Task(**task) for task in json.loads(whole.splitlines()[0])["tasks"]]
    for cut in len(whole) // 2, 9 * len(whole) // 10, len(whole):
        (tmp_path / "journal.jsonl").write_bytes(whole[:cut])
        summary = run(suite, tmp_path, 100, config={"experiment": "custom", "overrides": []})
        assert summary.as_json()["trials"] > 90
