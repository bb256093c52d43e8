module bypass (
    input  wire [2:0]  source,
    input  wire [15:0] stored,
    input  wire        ex_writes,
    input  wire [2:0]  ex_rd,
    input  wire [15:0] ex_value,
    input  wire        wb_writes,
    input  wire [2:0]  wb_rd,
    input  wire [15:0] wb_value,
    output wire [15:0] value
);
  wire from_ex = ex_writes && ex_rd == source;
  wire from_wb = wb_writes && wb_rd == source;

  assign value = from_ex ? ex_value : from_wb ? wb_value : stored;
endmodule
