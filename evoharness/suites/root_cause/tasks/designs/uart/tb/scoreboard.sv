module scoreboard (
    input wire       clk,
    input wire       valid,
    input wire [7:0] data,
    input wire       error
);
  reg [7:0] expected[0:63];
  integer sent = 0, received = 0, errors = 0;

  task automatic note(input [7:0] value);
    expected[sent] = value;
    sent++;
  endtask

  always @(posedge clk)
    if (valid) begin
      if (error || data !== expected[received]) begin
        errors++;
        $display("%0t ERROR scoreboard: byte %0d is %h, expected %h, rx_error=%b",
                 $time, received, data, expected[received], error);
      end
      received++;
    end
endmodule
