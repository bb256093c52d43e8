# A baseline: keep a child of the champion if it is 1% better on one trial a task.
name: greedy
trials_per_task: 5
retries: 1
