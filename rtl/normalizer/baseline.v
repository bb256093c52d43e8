// Shifts a 24-bit fraction up until its top bit is set, and lowers the exponent to match.
module normalizer (
    input  wire clk,
    input  wire [23:0] fraction,
    input  wire [7:0] exponent,
    output reg  [23:0] shifted,
    output reg  [7:0] lowered
);
  reg [4:0] zeros;
  integer i;

  always @* begin
    zeros = 5'd24;
    for (i = 0; i < 24; i = i + 1) if (fraction[i]) zeros = 5'd23 - i[4:0];
  end

  always @(posedge clk) begin
    shifted <= fraction << zeros;
    lowered <= exponent - {3'd0, zeros};
  end
endmodule
