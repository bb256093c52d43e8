module slow_memory (
    input  wire        clk,
    input  wire        req,
    input  wire        we,
    input  wire [5:0]  addr,
    input  wire [31:0] wdata,
    output reg  [31:0] rdata,
    output reg         ack = 1'b0
);
  reg [31:0] words[0:63];
  reg [1:0] stall = 0;
  integer seed = 3, writes = 0;

  initial for (int a = 0; a < 64; a++) words[a] = a * 32'h01010101;

  always @(posedge clk) begin
    ack <= 1'b0;
    if (req && !ack) begin
      if (stall != 0) stall <= stall - 2'd1;
      else begin
        ack   <= 1'b1;
        stall <= $random(seed);
        rdata <= words[addr];
        if (we) begin
          words[addr] <= wdata;
          writes <= writes + 1;
        end
      end
    end
  end
endmodule
