# @package _global_
# Takes the 4x4 MAC array to 1,500 MHz, in ten minutes
experiment: mac1500
limits: {minutes: auto}
suite:
  _target_: evoharness.suites.timing.suite.TimingSuite
  designs: ["bundled:mac_array"]
  attempts: auto
  held_out: []
  target_mhz: 1500
