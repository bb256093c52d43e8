// Keeps the order in which six ways of a cache were last used, and names the oldest.
module recency (
    input  wire clk,
    input  wire rst,
    input  wire touch,
    input  wire [2:0] way,
    output wire [2:0] oldest
);
  reg [17:0] order;
  reg [17:0] next;
  reg moving;
  integer i;

  always @* begin
    next = {order[17:3], way};
    moving = 1'b1;
    for (i = 1; i < 6; i = i + 1) begin
      if (order[3*i-3+:3] == way) moving = 1'b0;
      if (moving) next[3*i+:3] = order[3*i-3+:3];
    end
  end

  always @(posedge clk)
    if (rst) order <= 18'o543210;
    else if (touch && way < 3'd6) order <= next;

  assign oldest = order[17:15];
endmodule
