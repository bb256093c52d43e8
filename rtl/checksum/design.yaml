top: checksum
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 0}
latency:
  inputs: {max: 0}
target_mhz: 1000
description: >
  A running ones'-complement sum of two 16-bit words a cycle.
