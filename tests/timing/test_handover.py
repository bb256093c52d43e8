"""What a run hands over: accepted today, guarded, marked if not proved, with its certificate."""

import json
import shlex
import sys
from dataclasses import replace

import pytest

import evoharness
from evoharness import UsageError
from evoharness.agents.designers import drafting
from evoharness.analysis.report.page import run_page
from evoharness.cli.check import main
from evoharness.eda_flow.judge import Judge
from evoharness.runs.suite import text_id
from evoharness.suites import setup
from evoharness.suites.timing import best
from tests.elaborating import elaborates
from tests.timing.scripted import InProcess
from tests.tiny import BASELINE, NO_CELLS, PIPELINED, write_tiny

ONE_ROUND = {"workers": 1, "limits": {"trials": 1}}
SIGN_OFF = {"designs": 2, "flow": "builtin"}
MARK = "a certificate of"


def certificate_of(source):
    return json.dumps({MARK: text_id(source)})


@pytest.fixture(autouse=True)
def proofs(monkeypatch):
    """A rewriter that certifies, and a gate for which nothing else proves a rewrite.

    A test may add to the list the sources that not even a certificate proves.
    """
    beyond_proof = []

    def rewrite(*arguments, real=drafting.rewrite):
        made = real(*arguments)
        return replace(made, certificate=certificate_of(made.source))

    def ruled(judge, judged):
        certified = judged.certificate == certificate_of(judged.source)
        if not judged.verdict.accepted:
            return judged
        if judged.source == BASELINE or (certified and judged.source not in beyond_proof):
            return replace(judged, verdict=replace(judged.verdict, proof="proved"))
        verdict = replace(judged.verdict, proof="simulated")
        if judge.accept == "proved":
            verdict = replace(verdict, accepted=False, stage="proof", reason="It is not proved.")
        return replace(judged, verdict=verdict)

    def tier1(judge, source, certificate="", real=Judge.tier1):
        judged = real(replace(judge, accept="simulated"), source)
        return ruled(judge, replace(judged, certificate=certificate))

    monkeypatch.setattr(drafting, "rewrite", rewrite)
    monkeypatch.setattr(Judge, "tier1", tier1)
    monkeypatch.setattr(Judge, "deep", ruled)
    monkeypatch.setattr(setup, "LocalPool", InProcess)
    monkeypatch.setattr(best, "LocalPool", InProcess)
    return beyond_proof


@pytest.fixture
def design(tmp_path):
    return write_tiny(tmp_path / "tiny")


@pytest.fixture
def optimize(design, tmp_path, cache):
    def call(**settings):
        settings = ONE_ROUND | NO_CELLS | settings
        return evoharness.optimize(design, tmp_path / "out", cache_dir=cache.folder, **settings)

    return call


@pytest.fixture
def search(design, tmp_path, cache):
    def call(**settings):
        suite = {"designs": [design], "target_mhz": None}
        settings |= {"workers": 1, "limits": {"trials": 2, "minutes": None}, "suite": suite}
        folder = tmp_path / "run"
        return evoharness.evolve("mac1500", run_dir=folder, cache_dir=cache.folder, **settings)

    return call


def submits(source, folder):
    (folder / "answer.v").write_text(source)
    script = f"import shutil; shutil.copy({str(folder / 'answer.v')!r}, 'design.v')"
    return {"name": "command", "command": [sys.executable, "-c", script], "sandbox": False}


def assert_certified(folder):
    rewrites = [file for file in folder.rglob("*.v") if file.read_text() != BASELINE]
    wanted = {f.with_suffix(".certificate.json"): certificate_of(f.read_text()) for f in rewrites}
    assert {file: file.read_text() for file in folder.rglob("*.certificate.json")} == wanted
    return {str(file.relative_to(folder)) for file in rewrites}


def test_optimize_leaves_a_certificate_beside_each_design_and_check_finds_it(
    optimize, design, cache
):
    run = optimize(signoff=SIGN_OFF, limits={"trials": 2})
    front = {row["path"] for row in run.summary["front"] if row["proof"] != "original"}
    assert assert_certified(run.folder) == {"best.v", "signoff/best.v", *front}
    assert evoharness.check(design, run.folder / "best.v", cache_dir=cache.folder).proof == "proved"
    assert "accept=" not in run.summary["check"]
    stored = {file.name for file in (run.folder / "texts").iterdir() if MARK in file.read_text()}
    kept = run.sql("FROM attempts WHERE proof IS NOT NULL")
    assert stored == set(kept["certificate"])
    assert len(kept) < len(run.sql("FROM attempts WHERE source IS NOT NULL"))
    assert MARK not in (run.folder / "journal.jsonl").read_text() + run_page(run.folder)
    assert evoharness.resume(run.folder).summary["front"] == run.summary["front"]


def test_a_resumed_optimize_drops_what_is_not_proved_with_its_certificate(optimize, proofs):
    run = optimize()
    first = run.summary
    proofs += (file.read_text() for file in (run.folder / "texts").iterdir())
    evoharness.resume(run.folder)
    assert assert_certified(run.folder) == set()
    assert "accept=simulated" in (run.folder / "result.txt").read_text()
    again = evoharness.resume(run.folder, accept="simulated").summary
    assert again["best_designs"]["tiny"] == first["best_designs"]["tiny"] | {"proof": "simulated"}


