"""Runs the outside tools, and meters their CPU time."""
