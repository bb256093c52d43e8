// A 32-bit ALU with a registered result and zero flag.
module alu (
    input  wire        clk,
    input  wire        rst_n,
    input  wire [3:0]  op,
    input  wire [31:0] a,
    input  wire [31:0] b,
    output reg  [31:0] result,
    output reg         zero
);
  reg [31:0] value;

  always @*
    case (op)
      4'd0: value = a + b;
      4'd1: value = a - b;
      4'd2: value = a & b;
      4'd3: value = a | b;
      4'd4: value = a ^ b;
      4'd5: value = a << b[4:0];
      4'd6: value = a >> b[4:0];
      4'd7: value = $signed(a) >>> b[4:0];
      4'd8: value = {31'd0, $signed(a) < $signed(b)};
      4'd9: value = {31'd0, a < b};
      default: value = b;
    endcase

  always @(posedge clk or negedge rst_n)
    if (!rst_n) {zero, result} <= {1'b1, 32'd0};
    else {zero, result} <= {value == 32'd0, value};
endmodule
