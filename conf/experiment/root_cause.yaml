# @package _global_
# Root-cause debugging: +experiment=root_cause agent=claude
defaults:
  - override /genome: root_cause

experiment: root_cause
limits: {trials: 400}
suite:
  _target_: evoharness.suites.root_cause.suite.RootCauseSuite
  path: null      # a folder of your own tasks; null for the bundled ones
  scoring: exact  # or graded
