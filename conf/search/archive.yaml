# A surrogate chooses each trial, and only fresh trials promote. See docs/search.md.
name: archive
alpha: 0.05
trials_per_task: 5
front_size: 3
router_size: 4
retries: 1
proposal_every: 12
prior: null
grid: true
pooling: true
confirmation: true
