top: dot_product
baseline: baseline.v
clock: clk
reset: {name: rst_n, active_low: true, asynchronous: true, settle_cycles: 4}
latency:
  inputs: {max: 4}
target_mhz: 1600
description: >
  Adds the dot product of two vectors of four signed 6-bit lanes to a total. first restarts it.
