top: peak_tracker
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 3}
latency:
  inputs: {max: 3}
target_mhz: 1750
description: >
  Keeps the largest magnitude that a difference of two samples has had since a restart.
