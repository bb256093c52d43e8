module alu (
    input  wire [2:0]  op,
    input  wire [15:0] a,
    input  wire [15:0] b,
    output reg  [15:0] y
);
  always @*
    case (op)
      3'd1:    y = a - b;
      3'd2:    y = a ^ b;
      3'd3:    y = {15'd0, $signed(a) < $signed(b)};
      3'd4:    y = a << b[3:0];
      3'd5:    y = $signed(a) >>> b[3:0];
      3'd7:    y = b << 9;
      default: y = a + b;
    endcase
endmodule
