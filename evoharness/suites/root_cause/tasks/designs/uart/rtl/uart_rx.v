module uart_rx (
    input  wire       clk,
    input  wire       rst_n,
    input  wire       tick,
    input  wire       rxd,
    output reg        valid,
    output wire [7:0] data,
    output reg        error
);
  reg [1:0] sync;
  reg [8:0] shift;
  reg [3:0] index;
  reg [2:0] phase;
  reg active;
  wire line = sync[1];
  wire sample = active && tick && phase == 3'd3;

  assign data = shift[7:0];

  always @(posedge clk or negedge rst_n)
    if (!rst_n) sync <= 2'b11;
    else sync <= {sync[0], rxd};

  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      {active, valid, error} <= 3'b000;
      {shift, index, phase}  <= 16'd0;
    end else begin
      valid <= 1'b0;
      if (tick) phase <= phase + 3'd1;
      if (!active && !line) begin
        active <= 1'b1;
        index  <= 4'd0;
        phase  <= 3'd0;
      end else if (sample) begin
        index <= index + 4'd1;
        if (index == 4'd0) active <= !line;
        else if (index != 4'd10) shift <= {line, shift[8:1]};
        else begin
          active <= 1'b0;
          valid  <= 1'b1;
          error  <= ^shift || !line;
        end
      end
    end
endmodule
