# @package _global_
# Evolves over sixteen small designs, and scores the result on eight that it never saw
experiment: blocks
limits: {trials: 1500}
# The tasks are many, and a trial has little noise of its own.
search: {trials_per_task: 1}
# Most harnesses make a correct change and meet a target this near, so the margin must lead.
genome: {objectives: {margin: {weight: 10.0}}}
suite:
  _target_: evoharness.suites.timing.suite.TimingSuite
  designs:
    # Datapaths
    - bundled:fir
    - bundled:crc32
    - bundled:popcount
    - bundled:complex_product
    - bundled:normalizer
    - bundled:checksum
    # Control
    - bundled:arbiter
    - bundled:timer
    - bundled:interrupts
    - bundled:recency
    - bundled:corrector
    # Both
    - bundled:alu
    - bundled:counter
    - bundled:integrator
    - bundled:line_stepper
    - bundled:window
  held_out:
    # Datapaths
    - bundled:sorter
    - bundled:dot_product
    - bundled:distance
    - bundled:luma
    # Control
    - bundled:framer
    - bundled:credits
    # Both
    - bundled:smoother
    - bundled:peak_tracker
  walk: 3
  attempts: 1
  target_gain: 1.05
  target_mhz: null
  improve_every: null
