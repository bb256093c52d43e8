// Adds an offset to a base, and checks that the whole access lies within two bounds.
module window (
    input  wire clk,
    input  wire [19:0] base, lower, upper,
    input  wire [7:0] offset,
    input  wire [1:0] size,
    output reg  [19:0] address,
    output reg  allowed
);
  wire [19:0] first = base + {{12{offset[7]}}, offset};
  wire [19:0] last = first + (20'd1 << size) - 20'd1;

  always @(posedge clk) {address, allowed} <= {first, first >= lower && last <= upper};
endmodule
