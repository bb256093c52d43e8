# @package _global_
# Takes the 4x4 MAC array to 1,500 MHz and far beyond, in ten minutes
experiment: mac1500
limits: {minutes: auto}
suite:
  _target_: evoharness.suites.timing.suite.TimingSuite
  designs: ["bundled:mac_array"]
  attempts: auto
  held_out: []
  target_mhz: 1500
  target_gain: null
  improve_every: 4
  walk: 0
  # Further starts for the rewriter. Each comment names what holds its clock back.
  states:
    "bundled:mac_array":
      # A product and its sum in one cycle.
      merged: {moves: [merge_sums], target_mhz: 2000}
      # The end of the product, and the accumulator's adder.
      half_staged: {moves: [half_stages], target_mhz: 2500}
      # The accumulator's adder, with no latency left.
      staged: {moves: [all_stages], target_mhz: 2900}
      # The accumulator's loop alone.
      retimed: {moves: [all_stages, retime], target_mhz: 3100}
      # The carry within one segment of the accumulator.
      segmented: {moves: [all_stages, segment_accumulators], target_mhz: 3200}
      # The multiplexer that reads a cell out.
      read_out: {moves: [half_stages, carry_save], target_mhz: 3300}
      # Two full adders between registers.
      carry_save: {moves: [all_stages, carry_save], target_mhz: 3500}
