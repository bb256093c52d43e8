top: framer
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 0}
latency:
  inputs: {max: 0}
target_mhz: 2550
description: >
  Follows frames of a start byte, a length, a payload and a sum, and says if each was good.
