top: line_stepper
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 0}
latency:
  inputs: {max: 0}
target_mhz: 1650
description: >
  Steps along a line, a pixel a cycle, by Bresenham's method.
