// The MAC array with its operands and products registered, so the accumulator loop is the limit.
module mac_array #(
    parameter N   = 4,
    parameter ACC = 24
) (
    input  wire                   clk,
    input  wire                   rst_n,
    input  wire                   en,
    input  wire                   clear,
    input  wire [4*N-1:0]         a_flat,
    input  wire [4*N-1:0]         b_flat,
    input  wire [$clog2(N*N)-1:0] sel,
    output reg  [ACC-1:0]         out
);
  wire [ACC-1:0] sums [0:N*N-1];
  reg [4*N-1:0] a_q, b_q;
  reg [1:0] en_q, clear_q;

  always @(posedge clk) {a_q, b_q} <= {a_flat, b_flat};

  always @(posedge clk or negedge rst_n)
    if (!rst_n) {en_q, clear_q} <= 4'b0;
    else {en_q, clear_q} <= {en_q[0], en, clear_q[0], clear};

  genvar i, j;
  generate
    for (i = 0; i < N; i = i + 1) begin : row
      for (j = 0; j < N; j = j + 1) begin : col
        wire signed [3:0] a = a_q[4*i +: 4];
        wire signed [3:0] b = b_q[4*j +: 4];
        reg signed [7:0] product;
        reg [ACC-1:0] acc;

        always @(posedge clk) product <= a * b;

        always @(posedge clk or negedge rst_n)
          if (!rst_n) acc <= {ACC{1'b0}};
          else if (clear_q[1]) acc <= {ACC{1'b0}};
          else if (en_q[1]) acc <= acc + {{(ACC-8){product[7]}}, product};

        assign sums[i*N + j] = acc;
      end
    end
  endgenerate

  always @(posedge clk) out <= sums[sel];
endmodule
