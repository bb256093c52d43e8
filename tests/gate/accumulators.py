"""Legal MAC arrays that keep their sums in other forms, as an author might write them."""

from string import Template

_ARRAY = Template("""module mac_array #(parameter N = 4, parameter ACC = 24) (
    input clk, input rst_n, input en, input clear, input [4*N-1:0] a_flat, input [4*N-1:0] b_flat,
    input [$$clog2(N*N)-1:0] sel, output [ACC-1:0] out);
  reg [9:0] go, wipe;
  reg [4*N-1:0] a, b;
  always @(posedge clk or negedge rst_n)
    if (!rst_n) {go, wipe} <= 0; else {go, wipe} <= {go[8:0], en, wipe[8:0], clear};
  always @(posedge clk) {a, b} <= {a_flat, b_flat};
  wire [2*ACC-1:0] bank [0:N*N-1];
  genvar k, j;
  for (k = 0; k < N*N; k = k + 1) begin : unit
    wire signed [3:0] x = a[4*(k/N) +: 4], y = b[4*(k%N) +: 4];
    reg signed [7:0] low, high, term;
    always @(posedge clk) begin
      low <= x * $$signed({1'b0, y[1:0]});
      high <= x * $$signed(y[3:2]);
      term <= low + (high <<< 2);
    end
    wire [ACC-1:0] wide = {{(ACC-8){term[7]}}, term};
$cell
  end
$read
endmodule
""")

# Four banks, then one of those, then the two rows added in three stages.
_RESOLVING = """
  reg [2*ACC-1:0] quarter [0:3];
  reg [2*ACC-1:0] picked;
  reg [1:0] upper;
  reg [8:0] first; reg [16:0] second; reg [15:0] s1, c1; reg [7:0] s2, c2; reg [23:0] total;
  integer q;
  always @(posedge clk) begin
    for (q = 0; q < 4; q = q + 1) quarter[q] <= bank[4*q + sel[1:0]];
    upper <= sel[3:2];
    picked <= quarter[upper];
    first <= picked[31:24] + picked[7:0];
    {s1, c1} <= {picked[47:32], picked[23:8]};
    second <= {{1'b0, s1[7:0]} + c1[7:0] + first[8], first[7:0]};
    {s2, c2} <= {s1[15:8], c1[15:8]};
    total <= {s2 + c2 + second[16], second[15:0]};
  end
  assign out = total;"""

_CARRY_SAVE = """
    reg [ACC-1:0] s, c;
    always @(posedge clk or negedge rst_n)
      if (!rst_n) {s, c} <= 0;
      else if (wipe[2]) {s, c} <= 0;
      else if (go[2]) begin s <= s ^ c ^ wide; c <= (s & c | s & wide | c & wide) << 1; end
    assign bank[k] = {s, c};"""

_ALWAYS_ADDING = """
    reg [ACC-1:0] s, m;
    reg [ACC-2:0] saved;
    wire [ACC-1:0] c = {saved, 1'b0};
    always @(posedge clk or negedge rst_n)
      if (!rst_n) {s, saved, m} <= 0;
      else begin
        m <= go[2] ? wide : 0;
        s <= wipe[3] ? 0 : s ^ c ^ m;
        saved <= wipe[3] ? 0 : s & c | s & m | c & m;
      end
    assign bank[k] = {s, c};"""

_SEGMENTS = """
    wire [ACC-1:0] s, c;
    wire [4:0] carry;
    assign carry[0] = 0;
    for (j = 0; j < 4; j = j + 1) begin : part
      reg [5:0] value; reg over;
      always @(posedge clk or negedge rst_n)
        if (!rst_n) {over, value} <= 0;
        else if (wipe[2]) {over, value} <= 0;
        else {over, value} <= value + (go[2] ? wide[6*j +: 6] : 6'd0) + carry[j];
      assign carry[j+1] = over, s[6*j +: 6] = value, c[6*j +: 6] = carry[j];
    end
    assign bank[k] = {s, c};"""

_SKEWED = """
    reg [3:0] sign; reg [1:0] top;
    always @(posedge clk) {sign, top} <= {sign[2:0], term[7], term[7:6]};
    wire [ACC-1:0] late = {{6{sign[2]}}, {6{sign[1]}}, {4{sign[0]}}, top, term[5:0]};
    wire [ACC-1:0] s;
    wire [4:0] carry;
    assign carry[0] = 0;
    for (j = 0; j < 4; j = j + 1) begin : part
      reg [5:0] value; reg over;
      always @(posedge clk or negedge rst_n)
        if (!rst_n) {over, value} <= 0;
        else if (wipe[2+j]) {over, value} <= 0;
        else if (go[2+j]) {over, value} <= value + late[6*j +: 6] + carry[j];
      assign carry[j+1] = over, s[6*j +: 6] = value;
    end
    assign bank[k] = s;"""

_DESKEWING = """
  reg [3:0] sel1, sel2, sel3;
  reg [5:0] p0; reg [11:0] p1; reg [17:0] p2; reg [23:0] p3;
  always @(posedge clk) begin
    {sel1, sel2, sel3} <= {sel, sel1, sel2};
    p0 <= bank[sel][5:0];
    p1 <= {bank[sel1][11:6], p0};
    p2 <= {bank[sel2][17:12], p1};
    p3 <= {bank[sel3][23:18], p2};
  end
  assign out = p3;"""

# The upper half runs a cycle behind the lower, and each is in carry-save form.
_SKEWED_CARRY_SAVE = """
    reg sign;
    always @(posedge clk) sign <= term[7];
    reg [11:0] s0, c0, s1, c1;
    reg [11:0] s0_q, c0_q;
    wire [11:0] in0 = {c0[10:0], 1'b0}, m0 = go[2] ? wide[11:0] : 12'd0;
    wire [11:0] in1 = {c1[10:0], c0[11]}, m1 = {12{go[3] & sign}};
    always @(posedge clk or negedge rst_n)
      if (!rst_n) {s0, c0, s1, c1} <= 0;
      else begin
        {s0, c0} <= wipe[2] ? 24'd0 : {s0 ^ in0 ^ m0, s0 & in0 | s0 & m0 | in0 & m0};
        {s1, c1} <= wipe[3] ? 24'd0 : {s1 ^ in1 ^ m1, s1 & in1 | s1 & m1 | in1 & m1};
      end
    always @(posedge clk) {s0_q, c0_q} <= {s0, in0};
    assign bank[k] = {s1, s0_q, c1[10:0], 1'b0, c0_q};"""

ARRAYS = {
    name: (_ARRAY.substitute(cell=cell, read=read), latency)
    for name, cell, read, latency in [
        ("carry-save", _CARRY_SAVE, _RESOLVING, {"S": 4, "D": 7}),
        ("carry-save with no enable", _ALWAYS_ADDING, _RESOLVING, {"S": 4, "D": 8}),
        ("segments", _SEGMENTS, _RESOLVING, {"S": 4, "D": 7}),
        ("skewed", _SKEWED, _DESKEWING, {"S": 3, "D": 6}),
        ("skewed carry-save", _SKEWED_CARRY_SAVE, _RESOLVING, {"S": 4, "D": 8}),
    ]
}
