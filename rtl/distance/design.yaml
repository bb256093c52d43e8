top: distance
baseline: baseline.v
clock: clk
latency:
  inputs: {max: 3}
target_mhz: 1750
description: >
  The sum of the absolute differences of four pairs of pixels.
