import pytest

from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.statements.moves import SlowPath, find_moves

TIMER = """\
module top #(parameter W = 8, parameter MARK = 5) (
    input clk, input rst, input load, input run, input [3:0] period, output done, output reg near
);
    reg [W-1:0] count_reg = 0;
    assign done = !count_reg;

    always @(count_reg or run) near = run && count_reg <= MARK;

    always @(posedge clk) begin
        if (rst) begin
            count_reg <= 0;
        end else begin
            if (load)
                count_reg <= (period << 2) - 1;
            else if (run && count_reg > 0) count_reg <= count_reg - 1;
        end
    end
endmodule
"""
WRAPPING = """\
module top (input clk, input rst_n, input run, output last);
  reg [23:0] count;
  assign last = (count == 24'd9);
  always @(posedge clk or negedge rst_n)
    if (!rst_n) count <= 0;
    else if (run) count <= (count == 24'd9) ? 24'd0 : count + 1'b1;
endmodule
"""
TWO_BLOCKS = """\
module timer (input logic clk, rst, load, input logic [5:0] period, output logic busy);
  logic [5:0] left_reg, left_next;
  assign busy = |left_reg;
  always_comb begin
    left_next = left_reg;
    if (load) left_next = period;
    else if (left_reg != 0) left_next = left_reg - 1;
  end
  always_ff @(posedge clk) begin
    left_reg <= left_next;
    if (rst) left_reg <= '0;
  end
endmodule
module top (input logic clk, rst, a, b, input logic [5:0] period, output logic x, y);
  timer one (clk, rst, a, period, x);
  timer two (clk, rst, b, period, y);
endmodule
"""


def test_flags_hold_at_other_parameters(bench):
    timer = bench(TIMER)
    text = timer.apply("precompute_flag", "count_reg")
    assert "assign done = count_is_zero_reg;" in text
    assert "count_is_zero_reg <= count_reg == 1;" in text
    assert "count_is_zero_reg <= is_zero((period << 2) - 1);" in text
    assert "@(count_reg or run or count_above_mark_reg)" in text
    timer.assert_proved()
    timer.assert_proved(W=2, MARK=9)
    with pytest.raises(NotApplicable, match="compared with 0 constants"):
        timer.apply("precompute_flag", "count_reg")


def test_a_value_that_reads_the_comparison_reads_the_flag(bench):
    counter = bench(WRAPPING)
    text = counter.apply("precompute_flag", "count")
    assert "count_is_9 <= count_is_9 ? 1'b0 : count == 24'd8;" in text
    counter.assert_proved()


def test_a_module_with_two_instances_is_edited_once_beside_its_next_value(bench):
    timers = bench(TWO_BLOCKS)
    paths = [SlowPath(f"{name}.left_reg", f"{name}.left_reg") for name in ("one", "two")]
    (move,) = find_moves(timers.parsed, paths)
    assert move.description == "Keep `|left_reg` in a register of its own, a cycle early"
    assert "left_is_zero_next = left_reg == 1;" in timers.apply(move.kind, move.subject)
    timers.assert_proved()


@pytest.mark.parametrize(
    ("added", "reason"),
    [
        ("`ifdef CLEAR\n if (run) count_reg <= 0;\n`endif\n", "leaves out"),
        ("if (run) count_reg[0] <= 0;\n", "in parts"),
        ("if (run) count_reg = 0;\n", "blocking"),
    ],
)
def test_an_assignment_that_cannot_be_followed_is_declined(bench, added, reason):
    timer = bench(TIMER.replace("if (load)\n", added + "if (load)\n"))
    with pytest.raises(NotApplicable, match=reason):
        timer.apply("precompute_flag", "count_reg")


def test_an_unused_generate_branch_that_assigns_it_is_declined(bench):
    branch = "if (W > 99) begin : wide always @(posedge clk) count_reg <= 1; end\nendmodule"
    with pytest.raises(NotApplicable, match="leaves out"):
        bench(TIMER.replace("endmodule", branch)).apply("precompute_flag", "count_reg")


def test_the_default_stays_outside_an_ifdef(bench):
    guarded = "`ifndef QUIET\n begin end\n`endif\n            if (load)\n"
    text = bench(TIMER.replace("if (load)\n", "\n" + guarded)).apply("precompute_flag", "count_reg")
    assert text.index("count_is_zero_reg <= count_reg == 0;") < text.index("`ifndef")
