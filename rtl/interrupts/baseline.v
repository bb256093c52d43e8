// Latches eight interrupts, and names the pending one of the highest priority.
module interrupts (
    input  wire clk,
    input  wire rst,
    input  wire [7:0] raised,
    input  wire [15:0] priorities,
    input  wire served,
    output reg  [2:0] winner,
    output reg  any
);
  reg [7:0] pending;
  reg [2:0] best;
  reg [1:0] level;
  reg found;
  integer i;

  always @* begin
    {best, level, found} = 6'd0;
    for (i = 0; i < 8; i = i + 1)
      if (pending[i] && (!found || priorities[2*i+:2] > level))
        {best, level, found} = {i[2:0], priorities[2*i+:2], 1'b1};
  end

  always @(posedge clk)
    if (rst) {pending, winner, any} <= 12'd0;
    else begin
      pending <= pending & ~({7'd0, served} << winner) | raised;
      {winner, any} <= {best, found};
    end
endmodule
