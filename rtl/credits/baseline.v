// Counts credits that come and go in bursts, and says when too few are left.
module credits (
    input  wire clk,
    input  wire rst,
    input  wire [3:0] wanted, returned,
    input  wire [9:0] reserve,
    output reg  spent, low
);
  reg [9:0] credits;
  wire [9:0] available = credits + {6'd0, returned};
  wire enough = available >= {6'd0, wanted};
  wire [9:0] next = enough ? available - {6'd0, wanted} : available;

  always @(posedge clk)
    if (rst) {credits, spent, low} <= {10'd64, 2'd0};
    else {credits, spent, low} <= {next, enough, next < reserve};
endmodule
