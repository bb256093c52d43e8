module sample_driver #(
    parameter SAMPLES = 120
) (
    input  wire       clk,
    output reg        cfg_we = 0,
    output reg [1:0]  cfg_tap = 0,
    output reg [7:0]  cfg_value = 0,
    output reg        in_valid = 0,
    output reg [11:0] sample = 0
);
  reg [11:0] stimulus[0:SAMPLES+3];
  integer seed = 2;

  task automatic configure;
    $readmemh("build/stimulus.hex", stimulus);
    for (int tap = 0; tap < 4; tap++) begin
      @(negedge clk);
      cfg_we    = 1'b1;
      cfg_tap   = tap;
      cfg_value = stimulus[tap][7:0];
    end
    @(negedge clk) cfg_we = 1'b0;
  endtask

  task automatic play;
    for (int n = 0; n < SAMPLES; n++) begin
      sample   = stimulus[4+n];
      in_valid = 1'b1;
      @(negedge clk);
      in_valid = 1'b0;
      if (n >= 40) repeat ($random(seed) & 1) @(negedge clk);
    end
    in_valid = 1'b0;
  endtask
endmodule
