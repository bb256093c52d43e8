// CRC-32 (reflected, polynomial 0xEDB88320) of one 32-bit word a cycle.
module crc32 (
    input  wire        clk,
    input  wire        rst,
    input  wire        start,
    input  wire        valid,
    input  wire [31:0] data,
    output wire [31:0] crc
);
  reg [31:0] state, next;
  integer i;

  always @* begin
    next = start ? 32'hffffffff : state;
    for (i = 0; i < 32; i = i + 1)
      next = (next >> 1) ^ ({32{next[0] ^ data[i]}} & 32'hedb88320);
  end

  always @(posedge clk)
    if (rst) state <= 32'hffffffff;
    else if (valid) state <= next;

  assign crc = ~state;
endmodule
