module byte_merge (
    input  wire [31:0] old_word,
    input  wire [31:0] new_word,
    input  wire [3:0]  be,
    output wire [31:0] merged
);
  genvar i;
  for (i = 0; i < 4; i = i + 1) begin : lane
    assign merged[8*i+:8] = be[i] ? new_word[8*i+:8] : old_word[8*i+:8];
  end
endmodule
