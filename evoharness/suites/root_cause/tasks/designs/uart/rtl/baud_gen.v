// One tick every `divisor` cycles: eight ticks make a bit.
module baud_gen (
    input  wire       clk,
    input  wire       rst_n,
    input  wire [7:0] divisor,
    output wire       tick
);
  reg [7:0] count;

  assign tick = count == 8'd0;

  always @(posedge clk or negedge rst_n)
    if (!rst_n) count <= 8'd0;
    else if (tick) count <= divisor - 8'd1;
    else count <= count - 8'd1;
endmodule
