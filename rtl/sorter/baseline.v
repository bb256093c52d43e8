// Sorts six bytes with an odd-even transposition network.
module sorter (
    input  wire        clk,
    input  wire        rst,
    input  wire        in_valid,
    input  wire [47:0] items,
    output reg         out_valid,
    output reg  [47:0] sorted
);
  reg [47:0] row;
  reg [7:0] left, right;
  integer pass, k;

  always @* begin
    row = items;
    for (pass = 0; pass < 6; pass = pass + 1)
      for (k = pass % 2; k < 5; k = k + 2) begin
        {right, left} = row[8*k +: 16];
        row[8*k +: 16] = left > right ? {left, right} : {right, left};
      end
  end

  always @(posedge clk) begin
    out_valid <= !rst && in_valid;
    sorted <= row;
  end
endmodule
