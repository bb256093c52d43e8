"""The routed score, from OpenROAD-flow-scripts."""

from evoharness.eda_flow.flows.orfs.flow import OrfsFlow

__all__ = ["OrfsFlow"]
