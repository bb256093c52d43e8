"""The designs here are model-written and model-labelled."""

import pytest

from evoharness.cli import init
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.gate.handshake import is_handshake_name
from evoharness.errors import UsageError
from tests.gate.bench import block, edit

STAGE = """module block(input clk, rst, in_valid, output in_ready, input [2:0] a, b,
    output reg out_valid, input out_ready, output reg [5:0] y);
  assign in_ready = !out_valid || out_ready;
  always @(posedge clk)
    if (rst) out_valid <= 0;
    else if (in_ready) begin out_valid <= in_valid; y <= a * b; end
endmodule"""
HANDSHAKES = """in_ready s_axis_tready awready S_AXI_ARREADY HREADYOUT PREADY rdy rdy0 readyOut
    oReady dataready gnt grant_o granted ack wb_ack_o ACKn busy almost_full afull wfull full_n
    fifoFull waitrequest avs_waitrequest_n stall_o stalled"""
OTHERS = """already fullscale full_scale stack track feedback back packet install steady awful
    fully flagrant out_valid readdata result waiting_list"""


def test_a_handshake_is_known_by_a_whole_word_of_its_name():
    assert [name for name in HANDSHAKES.split() if not is_handshake_name(name)] == []
    assert [name for name in OTHERS.split() if is_handshake_name(name)] == []


def test_init_refuses_latency_and_its_advice_works(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(init, "UserCache", lambda: cache)
    (tmp_path / "stage.v").write_text(STAGE)
    words = [str(tmp_path / "stage.v"), "--out", str(tmp_path / "out"), "--latency", "2"]
    advice = r"`in_ready`.*`may_be_late: \[in_ready\]` in design.yaml.*--may-be-late in_ready"
    with pytest.raises(UsageError, match=advice):
        init.main(words)
    assert not (tmp_path / "out").exists()
    assert init.main([*words, "--may-be-late", "in_ready"]) == 0
    design = load_design(tmp_path / "out")
    assert (design.may_be_late, design.max_latency) == (("in_ready",), 2)


def test_an_older_folder_is_checked_when_it_is_used(cache):
    assert check_source(block(STAGE, reset="synchronous"), STAGE, cache).accepted
    with pytest.raises(UsageError, match="handshake on `in_ready`:"):
        check_source(block(STAGE, reset="synchronous", latency=1), STAGE, cache)


def test_an_output_that_gates_the_taking_of_inputs_is_a_handshake_under_any_name(cache):
    source = edit(STAGE, "in_ready", "take")
    with pytest.raises(UsageError, match="handshake on `take`:"):
        check_source(block(source, reset="synchronous", latency=1), source, cache)


def test_a_flag_that_is_computed_from_data_is_no_handshake(cache):
    source = """module block(input clk, rst, en, input [3:0] a, output over, output reg [3:0] n);
      wire [4:0] sum = n + a; assign over = sum[4];
      always @(posedge clk) if (rst) n <= 0; else if (en && !over) n <= sum; endmodule"""
    assert check_source(block(source, reset="synchronous", latency=1), source, cache).accepted


def test_only_an_output_may_be_late(cache):
    with pytest.raises(UsageError, match="`out_ready`, under may_be_late"):
        check_source(block(STAGE, reset="synchronous", may_be_late=["out_ready"]), STAGE, cache)
