top: window
baseline: baseline.v
clock: clk
latency:
  inputs: {max: 2}
target_mhz: 1700
description: >
  Adds an offset to a base, and checks that the whole access lies within two bounds.
