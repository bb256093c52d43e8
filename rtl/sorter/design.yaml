top: sorter
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 5}
latency:
  inputs: {max: 5}
target_mhz: 1800
description: >
  Sorts six unsigned bytes every cycle, the smallest in the lowest byte.
