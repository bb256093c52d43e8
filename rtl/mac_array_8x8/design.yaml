top: mac_array
baseline: ../mac_array/baseline.v
parameters: {N: 8, ACC: 24}
clock: clk
reset: {name: rst_n, active_low: true, asynchronous: true, settle_cycles: 12}
latency:
  S: {inputs: [sel], max: 5}
  D: {max: 10, max_over: {S: 5}}
target_mhz: 1500
description: >
  Cell (i, j), named by sel = i*N + j, is a signed ACC-bit accumulator that wraps. On a rising edge
  clear zeroes every cell; otherwise en adds a[i] * b[j], of signed 4-bit lanes. After an edge, out
  shows the named cell as it was before that edge. Any reset pulse, even one between two edges,
  zeroes every cell and discards the inputs that were sampled during it or were still in flight.
