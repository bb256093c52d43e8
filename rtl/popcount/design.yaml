top: popcount
baseline: baseline.v
clock: clk
reset: {name: rst_n, active_low: true, asynchronous: true, settle_cycles: 3}
latency:
  inputs: {max: 3}
target_mhz: 2200
description: >
  Counts the bits of a 64-bit word that are set and not masked off.
