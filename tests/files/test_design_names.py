"""A name that could be the user's design never silently means a bundled one."""

from pathlib import Path

import pytest

import evoharness
from evoharness import UsageError
from evoharness.cli import check, optimize
from evoharness.eda_flow.design import load_design
from evoharness.settings.keywords import compose
from evoharness.suites.setup import Setup
from tests.cli import running
from tests.tiny import write_tiny


class Began(Exception):
    """The design was taken, and the tools were about to run."""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    def begin(*_):
        raise Began

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Setup, "prepare_eda", begin)
    Path("draft.v").write_text("module popcount; endmodule")


def evolve(design, key="designs"):
    suite = {"designs": ["bundled:fir"], key: [design]}
    evoharness.evolve("mac1500", run_dir="out", suite=suite)


USES = {
    "optimize": lambda design: optimize.main([design, "--out", "out"]),
    "check": lambda design: check.main([design, "draft.v"]),
    "optimize()": lambda design: evoharness.optimize(design, "out"),
    "check()": lambda design: evoharness.check(design, "draft.v"),
    "designs": evolve,
    "held_out": lambda design: evolve(design, "held_out"),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("file", ["popcount.v", "rtl/popcount.sv", "popcount/top.v"])
def test_a_name_that_could_be_either_is_refused(use, file, caplog):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).touch()
    with pytest.raises(UsageError, match=r"could be your design.*bundled:popcount"):
        USES[use]("popcount")
    with pytest.raises(Began):
        USES[use]("bundled:popcount")
    assert not caplog.text


@pytest.mark.parametrize("use", USES)
def test_in_a_clean_folder_the_bundled_design_is_used_and_said_to_be(use, caplog):
    with pytest.raises(Began):
        USES[use]("popcount")
    assert "Using the bundled design popcount" in caplog.text


def test_the_command_that_follows_a_refused_init_is_refused():
    with pytest.raises(UsageError, match="popcount/faster lies in a folder of that name"):
        optimize.main(["popcount", "--out", "popcount/faster"])


@pytest.mark.parametrize("use", ["optimize()", "check()", "designs"])
def test_a_path_is_never_a_bundled_name(use):
    with pytest.raises(UsageError, match=r"no design \./popcount"):
        USES[use](Path("./popcount"))


def test_a_run_in_a_folder_of_the_designs_name_is_no_design_of_the_users():
    Path("popcount").mkdir()
    Path("popcount/journal.jsonl").touch()
    Path("popcount/best.v").touch()
    with pytest.raises(Began):
        evoharness.check("popcount", "popcount/best.v")


def test_the_bundled_experiments_keep_their_designs_beside_a_users_folder():
    write_tiny(Path("alu"))
    write_tiny(Path("mac_array"))
    suites = [compose({}, f"experiment/{name}")[0]["suite"] for name in ("blocks", "mac1500")]
    assert {load_design(name).name for s in suites for name in s["designs"]} >= {"alu", "mac_array"}


def test_check_names_the_bundled_design_on_both_streams(tmp_path, cache):
    words = ["check", "counter", "draft.v", "--json", f"cache_dir={cache.folder}"]
    with running.spawn(*words, cwd=tmp_path) as process:
        out, err = process.communicate()
    assert '"design": "bundled:counter"' in out
    assert "Using the bundled design counter" in err
