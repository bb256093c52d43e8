top: complex_product
baseline: baseline.v
clock: clk
latency:
  inputs: {max: 3}
target_mhz: 1750
description: >
  The product of two complex numbers with signed 5-bit parts.
