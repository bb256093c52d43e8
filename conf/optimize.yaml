# The settings of the `optimize` command. This genome's seed is the harness of a model or a command.
# For the rewriter, policy.json replaces four of its genes, unless you set a gene or give --run.
# That file was made by: python -m benchmarks.blocks.policy OUT
defaults:
  - config
  - _self_

experiment: optimize
limits: {minutes: auto}
optimize: {max_area_um2: null, target_mhz: null, patience: 24, whole: false}
genome:
  genes:
    reports: {seed: [summary_slack, critical_path, tier1_stats]}
    tools: {seed: [tier1_check, slow_paths, rewrite]}
    lessons: {seed: 8}
    tries: {seed: 20}
    region_share: {seed: 0.4}
    max_turns: {seed: 10}
    fix_families:
      seed:
        pipeline_register: 0.3
        loop_restructure: 0.3
        retiming: 0.15
        logic_restructure: 0.15
        fanout_reduction: 0.05
        micro_optimization: 0.05
