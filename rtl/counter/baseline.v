// A loadable 64-bit counter with a variable step.
module counter (
    input  wire        clk,
    input  wire        rst,
    input  wire        load,
    input  wire        enable,
    input  wire [3:0]  step,
    input  wire [63:0] preset,
    output reg  [63:0] count
);
  always @(posedge clk)
    if (rst) count <= 64'd0;
    else if (load) count <= preset;
    else if (enable) count <= count + {60'd0, step};
endmodule
