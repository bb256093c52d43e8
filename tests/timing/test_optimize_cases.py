"""`init` and `optimize` on blocks that are easy to break, judged by each one's own testbench."""

import re
from pathlib import Path

import pytest

import evoharness
from evoharness import UsageError
from evoharness.eda_flow.design import load_design, read_source
from evoharness.eda_flow.frontend.guard import guard_parameters
from evoharness.eda_flow.gate.simulation.testbench import run_testbench
from evoharness.eda_flow.intake.folder import init_design
from evoharness.eda_flow.refusal import Refusal

CASES = Path(__file__).with_name("optimize_cases")


@pytest.fixture
def optimized(tmp_path, cache):
    def call(file, latency=0):
        init_design([CASES / file], tmp_path / "design", cache, latency=latency)
        settings = {"workers": 1, "limits": {"trials": 1}, "cache_dir": cache.folder}
        evoharness.optimize(tmp_path / "design", tmp_path / "out", **settings)
        best = tmp_path / "out" / "best.v"
        assert "rewritten by evoharness" in read_source(best)
        checked = evoharness.check(tmp_path / "design", best, cache_dir=cache.folder)
        assert (checked.accepted, checked.proof) == (True, "proved")
        return read_source(best), checked

    return call


def printed(folder, testbench, source):
    files = {"tb.v": read_source(CASES / testbench), "design.v": source}
    return run_testbench(folder, files).output


def test_an_initial_value_survives(optimized, tmp_path):
    assert "y=01e" in printed(tmp_path, "initial/tb.v", optimized("initial/gain.v")[0])


def test_a_released_bus_stays_released(optimized, tmp_path):
    best, _ = optimized("tristate/busdrv.v")
    shown = printed(tmp_path, "tristate/tb.v", best)
    assert shown == printed(tmp_path, "tristate/tb.v", read_source(CASES / "tristate/busdrv.v"))
    assert "bus=zz" in shown


def test_a_synchroniser_stays_as_it_is(optimized):
    best, _ = optimized("synchroniser/cdc.v")
    for name, source in (("s1", "gray_in"), ("s2", "s1")):
        assert f'(* ASYNC_REG = "TRUE", keep *) reg [7:0] {name};' in best
        bits = ", ".join(f"{source}[{bit}]" for bit in range(7, -1, -1))
        assert f"{name} <= {{{bits}}};" in re.sub(r"\s+", " ", best)


def test_a_valid_is_low_after_a_short_reset_however_late_the_data(optimized, tmp_path):
    best, checked = optimized("valid_reset/mul.v", latency=4)
    assert checked.latency["inputs"] > 0
    at_power_up = printed(tmp_path, "valid_reset/tb.v", best)
    assert re.findall(r"out_valid=(.)", at_power_up) == ["0"] * 5
    assert "results=0" in at_power_up
    assert "000000 <-" in printed(tmp_path, "valid_reset/tb_midrun.v", best)


def test_a_handshake_gets_no_latency(tmp_path, cache):
    with pytest.raises(UsageError, match=r"(?s)in_ready.*may_be_late"):
        init_design([CASES / "handshake/stage.v"], tmp_path / "design", cache, latency=2)


def test_what_is_right_at_one_width_fails_to_elaborate_at_another(tmp_path, cache):
    design, source = load_design(CASES / "parameter"), read_source(CASES / "parameter/bad.v")
    assert "p=0" in printed(tmp_path, "parameter/tb.v", source)
    with pytest.raises(Refusal, match="other_parameter_values"):
        printed(tmp_path, "parameter/tb.v", guard_parameters(design, source, cache))
