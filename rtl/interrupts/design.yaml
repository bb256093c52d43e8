top: interrupts
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 0}
latency:
  inputs: {max: 0}
target_mhz: 700
description: >
  Latches eight interrupts, and names the pending one of the highest priority.
