# @package _global_
# Writing and repairing RTL: +experiment=rtl_tasks agent=claude suite.path=verilog-eval
defaults:
  - override /genome: rtl_tasks

experiment: rtl_tasks
limits: {trials: 600}
suite:
  _target_: evoharness.suites.rtl_tasks.suite.RtlTasksSuite
  path: null     # a local copy of VerilogEval, RTLLM or CVDP
  max_tasks: 24  # null for all; confirming a harness takes several trials of each
