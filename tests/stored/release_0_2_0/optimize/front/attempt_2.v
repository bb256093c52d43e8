// tiny, rewritten by evoharness. Moves:
// - retime: Move the design's own registers too, for the shortest period.
// Cycles of latency added: 0 for inputs.
module tiny (
    input wire clk,
    input wire rst_n,
    input wire [5:0] a,
    input wire [5:0] b,
    output wire [5:0] y
);

  reg y_0;
  reg r16, r17, r19, r21, r22, r29, r30, r40, r41, r43, r53, r54, r56, r58, r60, r63, r65;

  wire n24 = r16 & r17;
  wire n25 = r16 | r17;
  wire n27 = n24 | (r19 & n25);
  wire n32 = r21 & r22;
  wire n33 = r21 | r22;
  wire n35 = n32 | (n24 & n33);
  wire n36 = n25 & n33;
  wire n42 = r40 ^ r41;
  wire n45 = r29 & ~r30;
  wire n46 = ~r29 & r30;
  wire n51 = (n45 | (n32 & ~n46)) | (n27 & (n33 & ~n46));
  wire n62 = ~((r53 & ~r54) | r56) & ((r54 | r58) | r60);
  wire n68 = n42 & ~r43;
  wire n71 = n46 | n68;
  wire n73 = ((~n42 & r43) | (n45 & ~n68)) | (n35 & ~n71);
  wire n77 = ((n62 ^ r63) ^ r65) ^ ~(n73 | (r19 & (n36 & ~n71)));

  assign y = {n77, ((n42 ^ r43) ^ ~n51), ((r29 ^ r30) ^ ~(n35 | (r19 & n36))), ~((r21 ^ r22) ^
        ~n27), ((r16 ^ r17) ^ r19), y_0};

  always @(posedge clk or negedge rst_n) if (!rst_n) begin
    y_0 <= 1'h0;
    r16 <= 1'h0;
    r17 <= 1'h0;
    r19 <= 1'h0;
    r21 <= 1'h0;
    r22 <= 1'h0;
    r29 <= 1'h0;
    r30 <= 1'h1;
    r40 <= 1'h0;
    r41 <= 1'h1;
    r43 <= 1'h0;
    r53 <= 1'h0;
    r54 <= 1'h1;
    r56 <= 1'h0;
    r58 <= 1'h1;
    r60 <= 1'h1;
    r63 <= 1'h0;
    r65 <= 1'h0;
  end else begin : sample
    reg n78, n79, n80, n81, n82, n83, n84, n85, n86, n87, n88, n89, n90, n92, n93, n94, n95, n96,
        n97, n98, n99, n100, n102, n104, n105, n107, n108, n109, n110, n111, n113, n114, n115, n116,
        n117, n118, n120, n121, n122, n123, n128, n129, n130, n131, n136, n145, n147, n148, n149;
    n78 = a[0] ^ b[0];
    n79 = a[0] & b[0];
    n80 = n78 ^ n79;
    n81 = a[1] ^ b[1];
    n82 = a[0] & b[1];
    n83 = a[1] & b[0];
    n84 = n82 ^ n83;
    n85 = n78 & n79;
    n86 = a[2] ^ b[2];
    n87 = a[2] & b[0];
    n88 = a[0] & b[2];
    n89 = a[1] & b[1];
    n90 = n88 ^ n89;
    n92 = n82 & n83;
    n93 = (n87 ^ n90) ^ n92;
    n94 = a[3] ^ b[3];
    n95 = a[0] & b[3];
    n96 = a[1] & b[2];
    n97 = n95 ^ n96;
    n98 = n88 & n89;
    n99 = a[2] & b[1];
    n100 = a[3] & b[0];
    n102 = n98 ^ (n99 ^ n100);
    n104 = n87 & n90;
    n105 = n87 | n90;
    n107 = n104 | (n92 & n105);
    n108 = (n97 ^ n102) ^ ~n107;
    n109 = a[4] & b[0];
    n110 = a[2] & b[2];
    n111 = a[3] & b[1];
    n113 = n109 ^ (n110 ^ n111);
    n114 = (n98 & n99) | (n100 & (n98 | n99));
    n115 = n95 & n96;
    n116 = a[0] & b[4];
    n117 = a[1] & b[3];
    n118 = n116 ^ n117;
    n120 = n114 ^ (n115 ^ n118);
    n121 = n113 ^ n120;
    n122 = n97 & n102;
    n123 = n97 | n102;
    n128 = (n122 | (n104 & n123)) | (n92 & (n105 & n123));
    n129 = a[4] ^ b[4];
    n130 = n113 | n120;
    n131 = n113 & n120;
    n136 = ((n109 & n110) | (n111 & (n109 | n110))) ^ ((a[5] & b[0]) ^ (n116 & n117));
    n145 = (a[4] & b[1]) ^ ((a[2] & b[3]) ^ (a[3] & b[2]));
    n147 = ((n114 & n115) | (n118 & (n114 | n115))) ^ (((a[0] & b[5]) ^ (a[1] & b[4])) ^ n145);
    n148 = n136 ^ n147;
    n149 = a[5] ^ b[5];
    y_0 <= n80;
    r16 <= n81;
    r17 <= n84;
    r19 <= n85;
    r21 <= n86;
    r22 <= n93;
    r29 <= n94;
    r30 <= n108;
    r40 <= n121;
    r41 <= ~n128;
    r43 <= n129;
    r53 <= n122;
    r54 <= ~n130;
    r56 <= n131;
    r58 <= ~n123;
    r60 <= ~n107;
    r63 <= n148;
    r65 <= n149;
  end
endmodule
