top: recency
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 0}
latency:
  inputs: {max: 0}
target_mhz: 3150
description: >
  Keeps the order in which six ways of a cache were last used, and names the oldest.
