# docs/configuration.md explains every key.
defaults:
  - _self_
  - agent: rewriter
  - proposer: claude
  - flow: builtin
  - flow@signoff.flow: orfs
  - search: archive
  - executor: local
  - genome: timing
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

experiment: null
seed: 0
workers: null
calls: null
run_dir: runs/${experiment}-${now:%Y%m%d-%H%M%S-%f}
cache_dir: null
cache_gb: 5.0
accept: proved
seed_genome: null
limits: {trials: null, minutes: null, cpu_hours: null, usd: 10.0, trial_minutes: auto}
signoff: {designs: 0}
suite: {_target_: null}

hydra:
  run: {dir: "${run_dir}"}
  sweep: {dir: "${run_dir}"}
  output_subdir: null
  job: {chdir: false}
  callbacks:
    sweep: {_target_: evoharness.cli.launch.Sweep}
