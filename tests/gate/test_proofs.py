"""Proofs with no certificate: by guessed matches, and by an author's hints."""

import re

import pytest

from benchmarks.gate_exhaustive import examine
from evoharness.eda_flow.design import load_design
from tests.gate.accumulators import ARRAYS
from tests.gate.bench import block, edit, proof_of, whole_gate


@pytest.mark.parametrize("name", ["carry-save with no enable", "skewed", "skewed carry-save"])
def test_an_accumulator_in_another_form_needs_no_hint(name, cache):
    source, latency = ARRAYS[name]
    assert not proof_of(load_design("mac_array"), source, cache, latency=latency).obstacle


WIDE = block(
    """module block(input clk, rst, go, output done); reg [47:0] count;
    always @(posedge clk) if (rst) count <= 0; else count <= count + go;
    assign done = count == 48'h9e3779b97f4a; endmodule""",
    reset="synchronous",
)
DOWN = """module block(input clk, rst, go, output done); reg [47:0] left;
    always @(posedge clk) if (rst) left <= 48'h9e3779b97f4a; else left <= left - go;
    assign done = left == 0; HINT endmodule"""
COUNT = "wire [47:0] hint_count = 48'h9e3779b97f4a - left;"


@pytest.mark.parametrize(
    ("hint", "proved"), [("", False), (COUNT, True), (edit(COUNT, "left", "left[46:0]"), False)]
)
def test_a_hint_names_state_that_simulation_never_reaches(hint, proved, cache):
    assert (not proof_of(WIDE, edit(DOWN, "HINT", hint), cache).obstacle) == proved


TIMER = block(
    """module block(input clk, rst, go, input [15:0] a, b, output reg [31:0] y); reg [31:0] n;
    always @(posedge clk) if (rst) {n, y} <= 0;
    else if (go) begin n <= n == 32'd3999999999 ? 0 : n + 1;
      if (n == 32'd3999999999) y <= a * b; end
    endmodule""",
    reset="synchronous",
)
EARLY = """module block(input clk, rst, go, input [15:0] a, b, output reg [31:0] y);
    reg [31:0] n; reg last;
    always @(posedge clk) if (rst) {n, y, last} <= 0;
    else if (go) begin
      n <= last ? 0 : n + 1; last <= n == 32'd3999999998;
      if (last) y <= a * b[7:0] + (a * b[15:8] << 8);
    end
    wire invariant_last = last == (n == 32'd3999999999);
    endmodule"""


def test_an_invariant_is_proved_and_then_used(cache):
    assert whole_gate(TIMER, EARLY, cache).proof == "proved"


def test_without_it_the_author_is_told_the_register_and_the_state(cache):
    verdict = whole_gate(TIMER, edit(EARLY, "invariant_last", "unused"), cache)
    assert (verdict.accepted, verdict.stage, verdict.proof) == (False, "proof", "simulated")
    assert re.search(
        r"not proved\. Induction fails for the baseline's `\w+\[\d+\]`, from the state",
        verdict.reason,
    )
    for words in ("`last` = ", "does not mean wrong", "`invariant_...`"):
        assert words in verdict.reason


@pytest.mark.parametrize(
    "changes",
    [("3999999998", "3999999997"), ("= last == (n == 32'd3999999999)", "= 1'b0", "998", "997")],
    ids=["does not last", "never holds"],
)
def test_a_false_invariant_proves_nothing(changes, cache):
    assert "`invariant_last`" in proof_of(TIMER, edit(EARLY, *changes), cache).obstacle


def test_a_wide_product_is_proved_by_algebra_and_one_wrong_bit_is_not(cache):
    header = "module block(input signed [19:0] a, b, input [39:0] c, output [39:0] y);"
    design = block(f"{header} wire [39:0] p = a * b; assign y = p + c; endmodule", clock=None)
    split = f"""{header} wire signed [39:0] low = a * $signed({{1'b0, b[9:0]}}),
        high = a * $signed(b[19:10]);
        assign y = c + (high << 10) + low; endmodule"""
    verdict = whole_gate(design, split, cache)
    assert (verdict.proof, verdict.warnings) == ("proved", ())
    assert proof_of(design, edit(split, "+ low", "+ low + (c == 40'h123456789a)"), cache).obstacle


