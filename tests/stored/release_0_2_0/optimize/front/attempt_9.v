// tiny, rewritten by evoharness. Moves:
// - clean_up: Share equal logic and drop redundant gates with ABC, at no more depth.
// - merge_sums: Turn chains of additions and products into one compressor tree and one adder.
// - balance_trees: Turn chains of AND, OR and XOR into trees, the latest input last.
// - all_stages: Add as many of the allowed stages as shorten the period, placed by timing.
// - ripple_adders: Build ripple-carry adders and cut them with stages, so that each bit runs a
//   little later.
// - retime: Move the design's own registers too, for the shortest period.
// - copy_registers: Copy each register that has over 12 readers.
// Cycles of latency added: 2 for inputs.
module tiny (
    input wire clk,
    input wire rst_n,
    input wire [5:0] a,
    input wire [5:0] b,
    output wire [5:0] y
);

  reg [1:0] y_q1;
  reg [3:0] y_r;
  reg r19, r20, r23, r25, r29, r30, r32, r37, r38, r45, r46, r48, r50, r55, r56, r59, r60, r62, r63,
        r70, r71, r72, r80, r84, r85, r87, r95, r96, r103, r104, r107, r108, r109, r117, r118, r126,
        r127, r129;

  wire n31 = r29 | r30;
  wire n33 = n31 | r32;
  wire n35 = n33 & ~(n31 & r32);
  wire n36 = ~r30 & n33;
  wire n39 = r37 & r38;
  wire n41 = ~n39 & (r37 | r38);
  wire n42 = ~n36 & n41;
  wire n44 = n42 | (n36 & ~n41);
  wire n49 = (r45 ^ r46) ^ r48;
  wire n51 = n49 ^ r50;
  wire n52 = n39 | n42;
  wire n53 = n49 & r50;
  wire n58 = ((r45 & r46) | (r48 & (r45 | r46))) ^ ~(r55 | r56);
  wire n61 = r59 | r60;
  wire n64 = r62 & r63;
  wire n66 = ~n64 & (r62 | r63);
  wire n68 = r59 & n66;
  wire n69 = (r59 | n66) & ~n68;
  wire n73 = (r70 & r71) | (r72 & (r70 | r71));
  wire n79 = ~(n73 & ~(r70 & (r71 & r72))) & (r70 | (r71 | r72));
  wire n81 = n79 | r80;
  wire n82 = n79 & r80;
  wire n83 = n64 | n68;
  wire n86 = r84 & r85;
  wire n89 = r84 | r85;
  wire n90 = (n86 | r87) & n89;
  wire n94 = ~(n90 & ~(n86 & r87)) & (r87 | n89);
  wire n98 = r95 & r96;
  wire n99 = (r95 | r96) & ~n98;
  wire n100 = n73 & n99;
  wire n102 = ~n100 & (n73 | n99);
  wire n105 = r103 ^ r104;
  wire n106 = n98 | n100;
  wire n110 = (r107 & r108) | (r109 & (r107 | r108));
  wire n116 = ~(n110 & ~(r107 & (r108 & r109))) & (r107 | (r108 | r109));
  wire n121 = (r117 | r118) & ~(r117 & r118);
  wire n122 = (~r107 & ~r108) | (~r109 & (~r107 | ~r108));
  wire n125 = (n121 & n122) | (n110 & ~n121);
  wire n128 = r126 | r127;
  wire n132 = (n128 | r129) & ~(n128 & r129);
  wire n133 = n125 & n132;
  wire n134 = n125 | n132;

  assign y = {~(~((r19 & ~r20) | r23) ^ r25), ~(r19 ^ r20), y_r[3], y_r[2], y_q1[1], y_q1[0]};

  always @(posedge clk or negedge rst_n) if (!rst_n) begin
    r59 <= 1'h0;
    r60 <= 1'h1;
    r62 <= 1'h0;
    r63 <= 1'h0;
    r70 <= 1'h0;
    r71 <= 1'h0;
    r72 <= 1'h0;
    r80 <= 1'h0;
    r84 <= 1'h0;
    r85 <= 1'h0;
    r87 <= 1'h0;
    r95 <= 1'h0;
    r96 <= 1'h0;
    r103 <= 1'h0;
    r104 <= 1'h0;
    r107 <= 1'h0;
    r108 <= 1'h0;
    r109 <= 1'h0;
    r117 <= 1'h0;
    r118 <= 1'h0;
    r126 <= 1'h0;
    r127 <= 1'h0;
    r129 <= 1'h0;
  end else begin : sample
    reg n135, n137, n138, n139, n140, n142, n146, n147, n148, n149, n151, n152, n153, n155, n156,
        n157, n158, n159, n162, n163, n164, n165, n166, n167, n168, n171, n172, n173, n175, n180,
        n182, n183, n184, n185, n186;
    n135 = a[0] & b[0];
    n137 = ~n135 & (a[0] | b[0]);
    n138 = n135 & n137;
    n139 = n135 | n137;
    n140 = a[1] & b[1];
    n142 = ~n140 & (a[1] | b[1]);
    n146 = n135 & n140;
    n147 = ((a[0] & b[1]) | (a[1] & b[0])) & ~n146;
    n148 = a[2] & b[0];
    n149 = a[2] & b[2];
    n151 = ~n149 & (a[2] | b[2]);
    n152 = a[0] & b[2];
    n153 = n140 & n152;
    n155 = ~n153 & (n140 | n152);
    n156 = a[3] & b[0];
    n157 = a[2] & b[1];
    n158 = a[3] ^ b[3];
    n159 = a[0] & b[3];
    n162 = a[1] & b[3];
    n163 = n152 & n162;
    n164 = (n159 | (a[1] & b[2])) & ~n163;
    n165 = a[4] & b[0];
    n166 = a[3] & b[1];
    n167 = n149 ^ n166;
    n168 = a[4] ^ b[4];
    n171 = a[1] & b[4];
    n172 = n159 & n171;
    n173 = (n162 | (a[0] & b[4])) & ~n172;
    n175 = n172 ^ (a[5] & b[0]);
    n180 = (a[4] & b[1]) ^ ((a[2] & b[3]) ^ (a[3] & b[2]));
    n182 = n171 ^ (a[0] & b[5]);
    n183 = a[5] ^ b[5];
    n184 = n182 & ~n183;
    n185 = ~n182 & n183;
    n186 = (n149 & n165) | (n166 & (n149 | n165));
    r59 <= n138;
    r60 <= ~n139;
    r62 <= n142;
    r63 <= n147;
    r70 <= n148;
    r71 <= n146;
    r72 <= n151;
    r80 <= n155;
    r84 <= n156;
    r85 <= n153;
    r87 <= n157;
    r95 <= n158;
    r96 <= n164;
    r103 <= n165;
    r104 <= n167;
    r107 <= n168;
    r108 <= n163;
    r109 <= n173;
    r117 <= n175;
    r118 <= n180;
    r126 <= n184;
    r127 <= n185;
    r129 <= n186;
  end
  always @(posedge clk or negedge rst_n) if (!rst_n) begin
    y_q1 <= 2'h0;
    y_r <= 4'h0;
    r19 <= 1'h0;
    r20 <= 1'h1;
    r23 <= 1'h0;
    r25 <= 1'h0;
    r29 <= 1'h1;
    r30 <= 1'h0;
    r32 <= 1'h1;
    r37 <= 1'h0;
    r38 <= 1'h0;
    r45 <= 1'h0;
    r46 <= 1'h0;
    r48 <= 1'h0;
    r50 <= 1'h0;
    r55 <= 1'h0;
    r56 <= 1'h1;
  end else begin
    y_q1 <= {y_r[1], y_r[0]};
    y_r <= {~n44, n35, n69, ~n61};
    r19 <= n51;
    r20 <= ~n52;
    r23 <= n53;
    r25 <= n58;
    r29 <= ~n81;
    r30 <= n82;
    r32 <= ~n83;
    r37 <= n94;
    r38 <= n102;
    r45 <= n90;
    r46 <= n105;
    r48 <= n106;
    r50 <= n116;
    r55 <= n133;
    r56 <= ~n134;
  end
endmodule
