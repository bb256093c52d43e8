// Follows frames of a start byte, a length, a payload and a sum, and says if each was good.
module framer (
    input  wire clk,
    input  wire rst,
    input  wire strobe,
    input  wire [7:0] octet,
    output reg  good, bad
);
  localparam IDLE = 2'd0, LENGTH = 2'd1, PAYLOAD = 2'd2, SUM = 2'd3;
  reg [1:0] state;
  reg [7:0] left, sum;

  always @(posedge clk)
    if (rst) {state, left, sum, good, bad} <= 20'd0;
    else begin
      {good, bad} <= 2'd0;
      if (strobe)
        case (state)
          IDLE: if (octet[7:5] == 3'b101) state <= LENGTH;
          LENGTH: {state, left, sum} <= {octet == 8'd0 ? SUM : PAYLOAD, octet, octet};
          PAYLOAD: begin
            {left, sum} <= {left - 8'd1, sum + octet};
            if (left - 8'd1 == 8'd0) state <= SUM;
          end
          SUM: {state, good, bad} <= {IDLE, sum + octet == 8'hff, sum + octet != 8'hff};
        endcase
    end
endmodule
