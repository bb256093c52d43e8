// Steps along a line, a pixel a cycle, by Bresenham's method.
module line_stepper (
    input  wire clk,
    input  wire rst,
    input  wire load,
    input  wire [8:0] width, height,
    output reg  [8:0] x, y,
    output reg  done
);
  reg [8:0] dx, dy;
  reg signed [10:0] error;
  wire signed [10:0] lowered = error - $signed({2'd0, dy});

  always @(posedge clk)
    if (rst) {x, y, dx, dy, error, done} <= 48'd1;
    else if (load) {x, y, dx, dy, error, done} <= {18'd0, width, height, 3'd0, width[8:1], 1'b0};
    else if (!done) begin
      x <= x + 9'd1;
      y <= y + {8'd0, lowered < 0};
      error <= lowered < 0 ? lowered + $signed({2'd0, dx}) : lowered;
      done <= x + 9'd1 >= dx;
    end
endmodule
