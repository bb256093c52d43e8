"""No command replaces or deletes a file that it did not write, or that was changed since."""

import shutil

import polars as pl
import pytest

import evoharness
from evoharness import UsageError
from evoharness.cli import export, query, report
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.files import RECORD, NotOurs, Outputs
from evoharness.settings.config import Config, settle
from evoharness.settings.keywords import compose
from evoharness.suites.optimize.designs import KeptDesigns
from evoharness.suites.setup import Setup
from tests.cli.toy_suite import Toy
from tests.stored.test_release_0_2_0 import STORED, edit_header
from tests.tiny import NO_CELLS, write_tiny

EDIT = b"\n// mine\n"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def edit(file):
    with file.open("ab") as opened:
        opened.write(EDIT)


def refused(folder, name, action):
    before = contents(folder)
    with pytest.raises(UsageError, match=f"{name}.* Move it away"):
        action()
    assert contents(folder) == before


def test_a_folder_of_outputs_loses_only_unchanged_files_of_ours(tmp_path):
    outputs = Outputs(tmp_path, "run")
    outputs.write_folder("rtl", {"old.v": "1", "edited.v": "2", "sub/a b\n.v": "3"})
    edit(tmp_path / "rtl/edited.v")
    (tmp_path / "rtl/notes").write_text("mine")
    outputs.write_folder("rtl", {"sub/a b\n.v": "4"})
    assert contents(tmp_path / "rtl") == {
        "edited.v": b"2" + EDIT, "notes": b"mine", "sub/a b\n.v": b"4",
    }  # fmt: skip
    refused(tmp_path, "notes", lambda: outputs.write({"new": "5", "rtl/notes": "6"}))


def test_a_link_is_not_ours_even_if_it_leads_to_our_text(tmp_path):
    outputs = Outputs(tmp_path, "run")
    outputs.write({"a": "text"})
    (tmp_path / "a").rename(tmp_path / "b")
    (tmp_path / "a").symlink_to("b")
    with pytest.raises(NotOurs):
        outputs.write({"a": "other"})


