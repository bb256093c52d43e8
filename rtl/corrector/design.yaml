top: corrector
baseline: baseline.v
clock: clk
latency:
  inputs: {max: 2}
target_mhz: 3150
description: >
  Corrects one wrong bit of a 31-bit Hamming code word.
