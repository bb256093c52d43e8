module round_sat #(
    parameter SUM_W = 22,
    parameter FRACTION = 6
) (
    input  wire signed [SUM_W-1:0] sum,
    output wire signed [11:0]      result
);
  localparam signed [SUM_W:0] HALF = 1 << (FRACTION - 1);

  wire signed [SUM_W:0] rounded = (sum + HALF) >>> FRACTION;
  wire too_high = rounded > 2047;
  wire too_low = rounded < -2048;

  assign result = too_high ? 12'h7ff : too_low ? 12'h800 : rounded[11:0];
endmodule
