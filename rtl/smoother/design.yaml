top: smoother
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 2}
latency:
  inputs: {max: 2}
target_mhz: 1700
description: >
  A first-order recursive filter, which moves 3/16 of the way to each sample.
