// The far end of the line, on a clock of its own.
module serial_sender (
    output reg line = 1'b1
);
  task automatic send(input [7:0] value, input integer bit_time);
    reg [10:0] frame;
    frame = {1'b1, ^value, value, 1'b0};
    for (int i = 0; i < 11; i++) begin
      line = frame[i];
      #(bit_time);
    end
    #(bit_time);
  endtask
endmodule
