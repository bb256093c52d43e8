// Corrects one wrong bit of a 31-bit Hamming code word.
module corrector (
    input  wire clk,
    input  wire [31:1] word,
    output reg  [31:1] corrected,
    output reg  was_wrong
);
  reg [4:0] syndrome;
  integer i;

  always @* begin
    syndrome = 5'd0;
    for (i = 1; i < 32; i = i + 1) if (word[i]) syndrome = syndrome ^ i[4:0];
  end

  wire [31:0] flipped = 32'd1 << syndrome;

  always @(posedge clk) {corrected, was_wrong} <= {word ^ flipped[31:1], !flipped[0]};
endmodule
