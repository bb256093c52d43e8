module miss_fsm (
    input  wire clk,
    input  wire rst_n,
    input  wire req,
    input  wire hit,
    input  wire victim_dirty,
    input  wire mem_ack,
    output wire ack,
    output wire evicting,
    output wire filling
);
  localparam [1:0] LOOKUP = 2'd0, EVICT = 2'd1, FILL = 2'd2;
  reg [1:0] state;

  assign ack      = state == LOOKUP && req && hit;
  assign evicting = state == EVICT;
  assign filling  = state == FILL;

  always @(posedge clk or negedge rst_n)
    if (!rst_n) state <= LOOKUP;
    else
      case (state)
        LOOKUP:  if (req && !hit) state <= victim_dirty ? EVICT : FILL;
        EVICT:   if (mem_ack) state <= FILL;
        default: if (mem_ack) state <= LOOKUP;
      endcase
endmodule
