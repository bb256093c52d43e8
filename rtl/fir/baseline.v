// A six-tap direct-form FIR filter with fixed coefficients.
module fir (
    input  wire               clk,
    input  wire               rst_n,
    input  wire               in_valid,
    input  wire signed [7:0]  sample,
    output reg                out_valid,
    output reg  signed [15:0] filtered
);
  reg signed [7:0] tap1, tap2, tap3, tap4, tap5;

  always @(posedge clk or negedge rst_n)
    if (!rst_n) {tap1, tap2, tap3, tap4, tap5} <= 40'd0;
    else if (in_valid) {tap1, tap2, tap3, tap4, tap5} <= {sample, tap1, tap2, tap3, tap4};

  wire signed [15:0] sum = sample * -16'sd5 + tap1 * 16'sd19 + tap2 * 16'sd53
                         + tap3 * 16'sd53 + tap4 * 16'sd19 + tap5 * -16'sd5;

  always @(posedge clk or negedge rst_n)
    if (!rst_n) {out_valid, filtered} <= 17'd0;
    else {out_valid, filtered} <= {in_valid, sum};
endmodule
