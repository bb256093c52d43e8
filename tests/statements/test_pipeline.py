import pytest

from evoharness.eda_flow.rewrites.circuit import NotApplicable

PRODUCTS = """\
module top #(parameter W = 4) (
  input clk, input rst, input valid, input [W-1:0] a, b, c, d, output reg [2*W-1:0] y
);
  always @(posedge clk)
    if (rst) y <= 0;
    else if (valid) y <= a * b + c * d;
endmodule
"""
LANES = """\
module top #(parameter N = 3) (
  input clk, input rst_n, input [4*N-1:0] xs, ys, output reg signed [9:0] y
);
  reg signed [9:0] sum;
  integer i;
  always @* begin
    sum = 0;
    for (i = 0; i < N; i = i + 1) sum = sum + $signed(xs[4*i +: 4]) * $signed(ys[4*i +: 4]);
  end
  always @(posedge clk or negedge rst_n)
    if (!rst_n) y <= 0;
    else y <= sum;
endmodule
"""
LARGEST = """\
module top #(parameter N = 4) (
  input clk, input rst, input [3:0] floor, input [4*N-1:0] xs, output reg [3:0] y
);
  reg [3:0] best;
  integer i;
  always @* begin
    best = floor;
    for (i = 0; i < N; i = i + 1) best = xs[4*i +: 4] > best ? xs[4*i +: 4] : best;
  end
  always @(posedge clk) y <= rst ? 4'd0 : best;
endmodule
"""


def test_products_get_registers_and_the_rest_is_delayed(bench):
    products = bench(PRODUCTS, latency=1)
    text = products.apply("pipeline_register", "y")
    assert "reg [2*W-1:0] a_b_product_q;" in text
    assert "else if (valid_q) y <= a_b_product_q + c_d_product_q;" in text
    products.assert_proved()
    products.assert_proved(W=2)
    with pytest.raises(NotApplicable, match="no more latency"):
        products.apply("pipeline_register", "y")


def test_a_second_stage_follows_the_first(bench):
    chain = bench(PRODUCTS.replace("a * b + c * d", "(a * b ^ c) * d * a"), latency=2)
    chain.apply("pipeline_register", "y")
    assert chain.apply("pipeline_register", "y").count("// Pipeline stage") == 2
    chain.assert_proved(W=2)


def test_a_product_in_a_loop_gets_an_array(bench):
    lanes = bench(LANES, latency=1)
    text = lanes.apply("pipeline_register", "y")
    assert "reg signed [9:0] xs_ys_product_q [0:N-1];" in text
    lanes.assert_proved(N=2)


def test_a_feedback_loop_is_not_cut(bench):
    with pytest.raises(NotApplicable, match="no cut"):
        bench(PRODUCTS.replace("a * b + c * d", "y * y + a"), latency=1).apply(
            "pipeline_register", "y"
        )


def test_a_loop_that_carries_a_value_is_split(bench):
    largest = bench(LARGEST, latency=1)
    text = largest.apply("pipeline_register", "y")
    assert "for (i_early = 0; i_early < N / 2; i_early = i_early + 1)" in text
    assert "best = best_q;\n    for (i = N / 2; i < N; i = i + 1)" in text
    largest.assert_proved(N=3)
