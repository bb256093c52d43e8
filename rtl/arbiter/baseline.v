// A 16-way round-robin arbiter: the search starts just after the last winner.
module arbiter (
    input  wire        clk,
    input  wire        rst_n,
    input  wire [15:0] request,
    output reg  [15:0] grant
);
  reg [3:0] last, winner, candidate;
  reg found;
  integer step;

  always @* begin
    found = 1'b0;
    winner = last;
    for (step = 1; step <= 16; step = step + 1) begin
      candidate = last + step[3:0];
      if (!found && request[candidate]) begin
        found = 1'b1;
        winner = candidate;
      end
    end
  end

  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      last <= 4'd15;
      grant <= 16'd0;
    end else begin
      last <= winner;
      grant <= {15'd0, found} << winner;
    end
endmodule
