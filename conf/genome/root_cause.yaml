# The harness of an agent that finds root causes. docs/custom-suite.md explains the keys.
genes:
  prompt:
    kind: text
    description: The agent's standing instructions.
    seed: You debug hardware. Find the root cause of the failing test.
    alternatives:
      - >-
        You debug hardware. Start from the first error in the log and follow the wrong value back
        to the line that makes it. Where it shows is seldom where it is made.
      - >-
        You debug hardware. Read the specification first. List the causes that would explain every
        line of the log, then look for the evidence that tells them apart.
  notes:
    kind: texts
    description: Domain notes that the agent is given.
    seed: []
    alternatives:
      - When the design and its model disagree, either may be wrong. The specification decides.
      - A testbench can break the protocol that it drives or models. Check it like the design.
      - The phases of a test that pass rule causes out. Ask what the failing phase does first.
      - The size and sign of a numerical error say much about the operation that made it.
  grounded_search:
    kind: flag
    description: A search is refused unless the agent has seen its string.
    seed: false
  max_reads:
    kind: integer
    description: Reads past this many are refused.
    low: 2
    high: 32
    seed: 24
  max_repeated_reads:
    kind: integer
    description: Reads that are mostly of lines already read are refused past this many.
    low: 0
    high: 8
    seed: 8
  min_batch:
    kind: integer
    description: A tool call with fewer searches and reads than this is refused.
    low: 1
    high: 4
    seed: 1
  commit_by_turn:
    kind: integer
    description: After this turn the tools refuse until the agent names a suspect. 0 for never.
    low: 0
    high: 10
    seed: 0
  force_answer:
    kind: flag
    description: The last turn opens with a demand for the final answer.
    seed: false
  files:
    kind: files
    description: The agent's own folder of instructions, skills, sub-agents, hooks and scripts.
    needs: model_agent
    seed: null
  max_turns:
    kind: integer
    description: The most turns that the model may take.
    low: 2
    high: 24
    seed: 10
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
  search: {gene: grounded_search, edges: [1], labels: [free, grounded]}
  commitment: {gene: commit_by_turn, edges: [1, 5], labels: [none, early, late]}
  notes: {gene: notes, edges: [1], labels: [no notes, notes]}

objectives:
  solved: {budget: 0.02, task_budget: 0.4, tasks_over_budget: 0, floor: 0.05}
  cost_usd:
    {description: Dollars a trial., maximize: false, range: [0.0, 2.0], weight: 0.05, min_gain: 0.1}
