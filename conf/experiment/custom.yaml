# @package _global_
# Your own suite: +experiment=custom suite._target_=my_module.MySuite
experiment: custom
limits: {trials: 600, minutes: null, cpu_hours: null, usd: null}
