# A baseline: the seed harness alone, best of N.
name: sampling
trials_per_task: 5
retries: 1
