// tiny, rewritten by evoharness. Moves:
// - merge_sums: Turn chains of additions and products into one compressor tree and one adder.
// - balance_trees: Turn chains of AND, OR and XOR into trees, the latest input last.
// - all_stages: Add as many of the allowed stages as shorten the period, placed by timing.
// Cycles of latency added: 2 for inputs.
module tiny (
    input wire clk,
    input wire rst_n,
    input wire [5:0] a,
    input wire [5:0] b,
    output wire [5:0] y
);

  reg y_q2_0;
  reg [1:0] y_q1;
  reg [5:0] y_r;
  reg r23, r24, r27, r29, r31, r32, r35, r41, r42, r49, r50, r52, r54, r55, r57, r63, r64, r66, r67,
        r69, r72, r73, r75, r78, r79, r81, r87, r88, r91, r92, r94;

  wire n25 = r23 ^ r24;
  wire n30 = ~((r23 & ~r24) | r27) ^ r29;
  wire n33 = r31 ^ r32;
  wire n39 = ((r27 & r29) | r35) | (~r24 & (r23 & r29));
  wire n40 = n33 ^ ~n39;
  wire n47 = (r41 ^ r42) ^ ~((r31 & r32) | (n33 & n39));
  wire n51 = r49 ^ r50;
  wire n53 = n51 ^ r52;
  wire n56 = r54 ^ r55;
  wire n58 = n56 ^ r57;
  wire n61 = (r49 & r50) | (n51 & r52);
  wire n62 = n56 & r57;
  wire n65 = r63 ^ r64;
  wire n70 = (r66 ^ r67) ^ r69;
  wire n71 = n65 ^ n70;
  wire n76 = (r72 ^ r73) ^ r75;
  wire n77 = (r66 & r67) | (r69 & (r66 | r67));
  wire n80 = r78 ^ r79;
  wire n83 = n77 ^ (n80 ^ r81);
  wire n84 = n65 & n70;
  wire n85 = (n77 & n80) | (r81 & (n77 | n80));
  wire n90 = ((r72 & r73) | (r75 & (r72 | r73))) ^ (r87 ^ r88);
  wire n96 = n90 ^ ((r91 ^ r92) ^ r94);

  assign y = {y_r[5], y_r[4], y_r[3], y_r[2], y_q1[1], y_q2_0};

  always @(posedge clk or negedge rst_n) if (!rst_n) begin
    y_r <= 6'h0;
    r49 <= 1'h0;
    r50 <= 1'h0;
    r52 <= 1'h0;
    r54 <= 1'h0;
    r55 <= 1'h0;
    r57 <= 1'h0;
    r63 <= 1'h0;
    r64 <= 1'h0;
    r66 <= 1'h0;
    r67 <= 1'h0;
    r69 <= 1'h0;
    r72 <= 1'h0;
    r73 <= 1'h0;
    r75 <= 1'h0;
    r78 <= 1'h0;
    r79 <= 1'h0;
    r81 <= 1'h0;
    r87 <= 1'h0;
    r88 <= 1'h0;
    r91 <= 1'h0;
    r92 <= 1'h0;
    r94 <= 1'h0;
  end else begin : sample
    reg n97, n98, n99, n100, n101, n102, n103, n104, n105, n106, n107, n108, n109, n110, n111, n112,
        n113, n114, n115, n116, n117, n118, n119, n120, n121, n122, n123, n124, n125, n126, n127,
        n128, n129, n130, n131, n134, n135, n138, n143;
    n97 = a[0] ^ b[0];
    n98 = a[0] & b[0];
    n99 = n97 ^ n98;
    n100 = a[1] ^ b[1];
    n101 = a[0] & b[1];
    n102 = a[1] & b[0];
    n103 = n101 ^ n102;
    n104 = n97 & n98;
    n105 = a[2] ^ b[2];
    n106 = a[2] & b[0];
    n107 = n101 & n102;
    n108 = n106 ^ n107;
    n109 = a[0] & b[2];
    n110 = a[1] & b[1];
    n111 = n109 ^ n110;
    n112 = n109 & n110;
    n113 = a[2] & b[1];
    n114 = a[3] & b[0];
    n115 = n113 ^ n114;
    n116 = a[3] ^ b[3];
    n117 = a[0] & b[3];
    n118 = a[1] & b[2];
    n119 = n117 ^ n118;
    n120 = (n105 & n106) | (n107 & (n105 | n106));
    n121 = a[4] ^ b[4];
    n122 = n117 & n118;
    n123 = a[0] & b[4];
    n124 = a[1] & b[3];
    n125 = n123 ^ n124;
    n126 = a[4] & b[0];
    n127 = a[2] & b[2];
    n128 = a[3] & b[1];
    n129 = n127 ^ n128;
    n130 = (n112 & n113) | (n114 & (n112 | n113));
    n131 = (n126 & n127) | (n128 & (n126 | n127));
    n134 = (a[0] & b[5]) ^ (a[1] & b[4]);
    n135 = a[5] ^ b[5];
    n138 = (a[5] & b[0]) ^ (n123 & n124);
    n143 = (a[4] & b[1]) ^ ((a[2] & b[3]) ^ (a[3] & b[2]));
    y_r <= {~n47, ~n40, ~n30, ~n25, n53, n99};
    r49 <= n100;
    r50 <= n103;
    r52 <= n104;
    r54 <= n105;
    r55 <= n108;
    r57 <= n111;
    r63 <= n112;
    r64 <= n115;
    r66 <= n116;
    r67 <= n119;
    r69 <= n120;
    r72 <= n121;
    r73 <= n122;
    r75 <= n125;
    r78 <= n126;
    r79 <= n129;
    r81 <= n130;
    r87 <= n131;
    r88 <= n134;
    r91 <= n135;
    r92 <= n138;
    r94 <= n143;
  end
  always @(posedge clk or negedge rst_n) if (!rst_n) begin
    y_q2_0 <= 1'h0;
    y_q1 <= 2'h0;
    r23 <= 1'h0;
    r24 <= 1'h1;
    r27 <= 1'h0;
    r29 <= 1'h0;
    r31 <= 1'h0;
    r32 <= 1'h0;
    r35 <= 1'h0;
    r41 <= 1'h0;
    r42 <= 1'h0;
  end else begin
    y_q2_0 <= y_q1[0];
    y_q1 <= {y_r[1], y_r[0]};
    r23 <= n58;
    r24 <= ~n61;
    r27 <= n62;
    r29 <= n71;
    r31 <= n76;
    r32 <= n83;
    r35 <= n84;
    r41 <= n85;
    r42 <= n96;
  end
endmodule
