# @package _global_
# Evolves over six small designs, and scores the result on two that it never saw
experiment: blocks
limits: {trials: 400}
suite:
  _target_: evoharness.suites.timing.suite.TimingSuite
  designs: [fir, crc32, alu, arbiter, popcount, counter]
  held_out: [sorter, dot_product]
  target_mhz: null
