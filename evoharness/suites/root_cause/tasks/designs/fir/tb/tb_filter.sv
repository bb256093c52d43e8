module tb_filter;
  localparam SAMPLES = 120;
  localparam RESULTS = SAMPLES / 2;

  reg clk = 0, rst_n = 0;
  wire cfg_we, in_valid, out_valid;
  wire [1:0] cfg_tap;
  wire [7:0] cfg_value;
  wire [11:0] sample, result;
  reg [11:0] expected[0:RESULTS-1];
  integer seen = 0, errors = 0;

  always #5 clk = !clk;

  filter_top dut (.*);
  sample_driver #(.SAMPLES(SAMPLES)) driver (.*);

  always @(posedge clk)
    if (out_valid) begin
      if (result !== expected[seen]) begin
        errors++;
        if (errors <= 6)
          $display("%0t ERROR result %0d: rtl %0d, model %0d",
                   $time, seen, $signed(result), $signed(expected[seen]));
      end
      seen++;
    end

  initial begin
    $readmemh("build/expected.hex", expected);
    #12 rst_n = 1;
    driver.configure();
    driver.play();
    repeat (8) @(negedge clk);
    $display("INFO %0d results, %0d errors", seen, errors);
    if (errors == 0 && seen == RESULTS) $display("TEST PASSED");
    else $display("TEST FAILED");
    $finish(0);
  end
endmodule
