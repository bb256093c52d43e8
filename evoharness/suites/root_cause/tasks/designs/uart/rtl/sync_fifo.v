module sync_fifo #(
    parameter WIDTH = 8,
    parameter AW = 3
) (
    input  wire             clk,
    input  wire             rst_n,
    input  wire             push,
    input  wire [WIDTH-1:0] wdata,
    input  wire             pop,
    output wire [WIDTH-1:0] rdata,
    output wire             full,
    output wire             empty
);
  localparam DEPTH = 1 << AW;

  reg [WIDTH-1:0] slots[0:DEPTH-1];
  reg [AW:0] wptr, rptr;
  wire [AW:0] level = wptr - rptr;

  assign rdata = slots[rptr[AW-1:0]];
  assign empty = level == 0;
  assign full  = level >= DEPTH;

  always @(posedge clk) if (push && !full) slots[wptr[AW-1:0]] <= wdata;

  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      wptr <= 0;
      rptr <= 0;
    end else begin
      if (push && !full) wptr <= wptr + 1'b1;
      if (pop && !empty) rptr <= rptr + 1'b1;
    end
endmodule
