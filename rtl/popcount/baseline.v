// Population count of the bits of a 64-bit word that a mask selects.
module popcount (
    input  wire        clk,
    input  wire        rst_n,
    input  wire [63:0] word,
    input  wire [63:0] mask,
    output reg  [6:0]  count
);
  reg [6:0] ones;
  integer i;

  always @* begin
    ones = 7'd0;
    for (i = 0; i < 64; i = i + 1) ones = ones + {6'd0, word[i] & mask[i]};
  end

  always @(posedge clk or negedge rst_n)
    if (!rst_n) count <= 7'd0;
    else count <= ones;
endmodule