def test_a_register_that_outlasts_a_reset_is_proved_to(cache):
    design = block(
        """module block(input clk, rst, we, input [31:0] d, output reg [31:0] kept, n);
        always @(posedge clk) begin if (we) kept <= d; n <= rst ? 0 : n + 1; end endmodule""",
        reset="synchronous",
    )
    rarely = "if (rst && n == 32'h87654321) kept <= 0; else if (we)"
    assert "`kept[" in proof_of(design, edit(design.baseline, "if (we)", rarely), cache).obstacle


def test_a_parallel_case_is_proved_only_where_its_branches_exclude_each_other(cache):
    design = block(
        """module block(input [31:0] k, input [3:0] a, output reg [3:0] y); always @*
        case (1'b1) k == 32'h9e3779b9: y = a; k[1:0] == 2: y = a & 3; default: y = 0; endcase
        endmodule""",
        clock=None,
    )
    exclusive = edit(design.baseline, "case (1'b1)", "(* parallel_case *) case (1'b1)")
    assert whole_gate(design, exclusive, cache).proof == "proved"
    overlapping = design.model_copy(update={"baseline": edit(design.baseline, "== 2", "== 1")})
    assert proof_of(overlapping, edit(exclusive, "== 2", "== 1"), cache).obstacle


def test_no_proof_disagrees_with_an_exhaustive_search(cache):
    outcomes = [examine(seed, cache) for seed in range(24)]
    assert (True, True) not in outcomes
    assert outcomes.count((True, False)) >= 8
    assert outcomes.count((False, True)) >= 4


RARE = "{a, b} == 32'h12345678"
SUM = """module block(input clk, input [15:0] a, b, output reg [15:0] y = 0);
    always @(posedge clk) y <= y + a + b; endmodule"""
ARMED = f"""module block(input clk, input [15:0] a, b, output reg [15:0] y = 0); reg armed = 0;
    always @(posedge clk) begin armed <= 1; if (armed && {RARE}) y <= y + 1; end endmodule"""
REPEATED = """module block(input clk, input [31:0] a, output reg hit); reg [31:0] last = 7654321;
    always @(posedge clk) begin last <= a; hit <= last == a; end endmodule"""
GATED = """module block(input clk, input [15:0] a, b, output [15:0] y); reg v = 0; reg [15:0] u;
    always @(posedge clk) {v, u} <= {a[0], b}; assign y = v ? u : 16'd0; endmodule"""


def wrong_in_cycle(cycle):
    flag = f"reg [{cycle}:0] age = 1; always @(posedge clk) age <= age << 1;"
    return edit(SUM, "always", f"{flag} always", "a + b", f"a + b + (age[{cycle}] && {RARE})")


@pytest.mark.parametrize(
    ("baseline", "wrong"),
    [
        (ARMED, edit(ARMED, "armed = 0", "armed = 1")),
        (ARMED, edit(ARMED, "armed && ", "")),
        (SUM, wrong_in_cycle(0)),
        (SUM, wrong_in_cycle(20)),
        (REPEATED, edit(REPEATED, "7654321", "7654320")),
        (GATED, edit(GATED, "16'd0;", f"{{15'd0, f && {RARE}}};", "reg v = 0;",
                     "reg v = 0, f = 1; always @(posedge clk) f <= 0;")),
    ],
    ids=["flag", "no flag", "first cycle", "later cycle", "through a plain register", "beside one"],
)  # fmt: skip
def test_a_fault_just_after_power_up_is_not_proved(baseline, wrong, cache):
    assert not proof_of(block(baseline), baseline, cache).obstacle
    assert proof_of(block(baseline), wrong, cache).obstacle
