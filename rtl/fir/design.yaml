top: fir
baseline: baseline.v
clock: clk
reset: {name: rst_n, active_low: true, asynchronous: true, settle_cycles: 4}
latency:
  inputs: {max: 4}
target_mhz: 1500
description: >
  A six-tap low-pass filter of signed 8-bit samples. The taps shift on each valid sample.
