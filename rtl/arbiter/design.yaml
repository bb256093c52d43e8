top: arbiter
baseline: baseline.v
clock: clk
reset: {name: rst_n, active_low: true, asynchronous: true, settle_cycles: 0}
latency:
  inputs: {max: 0}
target_mhz: 2200
description: >
  A round-robin arbiter of 16 requests.
  The grant is due on the next edge, so no latency may be added.
