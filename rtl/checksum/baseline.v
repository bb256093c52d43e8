// A running ones'-complement sum of two 16-bit words a cycle.
module checksum (
    input  wire clk,
    input  wire rst,
    input  wire start,
    input  wire [31:0] data,
    output reg  [15:0] sum
);
  wire [16:0] first = {1'b0, sum} + {1'b0, data[15:0]};
  wire [17:0] second = {1'b0, first} + {2'd0, data[31:16]};
  wire [16:0] folded = {1'b0, second[15:0]} + {15'd0, second[17:16]};

  always @(posedge clk)
    if (rst || start) sum <= 16'd0;
    else sum <= folded[15:0] + {15'd0, folded[16]};
endmodule
