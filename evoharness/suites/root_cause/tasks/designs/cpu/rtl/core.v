module core (
    input  wire        clk,
    input  wire        rst_n,
    input  wire        instr_valid,
    input  wire [15:0] instr,
    output reg         retire_valid,
    output reg  [15:0] retire_value
);
  wire [2:0] op = instr[15:13], rd = instr[12:10], ra = instr[9:7], rb = instr[6:4];
  wire [15:0] imm = {{9{instr[6]}}, instr[6:0]};
  wire uses_imm = op[2] && op[1];
  wire [15:0] stored_a, stored_b, a, b, ex_value;

  reg ex_valid;
  reg [2:0] ex_op, ex_rd, wb_rd;
  reg [15:0] ex_a, ex_b;
  wire ex_writes = ex_valid && ex_rd != 3'd0;
  wire wb_writes = retire_valid && wb_rd != 3'd0;

  regfile u_regs (
      .clk(clk), .rst_n(rst_n), .we(wb_writes), .waddr(wb_rd), .wdata(retire_value),
      .raddr_a(ra), .raddr_b(rb), .rdata_a(stored_a), .rdata_b(stored_b));
  bypass u_bypass_a (
      .source(ra), .stored(stored_a), .value(a),
      .ex_writes(ex_writes), .ex_rd(ex_rd), .ex_value(ex_value),
      .wb_writes(wb_writes), .wb_rd(wb_rd), .wb_value(retire_value));
  bypass u_bypass_b (
      .source(rb), .stored(stored_b), .value(b),
      .ex_writes(ex_writes), .ex_rd(ex_rd), .ex_value(ex_value),
      .wb_writes(wb_writes), .wb_rd(wb_rd), .wb_value(retire_value));
  alu u_alu (.op(ex_op), .a(ex_a), .b(ex_b), .y(ex_value));

  always @(posedge clk or negedge rst_n)
    if (!rst_n) {ex_valid, retire_valid} <= 2'b00;
    else {ex_valid, retire_valid} <= {instr_valid, ex_valid};

  always @(posedge clk) begin
    ex_op        <= op;
    ex_rd        <= rd;
    ex_a         <= a;
    ex_b         <= uses_imm ? imm : b;
    wb_rd        <= ex_rd;
    retire_value <= ex_value;
  end
endmodule
