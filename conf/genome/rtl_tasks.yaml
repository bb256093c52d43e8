# The harness of an agent that writes and repairs RTL. docs/custom-suite.md explains the keys.
genes:
  prompt:
    kind: text
    description: The agent's standing instructions.
    seed: You design digital hardware. Write RTL that does what the task asks.
    alternatives:
      - >-
        You design digital hardware. First restate the task as a table of ports and a list of
        cycle-by-cycle behaviours. Then write the RTL, and check it against each item.
      - >-
        You design digital hardware. Write the plainest RTL that does what the task asks, then
        trace it by hand through reset and through each example in the task.
  rules:
    kind: texts
    description: Rules that the agent is given for every task.
    seed: []
    alternatives:
      - Keep the names, widths and order of the ports exactly as the task gives them.
      - Check whether the reset is synchronous, and which level is active.
      - Check in which cycle each output changes, and whether it is registered.
      - Give every variable of a combinational block a value on every path.
  lessons:
    kind: mapping
    description: A lesson for each family of tasks. The agent gets only its own task's.
    keys: [repair, modify, fsm, memory, arithmetic, sequential, combinational]
    seed: {}
  tools:
    kind: subset
    description: >-
      What the agent may call before it answers. compile runs Icarus on a draft, simulate runs it
      under the agent's own testbench, and review has a second model call read it.
    options: [compile, simulate, review]
    seed: []
  force_answer:
    kind: flag
    description: The last turn opens with a demand for the final answer.
    seed: true
  files:
    kind: files
    description: The agent's own folder of instructions, skills, sub-agents, hooks and scripts.
    needs: model_agent
    seed: null
  max_turns:
    kind: integer
    description: The most turns that the model may take.
    low: 2
    high: 16
    seed: 6
  effort:
    kind: choice
    description: How hard the model thinks.
    options: [low, medium, high]
    seed: medium
  model:
    kind: choice
    description: Which model does the work.
    enabled: false
    options: [claude-haiku-5-5, claude-sonnet-5-6, claude-opus-5-6]
    seed: claude-sonnet-5-6

descriptors:
  tools: {gene: tools, edges: [1, 2], labels: [no tools, one tool, more tools]}
  rules: {gene: rules, edges: [1], labels: [no rules, rules]}
  lessons: {gene: lessons, edges: [1], labels: [no lessons, lessons]}

objectives:
  solved: {budget: 0.02, task_budget: 0.4, tasks_over_budget: 0, floor: 0.05}
  cost_usd:
    {description: Dollars a trial., maximize: false, range: [0.0, 2.0], weight: 0.05, min_gain: 0.1}
