module tb_core;
  reg clk = 0, rst_n = 0, instr_valid = 0;
  reg [15:0] instr = 0;
  wire retire_valid;
  wire [15:0] retire_value;
  integer seed = 19;

  always #5 clk = !clk;

  core dut (.*);
  retire_monitor monitor (.*);

  task automatic issue(input [15:0] word, input integer gap);
    {instr_valid, instr} = {1'b1, word};
    @(negedge clk) instr_valid = 1'b0;
    repeat (gap) @(negedge clk);
  endtask

  initial begin
    @(negedge clk) rst_n = 1;
    $display("INFO loading the registers");
    for (int r = 1; r < 8; r++) issue({3'd7, r[2:0], 3'd0, 7'd17 * r[6:0]}, 2);
    $display("INFO random instructions, spaced out");
    repeat (40) issue($random(seed), 2);
    $display("INFO random instructions, back to back");
    repeat (200) issue($random(seed), 0);
    repeat (4) @(negedge clk);
    $finish(0);
  end
endmodule
