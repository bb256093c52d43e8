# A baseline: keep a child of the champion if it passes a strict superset of its tasks.
name: pass_set
trials_per_task: 5
retries: 1
