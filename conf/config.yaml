defaults:
  - _self_
  - agent: rewriter
  - flow: builtin
  - search: archive
  - executor: local
  - genome: timing

seed: 0
workers: 2
run_dir: null
cache_dir: null
limits: {trials: null, minutes: null, cpu_hours: null, usd: 10.0}
suite: {_target_: "???"}
