top: timer
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 0}
latency:
  inputs: {max: 0}
target_mhz: 1750
description: >
  A prescaled timer that reloads at its limit and then raises a flag for one cycle.
