top: crc32
baseline: baseline.v
clock: clk
reset: {name: rst, active_low: false, asynchronous: false, settle_cycles: 2}
latency:
  inputs: {max: 2}
target_mhz: 2200
description: >
  The Ethernet CRC of 32 bits a cycle. start begins a new frame with the same word.
