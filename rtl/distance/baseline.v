// The sum of the absolute differences of four pairs of pixels.
module distance (
    input  wire clk,
    input  wire [31:0] a, b,
    output reg  [9:0] sum
);
  function [7:0] apart(input [7:0] p, input [7:0] q);
    apart = p > q ? p - q : q - p;
  endfunction

  always @(posedge clk)
    sum <= {2'd0, apart(a[7:0], b[7:0])} + {2'd0, apart(a[15:8], b[15:8])}
         + {2'd0, apart(a[23:16], b[23:16])} + {2'd0, apart(a[31:24], b[31:24])};
endmodule
