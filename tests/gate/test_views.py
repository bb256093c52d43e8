"""What only a simulator, or only another instance, would show of a candidate."""

import pytest

from evoharness.eda_flow.gate.checks import check_source
from tests.gate.bench import block, edit, proof_of, whole_gate

THRESHOLD = """module block(input clk, rst, set, input [7:0] a, b, output reg [7:0] y);
    reg [7:0] limit; always @(posedge clk) if (set) limit <= b;
    always @(posedge clk) if (rst) y <= 0; else if (a > limit) y <= y + a;
    endmodule"""


def test_an_if_on_a_register_that_is_written_only_after_the_reset_hides_its_x(cache):
    design = block(THRESHOLD, reset="synchronous")
    assert whole_gate(design, THRESHOLD, cache).accepted
    spreading = edit(THRESHOLD, "if (a > limit) y <= y + a", "y <= a > limit ? y + a : y")
    assert "Icarus" in check_source(design, spreading, cache).reason


SUM = """module block(input clk, rst, input [15:0] a, b, output reg [15:0] y);
    always @(posedge clk) if (rst) y <= 0; else begin y <= y + (a ^ b); /*MORE*/ end
    endmodule"""


@pytest.mark.parametrize(
    ("only_simulated", "accepted"),
    [("if ({a, b} == 32'h12345678) y <= 0;", False), ("if (a == b) y <= y;", True)],
)
def test_the_logic_that_only_a_simulator_reads_is_proved_too(only_simulated, accepted, cache):
    source = edit(SUM, "/*MORE*/", f"\n`ifndef SYNTHESIS\n{only_simulated}\n`endif\n")
    assert whole_gate(block(SUM, reset="synchronous"), source, cache).accepted == accepted


OFFSET = """module block #(parameter W = 8, parameter K = 3)
    (input clk, input [W-1:0] a, output reg [W-1:0] y); always @(posedge clk) y <= a + K;
    endmodule"""


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (("W = 8, parameter K = 3", "K = 3, parameter W = 8"), "in their order: W, K"),
        (("W = 8", "W = 12"), "`W` has lost the baseline's default"),
    ],
)
def test_an_instance_gets_the_same_parameters_by_position_and_by_default(change, reason, cache):
    design = block(OFFSET, parameters={"W": 12})
    assert check_source(design, OFFSET, cache).accepted
    assert reason in check_source(design, edit(OFFSET, *change), cache).reason


def test_a_write_past_the_end_of_a_memory_is_dropped_in_the_netlist_too(cache):
    source = """module block(input clk, we, input [2:0] wa, input [1:0] ra, d, output reg [1:0] y);
        reg [1:0] words [0:3];
        always @(posedge clk) begin if (we) words[wa] <= d; y <= words[ra]; end endmodule"""
    assert "netlist is proved" in whole_gate(block(source), source, cache).reason


@pytest.mark.parametrize("words", [3, 4])
def test_a_rare_read_past_the_end_of_a_memory_is_an_x(words, cache):
    inside = f"""module block(input clk, we, input [1:0] at, input [31:0] d, output reg [3:0] y);
        reg [3:0] words [0:{words - 1}];
        always @(posedge clk) begin if (we) words[at] <= d; y <= words[at]; end endmodule"""
    outside = edit(inside, "y <= words[at]", "y <= words[{d == 7654321, at}]")
    assert proof_of(block(inside), outside, cache).obstacle
    assert whole_gate(block(outside), inside, cache).accepted
    assert whole_gate(block(outside), outside, cache).accepted
