top: luma
baseline: baseline.v
clock: clk
latency:
  inputs: {max: 0}
target_mhz: 900
description: >
  The brightness of a colour, as a weighted sum that is rounded.
