// tiny, rewritten by evoharness. Moves:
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
  reg r19, r20, r22, r23, r25, r29, r30, r32, r33, r36, r39, r40, r42, r49, r50, r52, r54, r55, r57,
        r58, r62, r63, r65, r67, r72, r73, r75, r78, r79, r85, r86, r89, r90, r92, r95, r96, r99,
        r100, r102;

  wire n31 = r29 ^ r30;
  wire n34 = r32 ^ r33;
  wire n37 = (r29 & ~r30) | r36;
  wire n38 = n34 ^ ~n37;
  wire n41 = r39 ^ r40;
  wire n43 = n41 ^ r42;
  wire n46 = (r32 & r33) | (n34 & n37);
  wire n47 = n41 & r42;
  wire n48 = n43 & n46;
  wire n53 = ((r39 & r49) | (r50 & (r39 | r49))) ^ r52;
  wire n56 = r54 ^ r55;
  wire n59 = r57 ^ r58;
  wire n60 = r54 & r55;
  wire n61 = n59 ^ n60;
  wire n66 = (r62 ^ r63) ^ r65;
  wire n68 = n66 ^ r67;
  wire n71 = (r57 & r58) | (n59 & n60);
  wire n76 = (r72 ^ r73) ^ r75;
  wire n77 = (r62 & r63) | (r65 & (r62 | r63));
  wire n81 = n77 ^ (r78 ^ r79);
  wire n82 = n66 & r67;
  wire n83 = (n77 & r78) | (r79 & (n77 | r78));
  wire n84 = (r72 & r73) | (r75 & (r72 | r73));
  wire n87 = r85 ^ r86;
  wire n88 = n84 ^ n87;
  wire n93 = (r89 ^ r90) ^ r92;
  wire n98 = ((r89 & r90) | (r92 & (r89 | r90))) ^ (r95 ^ r96);
  wire n104 = n98 ^ ((r99 ^ r100) ^ r102);

  assign y = {~(~(r22 | r23) ^ r25), ~(r19 ^ r20), y_r[3], y_r[2], y_q1[1], y_q1[0]};

  always @(posedge clk or negedge rst_n) if (!rst_n) begin
    r54 <= 1'h0;
    r55 <= 1'h0;
    r57 <= 1'h0;
    r58 <= 1'h0;
    r62 <= 1'h0;
    r63 <= 1'h0;
    r65 <= 1'h0;
    r67 <= 1'h0;
    r72 <= 1'h0;
    r73 <= 1'h0;
    r75 <= 1'h0;
    r78 <= 1'h0;
    r79 <= 1'h0;
    r85 <= 1'h0;
    r86 <= 1'h0;
    r89 <= 1'h0;
    r90 <= 1'h0;
    r92 <= 1'h0;
    r95 <= 1'h0;
    r96 <= 1'h0;
    r99 <= 1'h0;
    r100 <= 1'h0;
    r102 <= 1'h0;
  end else begin : sample
    reg n105, n106, n107, n108, n109, n110, n111, n112, n113, n114, n115, n116, n117, n118, n119,
        n120, n121, n122, n123, n124, n125, n126, n127, n128, n129, n130, n131, n132, n133, n136,
        n137, n140, n145;
    n105 = a[0] ^ b[0];
    n106 = a[0] & b[0];
    n107 = a[1] ^ b[1];
    n108 = a[0] & b[1];
    n109 = a[1] & b[0];
    n110 = n108 ^ n109;
    n111 = a[2] & b[0];
    n112 = n108 & n109;
    n113 = a[2] ^ b[2];
    n114 = a[0] & b[2];
    n115 = a[1] & b[1];
    n116 = n114 ^ n115;
    n117 = a[2] & b[1];
    n118 = a[3] & b[0];
    n119 = n114 & n115;
    n120 = a[3] ^ b[3];
    n121 = a[0] & b[3];
    n122 = a[1] & b[2];
    n123 = n121 ^ n122;
    n124 = a[4] & b[0];
    n125 = a[2] & b[2];
    n126 = a[3] & b[1];
    n127 = n125 ^ n126;
    n128 = a[4] ^ b[4];
    n129 = n121 & n122;
    n130 = a[0] & b[4];
    n131 = a[1] & b[3];
    n132 = n130 ^ n131;
    n133 = (n124 & n125) | (n126 & (n124 | n125));
    n136 = (a[0] & b[5]) ^ (a[1] & b[4]);
    n137 = a[5] ^ b[5];
    n140 = (a[5] & b[0]) ^ (n130 & n131);
    n145 = (a[4] & b[1]) ^ ((a[2] & b[3]) ^ (a[3] & b[2]));
    r54 <= n105;
    r55 <= n106;
    r57 <= n107;
    r58 <= n110;
    r62 <= n111;
    r63 <= n112;
    r65 <= n113;
    r67 <= n116;
    r72 <= n117;
    r73 <= n118;
    r75 <= n119;
    r78 <= n120;
    r79 <= n123;
    r85 <= n124;
    r86 <= n127;
    r89 <= n128;
    r90 <= n129;
    r92 <= n132;
    r95 <= n133;
    r96 <= n136;
    r99 <= n137;
    r100 <= n140;
    r102 <= n145;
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
    r32 <= 1'h0;
    r33 <= 1'h0;
    r36 <= 1'h0;
    r39 <= 1'h0;
    r40 <= 1'h0;
    r42 <= 1'h0;
    r49 <= 1'h0;
    r50 <= 1'h0;
    r52 <= 1'h0;
  end else begin
    y_q1 <= {y_r[1], y_r[0]};
    y_r <= {~n38, ~n31, n61, n56};
    r19 <= n43;
    r20 <= ~n46;
    r22 <= n47;
    r23 <= n48;
    r25 <= n53;
    r29 <= n68;
    r30 <= ~n71;
    r32 <= n76;
    r33 <= n81;
    r36 <= n82;
    r39 <= n83;
    r40 <= n88;
    r42 <= n93;
    r49 <= n84;
    r50 <= n87;
    r52 <= n104;
  end
endmodule
