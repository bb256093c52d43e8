// Yosys's own mapping of a variable part-select chooses values for the bits that are out of range.
// This one leaves them undefined, so that the gate neither demands nor accepts any value there.
(* techmap_celltype = "$shiftx" *)
module out_of_range (A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;
  wire [Y_WIDTH-1:0] value, in_range;

  \$shift #(.A_SIGNED(0), .B_SIGNED(B_SIGNED), .A_WIDTH(A_WIDTH), .B_WIDTH(B_WIDTH), .Y_WIDTH(Y_WIDTH))
      bits (.A(A), .B(B), .Y(value)), ones (.A({A_WIDTH{1'b1}}), .B(B), .Y(in_range));
  assign Y = value | ~in_range & {Y_WIDTH{1'bx}};
endmodule
