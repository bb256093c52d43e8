"""A placed estimate in a few CPU-seconds, by the steps that OpenROAD-flow-scripts takes."""

from evoharness.eda_flow.flows.builtin.flow import BuiltinFlow

__all__ = ["BuiltinFlow"]
