module line_store (
    input  wire        clk,
    input  wire        rst_n,
    input  wire [2:0]  index,
    input  wire        fill,
    input  wire        store,
    input  wire [2:0]  new_tag,
    input  wire [31:0] new_data,
    output wire        valid,
    output wire        dirty,
    output wire [2:0]  tag,
    output wire [31:0] data
);
  reg [7:0] valid_bits, dirty_bits;
  reg [2:0] tags[0:7];
  reg [31:0] words[0:7];

  assign valid = valid_bits[index];
  assign dirty = dirty_bits[index];
  assign tag   = tags[index];
  assign data  = words[index];

  always @(posedge clk) begin
    if (fill) tags[index] <= new_tag;
    if (fill || store) words[index] <= new_data;
  end

  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      valid_bits <= 8'd0;
      dirty_bits <= 8'd0;
    end else if (fill) begin
      valid_bits[index] <= 1'b1;
      dirty_bits[index] <= 1'b0;
    end else if (store) begin
      dirty_bits[index] <= 1'b1;
    end
endmodule
