module dot4 #(
    parameter SUM_W = 22
) (
    input  wire                   clk,
    input  wire [47:0]            taps,
    input  wire [31:0]            coefficients,
    output reg signed [SUM_W-1:0] sum
);
  reg signed [19:0] product[0:3];
  integer i;

  always @(posedge clk) begin
    for (i = 0; i < 4; i = i + 1)
      product[i] <= $signed(taps[12*i+:12]) * $signed(coefficients[8*i+:8]);
    sum <= product[0] + product[1] + product[2] + product[3];
  end
endmodule
