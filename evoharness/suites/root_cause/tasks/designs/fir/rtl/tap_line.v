module tap_line (
    input  wire        clk,
    input  wire        rst_n,
    input  wire        in_valid,
    input  wire [11:0] sample,
    output reg  [47:0] taps,
    output reg         keep
);
  reg odd;

  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      taps <= 48'd0;
      odd  <= 1'b0;
      keep <= 1'b0;
    end else begin
      keep <= in_valid && odd;
      if (in_valid) begin
        taps <= {taps[35:0], sample};
        odd  <= !odd;
      end
    end
endmodule
