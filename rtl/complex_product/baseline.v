// The product of two complex numbers with signed 5-bit parts.
module complex_product (
    input  wire clk,
    input  wire signed [4:0] a_re, a_im, b_re, b_im,
    output reg  signed [10:0] y_re, y_im
);
  always @(posedge clk) begin
    y_re <= a_re * b_re - a_im * b_im;
    y_im <= a_re * b_im + a_im * b_re;
  end
endmodule
