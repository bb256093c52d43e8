// A three-state driver becomes a multiplexer with a Z, and the load of a constant a reset.
(* techmap_celltype = "$tribuf" *)
module three_state (A, EN, Y);
  parameter WIDTH = 1;
  input [WIDTH-1:0] A;
  input EN;
  output [WIDTH-1:0] Y;

  \$mux #(.WIDTH(WIDTH)) _TECHMAP_REPLACE_ (.A({WIDTH{1'bz}}), .B(A), .S(EN), .Y(Y));
endmodule

(* techmap_celltype = "$aldff" *)
module constant_load (CLK, ALOAD, AD, D, Q);
  parameter WIDTH = 1, CLK_POLARITY = 1, ALOAD_POLARITY = 1;
  parameter [WIDTH-1:0] _TECHMAP_CONSTMSK_AD_ = 0, _TECHMAP_CONSTVAL_AD_ = 0;
  input CLK, ALOAD;
  input [WIDTH-1:0] AD, D;
  output [WIDTH-1:0] Q;
  wire _TECHMAP_FAIL_ = ~&_TECHMAP_CONSTMSK_AD_;

  \$adff #(
      .WIDTH(WIDTH), .CLK_POLARITY(CLK_POLARITY), .ARST_POLARITY(ALOAD_POLARITY),
      .ARST_VALUE(_TECHMAP_CONSTVAL_AD_)
  ) _TECHMAP_REPLACE_ (.CLK(CLK), .ARST(ALOAD), .D(D), .Q(Q));
endmodule
