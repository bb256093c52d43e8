"""Makes a design folder from a user's own RTL."""

from evoharness.eda_flow.intake.folder import init_design

__all__ = ["init_design"]
