"""`optimize` as a run, with the real tools on a tiny design."""

import shutil
import sys
from concurrent.futures import Future
from dataclasses import replace
from types import SimpleNamespace

import pytest

import evoharness
from evoharness import StopRun, UsageError
from evoharness.analysis.export import export
from evoharness.analysis.report.page import run_page, write_report
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.judge import Judge
from evoharness.runs.trial import fulfil
from evoharness.suites import setup
from evoharness.suites.setup import OptimizeSetup
from tests.cli.running import rows
from tests.cli.toy_suite import Toy
from tests.models.scripted_server import KEY, ScriptedServer, call
from tests.technology.toy import liberty
from tests.tiny import BASELINE, NO_CELLS, PIPELINED, write_tiny

ONE_ROUND = {"workers": 1, "limits": {"trials": 1}} | NO_CELLS


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("design") / "tiny")


@pytest.fixture(scope="module")
def optimize(design, cache):
    def call(out, **settings):
        return evoharness.optimize(design, out, cache_dir=cache.folder, **ONE_ROUND | settings)

    return call


@pytest.fixture(scope="module")
def finished(optimize, tmp_path_factory):
    return optimize(tmp_path_factory.mktemp("finished"))


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished.folder, tmp_path / "out")


def course(run):
    return run.attempts.sort("trial_id").drop("run_id", "cpu_s").to_dicts()


def best_mhz(run):
    return run.summary["best_designs"]["tiny"]["fmax_mhz"]


def fastest_mhz(run):
    """The design that is handed over may be a smaller one, within the flow's noise of this."""
    return run.attempts["fmax_mhz"].max()


def test_it_opens_as_a_run_whose_report_is_about_the_design(finished, tmp_path):
    assert len(finished.attempts) == finished.summary["attempts"] > 3
    assert 0.95 * fastest_mhz(finished) <= best_mhz(finished) <= fastest_mhz(finished)
    assert finished.summary["ended_by"] == "limits.trials was reached"
    page = run_page(finished.folder).partition("</main>")[0].partition("<main>")[2]
    assert f"to {best_mhz(finished):,.0f}\xa0MHz" in page
    assert "Placements are written" not in page
    assert "champion" not in page.lower()
    assert "tier1_check" in export(finished.folder, tmp_path).paths[-1].read_text()


