module tb_uart;
  localparam CYCLE = 10;
  localparam DIVISOR = 4;
  localparam BIT_TIME = 8 * DIVISOR * CYCLE;

  reg clk = 0, rst_n = 0, tx_valid = 0, loopback = 1;
  reg [7:0] tx_data = 0, value;
  wire tx_ready, txd, far_line, rx_valid, rx_error;
  wire [7:0] rx_data;
  wire [7:0] divisor = DIVISOR;
  wire rxd = loopback ? txd : far_line;
  integer seed = 7;

  always #(CYCLE / 2) clk = !clk;

  uart_top dut (.*);
  serial_sender far (.line(far_line));
  scoreboard board (.clk(clk), .valid(rx_valid), .data(rx_data), .error(rx_error));

  task automatic write_bytes(input integer count);
    repeat (count) begin
      @(negedge clk);
      tx_data  = $random(seed);
      tx_valid = 1'b1;
      board.note(tx_data);
      while (!tx_ready) @(negedge clk);
    end
    @(negedge clk) tx_valid = 1'b0;
    #(12 * 12 * BIT_TIME);
  endtask

  task automatic receive_bytes(input integer percent);
    repeat (4) begin
      value = $random(seed);
      board.note(value);
      far.send(value, BIT_TIME * percent / 100);
    end
  endtask

  initial begin
    #(2 * CYCLE) rst_n = 1;
    $display("%0t INFO short message, looped back", $time);
    write_bytes(3);
    $display("%0t INFO far sender", $time);
    loopback = 0;
    receive_bytes(100);
    receive_bytes(103);
    receive_bytes(97);
    $display("%0t INFO long message, looped back", $time);
    loopback = 1;
    write_bytes(14);
    $display("%0t INFO sent %0d, received %0d, errors %0d",
             $time, board.sent, board.received, board.errors);
    if (board.errors == 0 && board.received == board.sent) $display("TEST PASSED");
    else $display("TEST FAILED");
    $finish(0);
  end
endmodule
