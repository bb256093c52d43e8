// Adds up the products of an error and a gain, and holds at its limits.
module integrator (
    input  wire clk,
    input  wire rst,
    input  wire signed [5:0] error, gain,
    output reg  signed [15:0] total
);
  wire signed [11:0] product = error * gain;
  wire signed [16:0] next = {total[15], total} + {{5{product[11]}}, product};

  always @(posedge clk)
    if (rst) total <= 16'sd0;
    else if (next > 17'sd30000) total <= 16'sd30000;
    else if (next < -17'sd30000) total <= -16'sd30000;
    else total <= next[15:0];
endmodule
