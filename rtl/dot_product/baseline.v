// A running dot product of four signed 6-bit lanes a cycle.
module dot_product (
    input  wire               clk,
    input  wire               rst_n,
    input  wire               valid,
    input  wire               first,
    input  wire        [23:0] xs,
    input  wire        [23:0] ys,
    output reg  signed [19:0] total
);
  reg signed [19:0] sum;
  integer lane;

  always @* begin
    sum = first ? 20'sd0 : total;
    for (lane = 0; lane < 4; lane = lane + 1)
      sum = sum + $signed(xs[6*lane +: 6]) * $signed(ys[6*lane +: 6]);
  end

  always @(posedge clk or negedge rst_n)
    if (!rst_n) total <= 20'sd0;
    else if (valid) total <= sum;
endmodule