def test_a_write_that_was_cut_short_leaves_the_old_file_ours(tmp_path, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    outputs = Outputs(tmp_path, "run")
    outputs.write({"a": "first"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("evoharness.files.write_whole", killed)
        outputs.write({"a": "second"})
    with (tmp_path / RECORD).open("a") as record:
        record.write("\nrun 12")
    outputs.write({"a": "third"})
    outputs.write({"a": "fourth"})
    assert (tmp_path / "a").read_text() == "fourth"


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    return evoharness.evolve(Toy(), run_dir=folder, workers=1, limits={"trials": 4}).folder


@pytest.fixture
def run(searched, tmp_path):
    return shutil.copytree(searched, tmp_path / "run")


@pytest.mark.parametrize("name", ["mine.v", "journal.jsonl", "summary.json"])
def test_query_replaces_only_its_own_table(run, name):
    def ask(sql, file):
        query.main([str(run), sql, "--parquet", str(run / file)])

    (run / "mine.v").write_text("module mine; endmodule")
    refused(run, name, lambda: ask("trials", name))
    for number in (1, 2):
        ask(f"SELECT {number}", "t.parquet")
    assert pl.read_parquet(run / "t.parquet").item() == 2


def test_an_export_of_the_views_writes_none_if_one_is_in_the_way(run):
    (run / "policies.parquet").write_text("mine")
    refused(run, "policies.parquet", lambda: query.main([str(run), "--export", str(run)]))


def test_report_replaces_only_its_own_unchanged_page(run):
    (run / "mine.html").write_text("<p>mine")
    refused(run, "mine.html", lambda: report.main([str(run), "--out", str(run / "mine.html")]))
    edit(run / "report.html")
    refused(run, "report.html", lambda: report.main([str(run)]))


def test_export_replaces_only_its_own_unchanged_files(run, tmp_path):
    out = tmp_path / "out"
    other = evoharness.open_run(run).genomes["id"].to_list()
    other.remove(evoharness.open_run(run).summary["champion_id"])
    export.main([str(run), "--out", str(out)])
    first = contents(out)
    export.main([str(run), "--out", str(out), "--genome", other[0]])
    assert contents(out)["genome.yaml"] != first["genome.yaml"]
    edit(out / "CLAUDE.md")
    refused(out, "CLAUDE.md", lambda: export.main([str(run), "--out", str(out)]))


def test_a_search_does_not_start_over_a_launch_json(tmp_path):
    (tmp_path / "launch.json").write_text('{"configurations": []}')
    limits = {"trials": 1}
    refused(tmp_path, "launch", lambda: evoharness.evolve(Toy(), run_dir=tmp_path, limits=limits))


@pytest.mark.parametrize("name", ["summary.json", "report.html"])
def test_a_search_does_not_go_on_over_an_edit(run, name):
    edit(run / name)
    refused(run, name, lambda: evoharness.resume(run, Toy(), limits={"trials": 6}))


def test_a_search_goes_on_beside_the_users_launch_json_and_database(run):
    (run / "launch.json").write_text("mine")
    edit(run / "run.duckdb")
    assert evoharness.resume(run, Toy(), limits={"trials": 6}).summary["trials"] == 6
    assert (run / "launch.json").read_text() == "mine"
    assert (run / "run.duckdb").read_bytes().endswith(EDIT)


@pytest.fixture(scope="module")
def optimized(tmp_path_factory, cache):
    home = tmp_path_factory.mktemp("optimized")
    settings = {"cache_dir": cache.folder, "workers": 1, "optimize": {"target_mhz": 1500}}
    return evoharness.optimize(
        write_tiny(home / "tiny"), home / "out", **settings | NO_CELLS
    ).folder


@pytest.mark.parametrize(
    "name", ["best.v", "best.certificate.json", "constraints.sdc", "result.txt", "front/original.v"]
)
def test_optimize_does_not_go_on_over_an_edit(optimized, tmp_path, name):
    out = shutil.copytree(optimized, tmp_path / "out")
    edit(out / name)
    refused(out, name, lambda: evoharness.resume(out))
    (out / name).rename(out / "mine")
    evoharness.resume(out)
    assert not (out / name).read_bytes().endswith(EDIT)


def test_an_edit_made_while_optimize_runs_stays(optimized, tmp_path, monkeypatch):
    def edit_then_update(designs):
        (out / "best.v").write_text("mine")
        return update(designs)

    out, update = shutil.copytree(optimized, tmp_path / "out"), KeptDesigns.update
    monkeypatch.setattr(KeptDesigns, "update", edit_then_update)
    with pytest.raises(UsageError, match=r"best\.v has been changed"):
        evoharness.resume(out)
    assert (out / "best.v").read_text() == "mine"


@pytest.mark.parametrize("text", ["my notes", '{"day": 1}\n'])
def test_optimize_does_not_take_a_users_journal_for_a_torn_one(optimized, tmp_path, text):
    (tmp_path / "journal.jsonl").write_text(text)
    design, goal = optimized.parent / "tiny", {"target_mhz": 1}
    refused(tmp_path, "journal", lambda: evoharness.optimize(design, tmp_path, optimize=goal))


@pytest.fixture
def old(tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    write_tiny(tmp_path / "tiny")
    folder = shutil.copytree(STORED / "optimize", tmp_path / "old")
    flow = Setup(settle(Config, *compose({"cache_dir": cache.folder}))).flow
    tools = require_tools("iverilog") | flow.prepare()
    edit_header(folder / "optimize.jsonl", lambda header: header["identity"].update(tools=tools))
    return folder


@pytest.mark.parametrize("name", ["best.v", "constraints.sdc", "front/attempt_9.v"])
def test_an_edited_design_of_release_0_2_0_stays_where_it_is(old, name, cache):
    edit(old / name)
    for _ in range(2):
        with pytest.raises(UsageError, match=rf"^\S*{name} [^/]* Move it away"):
            evoharness.resume(old, cache_dir=cache.folder, limits={"trials": 1})
    assert (old / name).read_bytes().endswith(EDIT)


def test_what_cannot_be_checked_in_a_folder_of_release_0_2_0_is_copied_first(old, cache):
    edit(old / "result.txt")
    (old / "result.txt.bak").write_text("mine too")
    (old / "report.html").write_bytes(b'<meta name="generator" content="evoharness">' + EDIT)
    report.main([str(old)])
    evoharness.resume(old, cache_dir=cache.folder, limits={"trials": 1})
    kept = {name for name, data in contents(old).items() if data.endswith(EDIT)}
    assert kept == {"result.txt.bak1", "report.html.bak"}
    assert (old / "result.txt.bak").read_text() == "mine too"


def test_an_edited_design_of_a_search_of_release_0_2_0_stays_where_it_is(old, cache):
    folder = shutil.copytree(STORED / "search", old.parent / "search")
    (folder / "designs/tiny").mkdir(parents=True)
    (folder / "designs/tiny/best.v").write_text("mine")
    refused(folder, "best.v", lambda: evoharness.resume(folder, cache_dir=cache.folder))
