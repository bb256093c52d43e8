module filter_top (
    input  wire        clk,
    input  wire        rst_n,
    input  wire        cfg_we,
    input  wire [1:0]  cfg_tap,
    input  wire [7:0]  cfg_value,
    input  wire        in_valid,
    input  wire [11:0] sample,
    output wire        out_valid,
    output wire [11:0] result
);
  localparam SAMPLE_W = 12;
  localparam COEFF_W = 8;
  localparam SUM_W = SAMPLE_W + COEFF_W + 2;

  reg [31:0] coefficients;
  reg [1:0] in_flight;
  wire [47:0] taps;
  wire [SUM_W-1:0] sum;
  wire keep;

  assign out_valid = in_flight[1];

  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      coefficients <= 32'd0;
      in_flight    <= 2'b00;
    end else begin
      if (cfg_we) coefficients[8*cfg_tap+:8] <= cfg_value;
      in_flight <= {in_flight[0], keep};
    end

  tap_line u_taps (
      .clk(clk), .rst_n(rst_n), .in_valid(in_valid), .sample(sample), .taps(taps), .keep(keep));
  dot4 #(.SUM_W(SUM_W)) u_dot (.clk(clk), .taps(taps), .coefficients(coefficients), .sum(sum));
  round_sat #(.SUM_W(SUM_W), .FRACTION(6)) u_round (.sum(sum), .result(result));
endmodule
