workspace: ../designs/uart
split: search
answer:
  file: tb/tb_uart.sv
  lines: [26]
  change: >-
    Wait for tx_ready with while. With if, the driver drops its byte after one cycle.
  terms: [["tx_ready"], ["while", "until", "loop"]]
plant: "if (!tx_ready) @(negedge clk);"
