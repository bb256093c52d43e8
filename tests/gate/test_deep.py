import re

import pytest

from evoharness.eda_flow.gate.checks import check_source
from tests.gate.bench import DESIGN, PIPELINED, adding, block, edit, proof_of, tally, whole_gate

RARE = {
    "one bit narrower": tally("total <= next", "total <= next[W-2:0]"),
    "input word": tally("if (go)", "if (go && key != 32'h9e3779b9)"),
    "input word in nested tests": tally(
        "total <= next;",
        """begin total <= next; if (key[7:0] == 8'hb9) if (key[15:8] == 8'h79)
        if (key[23:16] == 8'h37) if (key[31:24] == 8'h9e) total <= total; end""",
    ),
    "two input words in turn": adding(
        "always @(posedge clk) armed <= key == 32'h12345678;",
        tally("  wire go = en,", "reg armed; wire go = en && !(armed && key == 32'h9abcdef1),"),
    ),
    "one state": tally("if (go)", "if (go && total != 20'hb6d2f)"),
    "late count": adding(
        "always @(posedge clk or negedge rst_n) if (!rst_n) age <= 0; else age <= age + 1;",
        tally("  wire go = en,", "reg [19:0] age; wire go = en && age != 250007,"),
    ),
    "long idle": adding(
        "always @(posedge clk or negedge rst_n) if (!rst_n) idle <= 0;"
        " else idle <= en || clear ? 0 : idle + 1;",
        tally("  wire go = en,", "reg [19:0] idle; wire go = en || idle == 70001,"),
    ),
    "X at an input word": tally("<= low ?", "<= key == 32'h9e3779b9 ? 20'bx : low ?"),
}


@pytest.mark.parametrize("source", RARE.values(), ids=RARE)
def test_a_rare_fault_is_never_proved_and_the_deep_check_finds_it(source, cache):
    verdict = whole_gate(DESIGN, source, cache)
    assert (verdict.accepted, verdict.stage) == (False, "deep"), verdict.reason
    assert re.search(r"At cycle [\d,]+.*wanted", verdict.reason)


def test_a_design_that_is_wrong_only_in_its_first_cycles_is_not_proved(cache):
    unreset = edit(PIPELINED, "{go, wipe} <= 0", "{go, wipe} <= 2'b10")
    assert proof_of(DESIGN, unreset, cache, latency={"S": 0, "D": 1}).obstacle


def test_a_pipelined_loop_is_proved(cache):
    verdict = whole_gate(DESIGN, PIPELINED, cache)
    assert (verdict.accepted, verdict.proof, verdict.warnings) == (True, "proved", ())
    assert verdict.latency == {"S": 0, "D": 1}


def test_a_restructured_feed_forward_design_with_no_reset_is_proved(cache):
    header = "module block(input clk, input [5:0] a, b, c, output reg [12:0] y);"
    design = block(f"{header} always @(posedge clk) y <= a * b + c; endmodule", latency=2)
    staged = f"""{header} reg [12:0] low, high;
        always @(posedge clk) begin
          low <= a * b[2:0] + c; high <= a * b[5:3]; y <= low + (high << 3);
        end endmodule"""
    verdict = whole_gate(design, staged, cache)
    assert (verdict.accepted, verdict.proof, verdict.latency) == (True, "proved", {"inputs": 1})


def test_a_machine_with_its_state_encoded_otherwise_is_proved(cache):
    header = "module block(input clk, rst, output tick); reg [3:0] s;"
    design = block(
        f"{header} always @(posedge clk) s <= rst || s == 9 ? 0 : s + 1;"
        "assign tick = s == 9; endmodule",
        reset="synchronous",
    )
    down = edit(design.baseline, "rst || s == 9 ? 0 : s + 1", "rst || s == 3 ? 12 : s - 1")
    verdict = whole_gate(design, edit(down, "tick = s == 9", "tick = s == 3"), cache)
    assert (verdict.accepted, verdict.proof) == (True, "proved")


def test_a_block_with_no_clock_passes_the_whole_gate(cache):
    source = "module block(input [7:0] a, b, output [8:0] y); assign y = a + b; endmodule"
    verdict = whole_gate(block(source, clock=None), edit(source, "a + b", "a - ~b + 511"), cache)
    assert (verdict.accepted, verdict.proof) == (True, "proved"), verdict.reason


LOCKED = """module block(input clk, rst, input [15:0] word, output reg [7:0] y);
  reg [3:0] right;
  always @(posedge clk)
    if (rst) {right, y} <= 0;
    else if (right == 8) y <= y + word[7:0];
    else right <= word == 16'h5a30 + right ? right + 1 : 0;
endmodule"""
UNLOCK = "rst,word\n0,0\n1,0\n" + "".join(f"0,{0x5A30 + n:#x}\n" for n in range(8)) + "0,x\n" * 40
BENCH = """module bench; reg clk = 0, rst = 1; reg [15:0] word = 0; wire [7:0] y; integer n;
  block dut(clk, rst, word, y);
  always #5 clk = ~clk;
  initial begin
    for (n = 0; n < 40; n = n + 1) @(negedge clk) begin rst = 0; word = 16'h5a30 + n; end
    $finish;
  end
endmodule"""


def test_an_unproved_verdict_warns_when_most_of_the_baseline_slept(cache):
    long = edit(LOCKED, "[3:0] right", "[11:0] right", "right == 8", "right == 4000")
    source = edit(long, "y + word", "y ^ word")
    verdict = whole_gate(block(long, reset="synchronous"), source, cache, accept="simulated")
    assert (verdict.accepted, verdict.proof) == (True, "simulated")
    assert re.search(r"of the baseline's 20 register bits unmoved, in .*y", verdict.warnings[0])


@pytest.mark.parametrize("own", [{"stimulus": UNLOCK}, {"testbench": BENCH}], ids=["csv", "bench"])
def test_a_designs_own_stimulus_wakes_it(own, cache):
    wrong = edit(LOCKED, "y + word", "y ^ word")
    assert check_source(block(LOCKED, reset="synchronous"), wrong, cache).accepted
    assert not check_source(block(LOCKED, reset="synchronous", **own), wrong, cache).accepted


def test_a_reset_within_the_stimulus_may_be_obeyed_early(cache):
    design = block(LOCKED, reset="synchronous", latency=2, stimulus=UNLOCK + UNLOCK[9:])
    early = edit(
        LOCKED,
        "  always @(posedge clk)\n    if (rst)",
        "reg r; reg [15:0] w; always @(posedge clk) {r, w} <= {rst, word};\n"
        "always @(posedge clk) if (rst | r)",
        "word[7:0]",
        "w[7:0]",
        "word ==",
        "w ==",
    )
    verdict = whole_gate(design, early, cache)
    assert (verdict.accepted, verdict.warnings) == (True, ()), verdict.reason
