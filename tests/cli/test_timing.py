"""The whole path, with the real tools and the rewriter, on a tiny design."""

import json
import shlex
import shutil

import pytest

from tests.cli.running import evoharness, rows, spawn, summary
from tests.tiny import BASELINE, NO_CELLS_OVERRIDE, PIPELINED, SHORT_TRIALS, WRONG, write_tiny
from tests.waiting import wait_until


@pytest.fixture
def design(tmp_path):
    return write_tiny(tmp_path / "mon modèle")


@pytest.fixture
def cached(cache):
    return f"cache_dir={cache.folder}"


def test_a_run_ends_with_a_faster_design_that_check_accepts_and_optimize_can_use(
    design, cached, tmp_path
):
    run = tmp_path / "run"
    tiny = [f"suite.designs=[{design}]", "suite.target_mhz=null", "limits.trials=8", *SHORT_TRIALS]
    # The built-in flow stands in for the routed one, so the sign-off must pick the same design.
    signoff = ["signoff.designs=2", "flow@signoff.flow=builtin"]
    said = evoharness("+experiment=mac1500", *tiny, *signoff, cached, f"run_dir={run}")
    best = summary(run)["best_designs"]["tiny"]
    assert summary(run)["signoff"]["tiny"]["fmax_mhz"] == best["fmax_mhz"]
    assert best["fmax_mhz"] > 1.2 * best["baseline_fmax_mhz"]
    assert f"{best['fmax_mhz']:,.0f} MHz ({best['label']}" in said
    assert (run / "report.html").stat().st_size
    moved = shutil.move(run, tmp_path / "moved")
    fresh = f"cache_dir={tmp_path / 'another cache'}"
    checked = json.loads(evoharness("check", design, moved / best["path"], "--json", fresh))
    assert checked["accepted"]
    assert checked["fmax_mhz"] == pytest.approx(best["fmax_mhz"])

    out = tmp_path / "out"
    evoharness("optimize", design, "--out", out, "--run", moved, "limits.trials=1", cached)
    genomes = {row["id"]: row["genome"] for row in rows(out, "genome")}
    (picked,) = {row["genome_id"] for row in rows(out, "trial")}
    assert genomes[picked] == summary(moved)["champion"]
    assert sum("round" in row["memory"] for row in rows(out, "step")) == 1

    (design / "tiny.v").write_text(PIPELINED)
    assert "design tiny changed" in evoharness("resume", moved, "limits.trials=30", status=2)


def test_check_refuses_with_status_1_and_no_figure(design, cached, tmp_path):
    (tmp_path / "wrong.v").write_text(WRONG)
    checked = json.loads(
        evoharness("check", design, tmp_path / "wrong.v", "--json", cached, status=1)
    )
    assert (checked["accepted"], checked["fmax_mhz"]) == (False, None)
    assert "cycle" in checked["reason"]


def test_a_file_saved_as_utf_16_is_told_so(design, cached, tmp_path):
    (tmp_path / "wide.v").write_text(BASELINE, encoding="utf-16")
    assert "UTF-16" in evoharness("check", design, tmp_path / "wide.v", cached, status=1)


def test_optimize_survives_a_kill_and_leaves_its_evidence(design, cached, tmp_path):
    out = tmp_path / "out"
    settings = ["optimize.patience=3", NO_CELLS_OVERRIDE, cached]
    with spawn("optimize", design, "--out", out, *settings) as process:
        before = wait_until(lambda: rows(out, "trial"))
        process.kill()
    evoharness("resume", out)
    attempts = rows(out, "trial")
    assert attempts[: len(before)] == before
    assert sorted(a["id"] for a in attempts) == list(range(len(attempts)))
    result = summary(out)
    best = result["best_designs"]["tiny"]
    speeds = [a["attempts"][0].get("fmax_mhz", 0) for a in attempts]
    assert best["fmax_mhz"] in speeds
    assert best["fmax_mhz"] >= 0.95 * max(speeds)
    assert (out / result["front"][0]["path"]).read_text() == (out / "best.v").read_text()
    assert "create_clock" in (out / "constraints.sdc").read_text()
    assert (out / "result.txt").read_text().count("Critical path:") == 2
    repeat = shlex.split(result["check"])[3:]
    assert f"{best['fmax_mhz']:,.0f} MHz" in evoharness(*repeat, cached)


def test_optimize_says_so_when_nothing_fits_the_area_cap(design, cached, tmp_path):
    capped = ["optimize.max_area_um2=1", "optimize.patience=2", NO_CELLS_OVERRIDE, cached]
    said = evoharness("optimize", design, "--out", tmp_path / "out", *capped)
    assert "nothing beat the original" in said
    assert "over 1 um2 was kept, and the original is over that" in said
    assert (tmp_path / "out" / "best.v").read_text() == BASELINE


def test_optimize_stops_at_a_target_that_is_already_met(design, cached, tmp_path):
    evoharness("optimize", design, "--out", tmp_path / "out", "optimize.target_mhz=100", cached)
    assert summary(tmp_path / "out")["attempts"] == 0
