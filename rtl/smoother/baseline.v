// A first-order recursive filter, which moves 3/16 of the way to each sample.
module smoother (
    input  wire clk,
    input  wire rst,
    input  wire signed [9:0] sample,
    output reg  signed [15:0] level
);
  wire signed [16:0] scaled = {sample[9], sample, 6'd0};
  wire signed [16:0] gap = scaled - {level[15], level};
  wire signed [16:0] step = (gap >>> 3) + (gap >>> 4);

  always @(posedge clk)
    if (rst) level <= 16'sd0;
    else level <= level + step[15:0];
endmodule