def test_a_journal_cut_anywhere_resumes_to_the_same_attempts(finished, out, optimize):
    whole = (out / "journal.jsonl").read_bytes()
    first_line = whole.index(b"\n") + 1
    for cut in (0, first_line, len(whole) * 7 // 10, len(whole) * 9 // 10):
        (out / "journal.jsonl").write_bytes(whole[:cut])
        assert course(optimize(out)) == course(finished)
        assert (out / "best.v").read_text() == (finished.folder / "best.v").read_text()


def test_the_latest_settings_are_those_that_resume_uses(finished, out, optimize):
    optimize(out, optimize={"target_mhz": 100}, limits={"trials": 2})
    resumed = evoharness.resume(out)
    assert resumed.summary["ended_by"] == "the target clock was reached"
    assert course(resumed) == course(finished)


def test_a_design_that_the_gate_now_refuses_is_dropped_everywhere(finished, out, monkeypatch):
    def deep(judge, judged, real=Judge.deep):
        judged = real(judge, judged)
        refusal = replace(judged.verdict, accepted=False, reason="it loses data")
        return replace(judged, verdict=refusal) if judged.source == refused else judged

    def pool(_, attempt, __):
        """A worker's process would not have this gate."""
        return SimpleNamespace(
            submit=lambda *arguments: fulfil(Future(), lambda: attempt(*arguments)), close=list
        )

    refused = (out / "best.v").read_text()
    monkeypatch.setattr(Judge, "deep", deep)
    monkeypatch.setattr(OptimizeSetup, "pool", pool)
    resumed = evoharness.resume(out)
    assert best_mhz(resumed) == resumed.summary["front"][0]["fmax_mhz"] <= fastest_mhz(finished)
    assert refused not in [file.read_text() for file in out.rglob("*.v")]
    assert "it loses data" in (out / "result.txt").read_text()
    assert f"to {best_mhz(resumed):,.0f}\xa0MHz" in run_page(out)


def test_stored_figures_give_way_to_those_of_the_flow_as_it_is_now(finished, out, monkeypatch):
    def tier2(flow, *arguments, real=BuiltinFlow.tier2):
        timing = real(flow, *arguments)
        return replace(timing, period_ns=2 * timing.period_ns)

    monkeypatch.setattr(BuiltinFlow, "tier2", tier2)
    said = []
    speeds = [row["fmax_mhz"] for row in evoharness.resume(out, log=said.append).summary["front"]]
    was = fastest_mhz(finished)
    assert f"was {was:,.0f} MHz, and is now {was / 2:,.0f}" in "".join(said)
    assert speeds == pytest.approx([row["fmax_mhz"] / 2 for row in finished.summary["front"]])


def test_other_tools_or_another_area_cap_are_refused_by_name(out, optimize, monkeypatch):
    before = (out / "journal.jsonl").read_bytes()
    with pytest.raises(UsageError, match=r"optimize\.max_area_um2 changed.*another --out"):
        optimize(out, optimize={"max_area_um2": 300})
    monkeypatch.setattr(setup, "require_tools", lambda *names: dict.fromkeys(names, "99"))
    with pytest.raises(UsageError, match=r"tools\.iverilog changed"):
        evoharness.resume(out)
    assert (out / "journal.jsonl").read_bytes() == before


def test_it_goes_on_with_another_target_or_a_renamed_folder_but_no_other_contract(
    finished, tmp_path, cache
):
    def edit(file, old, new):
        file.write_text(file.read_text().replace(old, new))

    settings = {"cache_dir": cache.folder, **ONE_ROUND}
    design, moved = write_tiny(tmp_path / "tiny"), tmp_path / "renamed"
    edit(design / "design.yaml", "name: tiny\n", "")
    evoharness.optimize(design, design / "faster", **settings)
    design.rename(moved)
    said = []
    assert course(evoharness.resume(moved / "faster", log=said.append)) == course(finished)
    assert "own copy" in said[0]
    edit(moved / "design.yaml", "2600", "3000\ndescription: Mine.")
    assert best_mhz(evoharness.optimize(moved, moved / "faster", **settings)) == best_mhz(finished)
    edit(moved / "design.yaml", "max: 2", "max: 1")
    edit(moved / "tiny.v", "a ^ b", "a | b")
    with pytest.raises(UsageError) as refusal:
        evoharness.resume(moved / "faster")
    assert str(refusal.value) == (
        "this run cannot go on, because design.baseline changed; design.latency.inputs.max changed "
        "from 2 to 1. Undo that, or start again with another --out."
    )


def test_the_users_own_library_is_never_changed_or_lost_on_going_on(tmp_path, cache):
    design, out = write_tiny(tmp_path / "tiny"), tmp_path / "out"
    (design / "cells.lib").write_bytes(liberty())
    with (design / "design.yaml").open("a") as contract:
        contract.write("liberty: cells.lib\n")
    evoharness.optimize(design, out, cache_dir=cache.folder, optimize={"target_mhz": 1})
    with (design / "design.yaml").open("a") as contract:
        contract.write("dont_use: '*_4'\n")
    with pytest.raises(UsageError, match=r"design\.dont_use changed"):
        evoharness.resume(out)
    design.rename(tmp_path / "renamed")
    with pytest.raises(UsageError, match="Name the design's new place"):
        evoharness.resume(out)


def test_a_stuck_attempt_is_named_and_its_family_is_not_tried_again(optimize, tmp_path):
    said, agent = [], {"name": "command", "command": ["sleep", "600"], "sandbox": False}
    with pytest.raises(StopRun, match="trial_minutes"):
        optimize(tmp_path, agent=agent, limits={"trial_minutes": 0.002}, log=said.append)
    steps = [row["memory"] for row in rows(tmp_path, "step") if row["orders"]]
    stuck = [line for line in said if line.startswith("Stuck: ")]
    assert len({step["assignment"]["family"] for step in steps}) == len(stuck) == 5


def test_a_search_and_an_optimize_never_share_a_folder_or_a_comparison(out, optimize, tmp_path):
    search = evoharness.evolve(Toy(), run_dir=tmp_path / "search", limits={"trials": 9})
    with pytest.raises(UsageError, match="holds a search"):
        optimize(search.folder)
    with pytest.raises(UsageError, match="already holds a run"):
        evoharness.evolve(Toy(), run_dir=out)
    assert write_report([tmp_path]) == search.folder / "report.html"
    assert "Over 1 seed, the mean margin" in write_report([search.folder, out]).read_text()


def test_on_dask_it_makes_the_same_attempts_and_signs_off_its_front(finished, optimize, tmp_path):
    # The built-in flow stands in for the routed one, so the sign-off must pick the same design.
    run = optimize(tmp_path, executor="dask", signoff={"designs": 2, "flow": "builtin"})
    assert course(run) == course(finished)
    assert run.summary["signoff"]["tiny"]["fmax_mhz"] == best_mhz(finished)


def test_five_outages_in_a_row_stop_it_with_their_cause(optimize, tmp_path):
    agent = {
        "name": "command",
        "command": [sys.executable, "-c", "exit('no licence')"],
        "sandbox": False,
    }
    with pytest.raises(StopRun, match="no licence"):
        optimize(tmp_path, agent=agent)
    assert len(rows(tmp_path, "trial")) == 5
    assert (tmp_path / "best.v").read_text() == BASELINE
    assert "Nothing has beaten the original design so far" in run_page(tmp_path)


def test_a_model_is_paid_until_the_limit_and_its_run_replays(optimize, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with ScriptedServer(lambda _: call("submit", verilog=PIPELINED)) as server:
        agent = {"name": "claude", "base_url": server.url}
        paid = optimize(tmp_path / "paid", agent=agent)
        assert paid.summary["cost_usd"] == pytest.approx(server.billed_usd)
        with pytest.raises(StopRun, match=r"no trial had ended when limits\.usd was reached"):
            optimize(tmp_path / "broke", agent=agent, limits={"usd": 0.001})
    assert (paid.folder / "best.v").read_text() == PIPELINED
    replayed = optimize(tmp_path / "replayed", agent=agent | {"replay": paid.folder})
    assert course(replayed) == course(paid)


def test_a_run_that_the_money_ended_replays_to_the_same_end(optimize, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    reply = replace(call("submit", verilog=PIPELINED), output_tokens=1000)
    with ScriptedServer(lambda _: reply) as server:
        agent = {"name": "claude", "base_url": server.url}
        paid = optimize(tmp_path / "paid", agent=agent, limits={"usd": 0.085})
    agent |= {"replay": paid.folder}
    replayed = optimize(tmp_path / "replayed", agent=agent, limits={"usd": 0.085})
    assert replayed.summary["ended_by"] == paid.summary["ended_by"] == "limits.usd was reached"
    assert course(replayed) == course(paid)
