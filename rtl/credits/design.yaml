top: credits
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 0}
latency:
  inputs: {max: 0}
target_mhz: 1400
description: >
  Counts credits that come and go in bursts, and says when too few are left.
