module tb_cache;
  reg clk = 0, rst_n = 0, req = 0, we = 0;
  reg [5:0] addr = 0;
  reg [3:0] be = 0;
  reg [31:0] wdata = 0;
  wire ack, mem_req, mem_we, mem_ack;
  wire [5:0] mem_addr;
  wire [31:0] rdata, mem_wdata, mem_rdata;
  integer seed = 11, trace;

  always #5 clk = !clk;

  dcache dut (.*);
  slow_memory memory (
      .clk(clk), .req(mem_req), .we(mem_we), .addr(mem_addr),
      .wdata(mem_wdata), .rdata(mem_rdata), .ack(mem_ack));

  task automatic access(input write, input [5:0] address, input [3:0] enables);
    @(negedge clk);
    {req, we, addr, be} = {1'b1, write, address, enables};
    wdata = $random(seed);
    #1 while (!ack) @(negedge clk);
    $fdisplay(trace, "%s %h %h %h %0h", we ? "W" : "R", addr, be, we ? wdata : rdata, memory.writes);
    @(negedge clk) req = 1'b0;
  endtask

  initial begin
    trace = $fopen("build/trace.txt", "w");
    #12 rst_n = 1;
    $display("INFO whole words, no conflicts");
    for (int a = 0; a < 8; a++) access(1, a, 4'hf);
    for (int a = 0; a < 8; a++) access(0, a, 4'hf);
    $display("INFO random traffic");
    repeat (200) access($random(seed), $random(seed) & 6'h2f, $random(seed));
    $fclose(trace);
    $finish(0);
  end
endmodule
