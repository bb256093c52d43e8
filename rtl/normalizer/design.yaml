top: normalizer
baseline: baseline.v
clock: clk
latency:
  inputs: {max: 2}
target_mhz: 2800
description: >
  Shifts a 24-bit fraction up until its top bit is set, and lowers the exponent to match.
