top: alu
baseline: baseline.v
clock: clk
reset: {name: rst_n, active_low: true, asynchronous: true, settle_cycles: 2}
latency:
  inputs: {max: 2}
target_mhz: 2200
description: >
  A 32-bit integer unit: add, subtract, logic, shifts and comparisons, with a zero flag.
