# OpenROAD-flow-scripts on Nangate45: the routed score, in minutes. See docs/orfs.md.
name: orfs
_target_: evoharness.eda_flow.flows.orfs.OrfsFlow
root: ${oc.env:ORFS_ROOT,null}  # a built checkout; null runs the Docker image
openroad_exe: null  # null: the checkout's own, under tools/install/
yosys_exe: null
image: openroad/orfs:26Q3-296-gda37dce1c
cores: 1  # for each job
seed: 1  # of the placer and both routers
deadline_minutes: 240  # for each job
prototype_period_ns: null  # a number: that fixed period, with the ports on the core clock
keep_dir: null  # a folder that gets a copy of each job's logs, reports and results
