module tiny (input clk, input rst_n, input [5:0] a, input [5:0] b, output reg [5:0] y);
  always @(posedge clk or negedge rst_n)
    if (!rst_n) y <= 0;
    else y <= a * b + (a ^ b);
endmodule
