module regfile (
    input  wire        clk,
    input  wire        rst_n,
    input  wire        we,
    input  wire [2:0]  waddr,
    input  wire [15:0] wdata,
    input  wire [2:0]  raddr_a,
    input  wire [2:0]  raddr_b,
    output wire [15:0] rdata_a,
    output wire [15:0] rdata_b
);
  reg [127:0] registers;

  assign rdata_a = registers[16*raddr_a+:16];
  assign rdata_b = registers[16*raddr_b+:16];

  always @(posedge clk or negedge rst_n)
    if (!rst_n) registers <= 128'd0;
    else if (we) registers[16*waddr+:16] <= wdata;
endmodule
