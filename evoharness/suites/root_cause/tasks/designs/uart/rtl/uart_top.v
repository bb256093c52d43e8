module uart_top (
    input  wire       clk,
    input  wire       rst_n,
    input  wire [7:0] divisor,
    input  wire       tx_valid,
    input  wire [7:0] tx_data,
    output wire       tx_ready,
    output wire       txd,
    input  wire       rxd,
    output wire       rx_valid,
    output wire [7:0] rx_data,
    output wire       rx_error
);
  wire tick, take, full, empty;
  wire [7:0] head;

  assign tx_ready = !full;

  baud_gen u_baud (.clk(clk), .rst_n(rst_n), .divisor(divisor), .tick(tick));
  sync_fifo #(.WIDTH(8), .AW(3)) u_queue (
      .clk(clk), .rst_n(rst_n), .push(tx_valid), .wdata(tx_data),
      .pop(take), .rdata(head), .full(full), .empty(empty));
  uart_tx u_tx (
      .clk(clk), .rst_n(rst_n), .tick(tick), .valid(!empty), .data(head), .take(take), .txd(txd));
  uart_rx u_rx (
      .clk(clk), .rst_n(rst_n), .tick(tick), .rxd(rxd),
      .valid(rx_valid), .data(rx_data), .error(rx_error));
endmodule
