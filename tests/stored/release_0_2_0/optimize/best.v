// tiny, rewritten by evoharness. Moves:
// - merge_sums: Turn chains of additions and products into one compressor tree and one adder.
// - balance_trees: Turn chains of AND, OR and XOR into trees, the latest input last.
// - shallow_logic: Restructure all logic for the least depth with ABC.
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
  reg r19, r20, r22, r23, r25, r29, r30, r34, r36, r37, r42, r43, r45, r46, r53, r54, r56, r57, r59,
        r60, r66, r67, r71, r72, r74, r79, r80, r82, r83, r93, r95, r103, r104, r106, r115, r116,
        r119, r120, r122, r129, r130, r137, r139, r143;

  wire n31 = r29 & ~r30;
  wire n33 = n31 | (~r29 & r30);
  wire n35 = n31 | r34;
  wire n38 = r36 & r37;
  wire n39 = r36 | r37;
  wire n41 = ~n35 ^ (~n38 & n39);
  wire n44 = r42 ^ r43;
  wire n47 = r45 | r46;
  wire n48 = n44 ^ ~n47;
  wire n50 = n39 & (n35 | n38);
  wire n51 = n44 & ~n47;
  wire n52 = n48 & n50;
  wire n58 = r56 | r57;
  wire n61 = r59 | r60;
  wire n65 = ((r42 & r53) | (r54 & (r42 | r53))) ^ ~((n58 & ~n61) | (~n58 & n61));
  wire n68 = r66 & r67;
  wire n70 = ~n68 & (r66 | r67);
  wire n73 = r71 | r72;
  wire n75 = ~n73 & r74;
  wire n76 = n73 & ~r74;
  wire n78 = n68 ^ ~(n75 | n76);
  wire n81 = r79 | r80;
  wire n84 = r82 | r83;
  wire n87 = (r71 | n84) & ~(r71 & n84);
  wire n89 = n81 | n87;
  wire n90 = ~(n81 & n87) & n89;
  wire n92 = n75 | (n68 & ~n76);
  wire n94 = r79 & r93;
  wire n97 = r79 | r93;
  wire n98 = (n94 | r95) & n97;
  wire n102 = ~(n98 & ~(n94 & r95)) & (r95 | n97);
  wire n105 = r103 | r104;
  wire n107 = n105 & ~r106;
  wire n108 = ~n105 & r106;
  wire n111 = ~r82 & (r71 | r83);
  wire n112 = ~(n107 | n108) ^ n111;
  wire n114 = ~n107 & (n108 | n111);
  wire n117 = r115 ^ r116;
  wire n118 = n98 ^ n117;
  wire n121 = r119 | r120;
  wire n123 = (r103 & ~n121) | (r122 & (r103 | ~n121));
  wire n126 = n123 & ~(r122 & (r103 & ~n121));
  wire n128 = ~r122 & (~r103 & n121);
  wire n133 = (r129 | r130) & ~(r129 & r130);
  wire n134 = (~r103 & n121) | (~r122 & (~r103 | n121));
  wire n135 = n133 & n134;
  wire n136 = n123 & ~n133;
  wire n138 = r120 ^ r137;
  wire n142 = (~n138 & r139) | (n138 & ~r139);
  wire n144 = n142 | r143;
  wire n145 = n142 & r143;

  assign y = {~(~(r22 | r23) ^ r25), ~(r19 ^ r20), y_r[3], y_r[2], y_q1[1], y_q1[0]};

  always @(posedge clk or negedge rst_n) if (!rst_n) begin
    r66 <= 1'h0;
    r67 <= 1'h0;
    r71 <= 1'h0;
    r72 <= 1'h1;
    r74 <= 1'h0;
    r79 <= 1'h0;
    r80 <= 1'h1;
    r82 <= 1'h1;
    r83 <= 1'h0;
    r93 <= 1'h0;
    r95 <= 1'h0;
    r103 <= 1'h0;
    r104 <= 1'h1;
    r106 <= 1'h0;
    r115 <= 1'h0;
    r116 <= 1'h0;
    r119 <= 1'h1;
    r120 <= 1'h0;
    r122 <= 1'h0;
    r129 <= 1'h0;
    r130 <= 1'h0;
    r137 <= 1'h0;
    r139 <= 1'h0;
    r143 <= 1'h0;
  end else begin : sample
    reg n146, n148, n149, n150, n153, n155, n156, n157, n158, n159, n160, n162, n163, n164, n165,
        n166, n167, n168, n169, n170, n171, n172, n173, n174, n177, n178, n179, n180, n182, n187,
        n188, n189, n190;
    n146 = a[0] & b[0];
    n148 = ~n146 & (a[0] | b[0]);
    n149 = a[1] & b[1];
    n150 = n146 & n149;
    n153 = (a[0] & b[1]) | (a[1] & b[0]);
    n155 = ~n149 & (a[1] | b[1]);
    n156 = a[0] & b[2];
    n157 = n149 & n156;
    n158 = n149 | n156;
    n159 = a[2] & b[0];
    n160 = a[2] & b[2];
    n162 = ~n160 & (a[2] | b[2]);
    n163 = n159 | n162;
    n164 = n159 & n162;
    n165 = a[3] & b[0];
    n166 = a[2] & b[1];
    n167 = a[0] & b[3];
    n168 = a[1] & b[2];
    n169 = n167 & n168;
    n170 = n167 | n168;
    n171 = a[3] ^ b[3];
    n172 = a[4] & b[0];
    n173 = a[3] & b[1];
    n174 = n160 ^ n173;
    n177 = (a[0] & b[4]) | (a[1] & b[3]);
    n178 = a[1] & b[4];
    n179 = n167 & n178;
    n180 = a[4] ^ b[4];
    n182 = n178 ^ (a[0] & b[5]);
    n187 = (a[3] & b[2]) ^ ((a[4] & b[1]) ^ (a[2] & b[3]));
    n188 = a[5] & b[0];
    n189 = a[5] ^ b[5];
    n190 = (n160 & n172) | (n173 & (n160 | n172));
    r66 <= n148;
    r67 <= n146;
    r71 <= n150;
    r72 <= ~n153;
    r74 <= n155;
    r79 <= n157;
    r80 <= ~n158;
    r82 <= ~n163;
    r83 <= n164;
    r93 <= n165;
    r95 <= n166;
    r103 <= n169;
    r104 <= ~n170;
    r106 <= n171;
    r115 <= n172;
    r116 <= n174;
    r119 <= ~n177;
    r120 <= n179;
    r122 <= n180;
    r129 <= n182;
    r130 <= n187;
    r137 <= n188;
    r139 <= n189;
    r143 <= n190;
  end
  always @(posedge clk or negedge rst_n) if (!rst_n) begin
    y_q1 <= 2'h0;
    y_r <= 4'h0;
    r19 <= 1'h0;
    r20 <= 1'h1;
    r22 <= 1'h0;
    r23 <= 1'h0;
    r25 <= 1'h0;
    r29 <= 1'h0;
    r30 <= 1'h1;
    r34 <= 1'h0;
    r36 <= 1'h0;
    r37 <= 1'h0;
    r42 <= 1'h0;
    r43 <= 1'h0;
    r45 <= 1'h0;
    r46 <= 1'h1;
    r53 <= 1'h0;
    r54 <= 1'h0;
    r56 <= 1'h0;
    r57 <= 1'h0;
    r59 <= 1'h1;
    r60 <= 1'h0;
  end else begin
    y_q1 <= {y_r[1], y_r[0]};
    y_r <= {~n41, ~n33, n78, n70};
    r19 <= n48;
    r20 <= ~n50;
    r22 <= n51;
    r23 <= n52;
    r25 <= n65;
    r29 <= n90;
    r30 <= ~n92;
    r34 <= ~n89;
    r36 <= n102;
    r37 <= n112;
    r42 <= n114;
    r43 <= n118;
    r45 <= n126;
    r46 <= n128;
    r53 <= n98;
    r54 <= n117;
    r56 <= n135;
    r57 <= n136;
    r59 <= ~n144;
    r60 <= n145;
  end
endmodule
