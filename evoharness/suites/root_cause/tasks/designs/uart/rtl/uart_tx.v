module uart_tx (
    input  wire       clk,
    input  wire       rst_n,
    input  wire       tick,
    input  wire       valid,
    input  wire [7:0] data,
    output wire       take,
    output wire       txd
);
  reg [10:0] frame;
  reg [3:0] bits_left;
  reg [2:0] phase;
  wire busy = bits_left != 0;

  assign take = valid && tick && !busy;
  assign txd  = frame[0];

  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      frame     <= 11'h7ff;
      bits_left <= 4'd0;
      phase     <= 3'd0;
    end else if (take) begin
      frame     <= {1'b1, ^data, data, 1'b0};
      bits_left <= 4'd11;
      phase     <= 3'd0;
    end else if (busy && tick) begin
      phase <= phase + 3'd1;
      if (phase == 3'd7) begin
        frame     <= {1'b1, frame[10:1]};
        bits_left <= bits_left - 4'd1;
      end
    end
endmodule
