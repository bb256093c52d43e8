// A prescaled timer that reloads at its limit and then raises a flag for one cycle.
module timer (
    input  wire clk,
    input  wire rst,
    input  wire run,
    input  wire [7:0] divisor,
    input  wire [23:0] limit,
    output reg  expired
);
  reg [7:0] prescaler;
  reg [23:0] count;
  wire tick = run && prescaler == divisor;
  wire [23:0] next = count + 24'd1;

  always @(posedge clk)
    if (rst) {prescaler, count, expired} <= 33'd0;
    else begin
      if (run) prescaler <= tick ? 8'd0 : prescaler + 8'd1;
      if (tick) count <= next >= limit ? 24'd0 : next;
      expired <= tick && next >= limit;
    end
endmodule
