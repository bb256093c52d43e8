// Keeps the largest magnitude that a difference of two samples has had since a restart.
module peak_tracker (
    input  wire clk,
    input  wire rst,
    input  wire restart,
    input  wire signed [11:0] left, right,
    output reg  [12:0] peak
);
  wire signed [12:0] difference = {left[11], left} - {right[11], right};
  wire [12:0] magnitude = difference < 0 ? -difference : difference;

  always @(posedge clk)
    if (rst) peak <= 13'd0;
    else if (restart || magnitude > peak) peak <= magnitude;
endmodule
