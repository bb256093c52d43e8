// Pairs each result with the instruction that made it.
module retire_monitor (
    input wire        clk,
    input wire        instr_valid,
    input wire [15:0] instr,
    input wire        retire_valid,
    input wire [15:0] retire_value
);
  reg [15:0] pending[0:3];
  reg [1:0] head = 0, tail = 0;
  integer record;

  initial record = $fopen("build/retired.txt", "w");

  always @(posedge clk) begin
    if (retire_valid) begin
      $fdisplay(record, "%h %h", pending[head], retire_value);
      head <= head + 2'd1;
    end
    if (instr_valid) begin
      pending[tail] <= instr;
      tail <= tail + 2'd1;
    end
  end
endmodule
