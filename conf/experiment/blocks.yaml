# @package _global_
# Evolves over six small designs, and scores the result on two that it never saw
experiment: blocks
limits: {trials: 400}
suite:
  _target_: evoharness.suites.timing.suite.TimingSuite
  designs:
    - bundled:fir
    - bundled:crc32
    - bundled:alu
    - bundled:arbiter
    - bundled:popcount
    - bundled:counter
  attempts: auto
  held_out: ["bundled:sorter", "bundled:dot_product"]
  target_mhz: null
