top: counter
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 4}
latency:
  inputs: {max: 4}
target_mhz: 2600
description: >
  A 64-bit counter that can be loaded, and otherwise advances by step while enabled.