def test_designs_that_were_stored_with_no_certificate_are_made_again(optimize, monkeypatch):
    def uncertified(*arguments, real=drafting.rewrite):
        return replace(real(*arguments), certificate="")

    with monkeypatch.context() as patch:
        patch.setattr(drafting, "rewrite", uncertified)
        old = set(optimize(accept="simulated").sql("FROM attempts WHERE improved")["source"])
    run = optimize(limits={"trials": 2})
    assert old & set(run.sql("FROM attempts WHERE proof = 'proved'")["source"])
    assert "best.v" in assert_certified(run.folder)


def test_a_search_ends_with_the_fastest_design_that_is_still_accepted(search, proofs):
    run = search(signoff=SIGN_OFF)
    assert assert_certified(run.folder) == {"designs/tiny/best.v", "signoff/tiny/best.v"}
    objectives = ["margin", "solved", "correct_changes", "area", "pass_rate", "cpu_s"]
    assert list(run.sql("FROM objectives ORDER BY rank")["name"]) == objectives
    speeds = sorted(set(run.sql("FROM attempts WHERE improved")["fmax_mhz"]))
    proofs.append((run.folder / "designs/tiny/best.v").read_text())
    said = []
    summary = evoharness.resume(run.folder, log=said.append).summary
    assert summary["best_designs"]["tiny"]["fmax_mhz"] == speeds[-2]
    assert summary["signoff"]["tiny"]["fmax_mhz"] == speeds[-2]
    assert len(assert_certified(run.folder)) == 2
    assert any(line.startswith("Dropped") for line in said)
    with pytest.raises(UsageError, match="accept=simulated"):
        evoharness.resume(run.folder, accept="simulated")


def test_check_takes_an_unproved_design_only_when_told_to(design, tmp_path, cache, capsys):
    def check(*words):
        status = main([str(design), str(file), f"cache_dir={cache.folder}", *words])
        return status, capsys.readouterr().out

    file = tmp_path / "mine.v"
    file.write_text(PIPELINED)
    status, printed = check("--json")
    fields = [json.loads(printed)[key] for key in ("accepted", "stage", "proof", "fmax_mhz")]
    assert (status, fields) == (1, [False, "proof", "simulated", None])
    assert "add accept=simulated" in check()[1]
    status, printed = check("accept=simulated")
    assert status == 0
    assert printed.startswith("Accepted (simulated, not proved)")
    with pytest.raises(UsageError, match="accept: "):
        check("accept=anything")


def test_by_default_an_unproved_design_is_not_valid_and_not_kept(optimize, tmp_path):
    run = optimize(agent=submits(PIPELINED, tmp_path))
    assert set(run.attempts.select("outcome", "stage").rows()) == {("refused", "proof")}
    assert (run.folder / "best.v").read_text() == BASELINE


def test_under_accept_simulated_every_result_is_marked(optimize, search, tmp_path, cache):
    said = []
    settings = {"agent": submits(PIPELINED, tmp_path), "accept": "simulated", "log": said.append}
    optimized, searched = optimize(**settings), search(**settings)
    assert sum("x; simulated, not proved" in text for text in said) == 2
    for run in optimized, searched:
        assert run.summary["accept"] == run.summary["best_designs"]["tiny"]["proof"] == "simulated"
        assert "flow, not proved)" in run_page(run.folder)
    assert optimized.summary["front"][0]["proof"] == "simulated"
    words = shlex.split(optimized.summary["check"])
    assert main([*words[words.index("check") + 1 :], f"cache_dir={cache.folder}"]) == 0


PARITY = """\
module par #(parameter W = 8) (input clk, input rst, input [W-1:0] d, output reg p);
  always @(posedge clk) if (rst) p <= 0; else p <= ^d;
endmodule
"""
RIGHT_ONLY_AT_8 = """\
module par #(parameter W = 8) (input clk, input rst, input [W-1:0] d, output reg p);
  reg low, high;
  always @(posedge clk)
    if (rst) {low, high, p} <= 0;
    else {low, high, p} <= {^d[3:0], ^d[7:4], low ^ high};
endmodule
"""


@pytest.mark.parametrize("author", ["agent", "start"])
def test_a_design_fails_to_elaborate_where_it_was_not_checked(author, tmp_path, cache):
    design = tmp_path / "par"
    design.mkdir()
    (design / "baseline.v").write_text(PARITY)
    (design / "fast.v").write_text(RIGHT_ONLY_AT_8)
    (design / "design.yaml").write_text(
        "top: par\nbaseline: baseline.v\nclock: clk\nlatency: {inputs: {max: 1}}\n"
        "reset: {name: rst, active_low: false, asynchronous: false}\n"
        + "starts: {fast: fast.v}\n"
        * (author == "start")
    )
    common = {"cache_dir": cache.folder, "accept": "simulated"}
    if author == "agent":
        agent = submits(RIGHT_ONLY_AT_8, tmp_path)
        run = evoharness.optimize(design, tmp_path / "out", agent=agent, **ONE_ROUND, **common)
    else:
        settings = {"agent": submits(PARITY + "//", tmp_path), "suite": {"designs": [design]}}
        run = evoharness.evolve(
            "mac1500", run_dir=tmp_path / "out", **settings, **ONE_ROUND, **common
        )
    reported = run.summary["best_designs"]["par"]
    handed_over = [file for file in run.folder.rglob("*.v") if file.read_text() != PARITY]
    assert run.folder / reported["path"] in handed_over
    for file in handed_over:
        assert "low ^ high" in file.read_text()
        assert elaborates(file.read_text(), "par", ".W(8)", tmp_path) == {"icarus", "yosys"}
        assert not elaborates(file.read_text(), "par", ".W(16)", tmp_path)
        assert evoharness.check(design, file, **common).fmax_mhz == reported["fmax_mhz"]
