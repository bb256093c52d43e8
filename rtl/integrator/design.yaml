top: integrator
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 2}
latency:
  inputs: {max: 2}
target_mhz: 1500
description: >
  Adds up the products of an error and a gain, and holds at its limits.
