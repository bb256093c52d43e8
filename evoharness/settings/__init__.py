"""The settings of a run, and how to make them from `conf/` without Hydra."""
