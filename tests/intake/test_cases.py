"""`init` takes the designs in `cases/`, and the gate then accepts each against itself."""

import shutil
from pathlib import Path

import pytest

from evoharness.cli import init
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.gate.checks import check_source
from evoharness.errors import UsageError
from tests.gate.bench import edit, whole_gate

CASES = Path(__file__).with_name("cases")


@pytest.fixture
def run_init(tmp_path, monkeypatch, capsys, cache):
    monkeypatch.chdir(shutil.copytree(CASES, tmp_path / "project"))
    monkeypatch.setattr(init, "UserCache", lambda: cache)

    def run(*arguments):
        assert init.main([*arguments, "--out", "design"]) == 0
        return load_design("design"), capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("arguments", "said", "right", "wrong"),
    [
        (["constant_always.v"], "constant_always.v:4 (always @* offset", "d + offset", "d + 6"),
        (["escaped_port.v"], "Top: m.", "^", "|"),
        (["fifo_ram.v"], "u_ram.mem (a memory of 1,024 words of 16 bits)", "] <= wd", "] <= ~wd"),
        (["fpga_init.v"], "Reset: none", "phase = 24'd0", "phase = 24'd9999999"),
        (["icg.v"], "y (a register on a gated or derived clock)", "a * b", "a * a"),
        (["string_param.v", "-P", 'MODE="SUB"'], "Top: string_param", "a - b", "b - a"),
        (["sv_import.sv"], "Top: sv_import", "a + b", "a | b"),
        (["sv_inside.sv"], "Top: sv_inside", "4'd11", "4'd12"),
        (["sv_param_int.sv"], "Top: sv_param_int", "a + b", "W'(a + b)"),
        (["sv_pkg.sv"], "rst_n (asynchronous, active low)", "> 16'd255", "> 16'd256"),
        (["sv_struct_port.sv"], "Top: sv_struct_port", "p.a + p.b", "p.a - p.b"),
        (["sv_sva.sv"], "rst_n (asynchronous, active low)", "ack <= req", "ack <= !req"),
        (["two_clocks.v"], "gain_cfg (a register on the clock cfg_clk)", "if (cfg_we)", ""),
        (["-f", "files.f"], "Top: add", "a + b + `BIAS", "a + b"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_it_is_taken_and_proved_and_a_fault_in_it_is_found(
    run_init, cache, arguments, said, right, wrong
):
    design, output = run_init(*arguments)
    assert said in output
    verdict = whole_gate(design, design.baseline, cache)
    assert (verdict.accepted, verdict.proof, verdict.warnings) == (True, "proved", ())
    verdict = check_source(design, edit(design.baseline, right, wrong), cache)
    assert (verdict.accepted, verdict.stage) == (False, "simulation")


def test_a_reset_with_no_if_is_refused_with_its_line_and_the_cure(run_init):
    with pytest.raises(UsageError, match=r"ternary_reset\.v:3 .*`if \(reset\) \.\.\. else"):
        run_init("ternary_reset.v")


def test_what_has_cuts_is_taken_with_no_latency(run_init):
    design, output = run_init("two_clocks.v", "--latency", "2")
    assert design.max_latency == 0
    assert "No latency may be added" in output
