// The brightness of a colour, as a weighted sum that is rounded.
module luma (
    input  wire clk,
    input  wire [7:0] red, green, blue,
    output reg  [7:0] brightness
);
  reg [7:0] r, g, b;
  wire [15:0] weighted = r * 16'd77 + g * 16'd150 + b * 16'd29 + 16'd128;

  always @(posedge clk) begin
    {r, g, b} <= {red, green, blue};
    brightness <= weighted[15:8];
  end
endmodule
