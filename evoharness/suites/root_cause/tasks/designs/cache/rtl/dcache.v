module dcache (
    input  wire        clk,
    input  wire        rst_n,
    input  wire        req,
    input  wire        we,
    input  wire [5:0]  addr,
    input  wire [3:0]  be,
    input  wire [31:0] wdata,
    output wire [31:0] rdata,
    output wire        ack,
    output wire        mem_req,
    output wire        mem_we,
    output wire [5:0]  mem_addr,
    output wire [31:0] mem_wdata,
    input  wire [31:0] mem_rdata,
    input  wire        mem_ack
);
  wire [2:0] index = addr[2:0];
  wire [2:0] req_tag = addr[5:3];
  wire [2:0] line_tag;
  wire [31:0] merged;
  wire valid, dirty, evicting, filling;
  wire hit = valid && line_tag == req_tag;
  wire [5:0] victim_addr = {line_tag, index};

  assign mem_req   = evicting || filling;
  assign mem_we    = evicting;
  assign mem_addr  = evicting ? victim_addr : addr;
  assign mem_wdata = rdata;

  miss_fsm u_fsm (
      .clk(clk), .rst_n(rst_n), .req(req), .hit(hit), .victim_dirty(valid && dirty),
      .mem_ack(mem_ack), .ack(ack), .evicting(evicting), .filling(filling));
  byte_merge u_merge (.old_word(rdata), .new_word(wdata), .be(be), .merged(merged));
  line_store u_lines (
      .clk(clk), .rst_n(rst_n), .index(index),
      .fill(filling && mem_ack), .store(ack && we),
      .new_tag(req_tag), .new_data(filling ? mem_rdata : merged),
      .valid(valid), .dirty(dirty), .tag(line_tag), .data(rdata));
endmodule
