import pytest

from evoharness.eda_flow.rewrites.circuit import NotApplicable

SHARED = """\
module top #(parameter W = 6) (
  input clk, input rst, input [W-1:0] a, b, c, d, output reg [W-1:0] x, output reg [W-1:0] y
);
  wire [W-1:0] t = a + (b & c);
  always @(posedge clk) begin
    x <= t + c;
    y <= d + t;
  end
endmodule
"""
IN_A_BLOCK = SHARED.replace(
    "wire [W-1:0] t = a + (b & c);",
    """reg [W-1:0] t;
  always @* begin : mix
    reg [W-1:0] both;
    both = b & c;
    t = both + a + y;
  end""",
)


def test_all_readers_but_one_get_the_operands(bench):
    sums = bench(SHARED)
    text = sums.apply("reorder_sum", "t")
    assert "x <= c + a + (b & c);" in text
    assert "y <= d + t;" in text
    sums.assert_proved(W=3)


def test_a_blocks_own_variables_are_summed_under_a_name(bench):
    sums = bench(IN_A_BLOCK.replace("x <= t + c", "if (rst) y <= 0; else x <= t + c"))
    text = sums.apply("reorder_sum", "t")
    assert "t_early = both + y;" in text
    assert "x <= c + t_early + a;" in text
    sums.assert_proved()


def test_a_sum_that_drops_a_carry_is_declined(bench):
    with pytest.raises(NotApplicable, match="no two statements share"):
        bench(SHARED.replace("wire [W-1:0]", "wire [3:0]")).apply("reorder_sum", "t")
