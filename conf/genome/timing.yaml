# The harness of an agent that speeds designs up. docs/custom-suite.md explains the keys.
genes:
  prompt:
    kind: text
    description: The agent's standing instructions.
    seed: Improve the clock frequency of this design without changing what it computes.
  reports:
    kind: subset
    description: What the agent is shown of the best design's timing.
    options: [summary_slack, critical_path, tier1_stats]
    seed: [summary_slack]
  tools:
    kind: subset
    description: >-
      What the agent may call before it submits, beside reading and editing. tier1_check proves
      and synthesises a draft, slow_paths lists the slowest paths, and rewrite applies ready-made
      netlist transformations, such as pipelining and retiming.
    options: [tier1_check, slow_paths, rewrite]
    option_needs: {slow_paths: model_agent, rewrite: model_agent}
    seed: []
  lessons:
    kind: integer
    description: How many lessons from its latest attempts the agent is reminded of.
    low: 0
    high: 8
    seed: 0
  fix_families:
    kind: weights
    description: The chance that an attempt is asked for each family of fix.
    options:
      - micro_optimization
      - logic_restructure
      - pipeline_register
      - retiming
      - loop_restructure
      - fanout_reduction
    seed: {micro_optimization: 0.5, logic_restructure: 0.4, pipeline_register: 0.1}
  max_tier1_regression_ns:
    kind: number
    description: >-
      A design that is this much slower than the best after synthesis is not placed.
      With null, every design is.
    low: 0.0
    high: 0.2
    steps: 10
    optional: true
    seed: null
  tries:
    kind: integer
    description: >-
      How many variants the rewriter tries for each step on cells; fewer on a large design.
      With 0 it takes no such step, and leaves all mapping to synthesis.
    needs: rewriter
    low: 0
    high: 32
    seed: 0
  give_up_share:
    kind: number
    description: The share of a step's tries that may fail in a row before the step ends.
    needs: rewriter
    low: 0.25
    high: 1.0
    steps: 3
    seed: 0.5
  slow_share:
    kind: number
    description: A step works on the cells whose slack is under this share of the period.
    needs: rewriter
    low: 0.04
    high: 0.28
    steps: 3
    seed: 0.12
  region_share:
    kind: number
    description: The first regions are before the end points that need this share of the period.
    needs: rewriter
    low: 0.4
    high: 0.85
    steps: 3
    seed: 0.85
  area_weight:
    kind: number
    description: A step takes 1% more area only for so many per cent of the period.
    needs: rewriter
    low: 0.0
    high: 1.2
    steps: 3
    seed: 0.4
  guardrails:
    kind: texts
    description: Rules that the agent is told to keep.
    seed: [testbench must pass]
  files:
    kind: files
    description: The agent's own folder of instructions, skills, sub-agents, hooks and scripts.
    needs: model_agent
    seed: null
  max_turns:
    kind: integer
    description: The most turns that the model may take for one attempt.
    needs: model_agent
    low: 2
    high: 16
    seed: 6
  effort:
    kind: choice
    description: How hard the model thinks.
    needs: model_agent
    options: [low, medium, high]
    seed: medium
  model:
    kind: choice
    description: Which model does the work.
    enabled: false
    needs: model_agent
    options: [claude-haiku-5-5, claude-sonnet-5-6, claude-opus-5-6]
    seed: claude-sonnet-5-6
  utilization:
    kind: number
    description: The share of the core's area that cells fill.
    enabled: false
    low: 0.3
    high: 0.7
    steps: 4
    seed: 0.4
  density:
    kind: number
    description: The density that the placer aims for.
    enabled: false
    low: 0.5
    high: 0.9
    steps: 4
    seed: 0.6

descriptors:
  main_family: {gene: fix_families}
  tools: {gene: tools, edges: [1], labels: [no tools, tools]}
  lessons: {gene: lessons, edges: [1, 4], labels: ["0", 1 to 3, 4 to 8]}

# In rank order. A gain lower in the list may cost `budget`; one higher up, `trade_budget`.
objectives:
  margin:
    description: >-
      The slack of the trial's best design as a share of the target period: 0 at the target clock,
      -1 at half of it, and 0.5 at twice. It has no ceiling at the target.
    range: [-1.0, 1.0]
    weight: 1.0
    budget: 0.005
    task_budget: 0.5
    tasks_over_budget: 0
  # It is the sign of the margin, whose budget is the stricter test of the same loss.
  solved: {weight: 0.5, budget: 0.02, trade_budget: 0.1, noise_budget: 0.75, task_budget: 0.4}
  # Doing less is cheap, small and never wrong. This keeps it from winning the objectives below.
  correct_changes:
    description: New designs that were proved correct, scaled and capped so that the best is 3.
    needs: designs
    promotes: false
    range: [0, 3]
    weight: 0.2
    budget: 0.25
    floor: 1
  area:
    description: The area of the best design, as a multiple of that of the task's start.
    needs: designs
    maximize: false
    range: [0.0, 5.0]
    weight: 0.05
    min_gain: 0.03
    budget: 0.05
    trade_budget: 1.0
  pass_rate:
    description: The share of the submitted changes that were correct.
    weight: 0.2
    budget: 0.05
    trade_budget: null
  cost_usd:
    description: Dollars a trial.
    needs: paid_model
    maximize: false
    range: [0.0, 5.0]
    weight: 0.05
    min_gain: 0.1
  cpu_s:
    description: CPU seconds of the EDA tools in a trial.
    maximize: false
    range: [0.0, 600.0]
    weight: 0.02
    min_gain: 0.1
    trade_budget: null
